/* SPDX-License-Identifier: GPL-2.0 */
/* The model's unit tests share this PMU and these helpers. */
#ifndef TESTS_MODEL_H
#define TESTS_MODEL_H

#include <stddef.h>

#include "pmu.h"

#define KERNEL		0xffffffff81000000ULL
#define USER		0x400000ULL
#define ARCH_ALL	0x7f0006

#define EXPECT(actual, expected)	expect(actual, expected, #actual, __LINE__)

extern struct pmu pmu;

void expect(uint64_t actual, uint64_t expected, const char *text, int line);
uint64_t rd(uint32_t msr);
void record_with(uint64_t legacy_filter, uint64_t arch_filter);

/* Execute ten instructions, of which the last is a branch that is five bytes long. */
void take(enum branch_kind kind, uint64_t from, uint64_t to);

/* Reset the PMU to a new one of the kind @cpu, run @test, and print the result. */
void run(const char *cpu, const char *name, void (*test)(void));

void run_other_cpu_tests(void);
void run_query_tests(void);
void run_xsave_tests(void);

#endif
