/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The model's own totals for one CPU, for benchmarks. A guest reads them with
 * CPUID, which needs no privilege and no help from its kernel.
 */
#ifndef MODEL_STATS_H
#define MODEL_STATS_H

#include <stdint.h>

#define STATS_CPUID_LEAF	0x4c425230

/* In EAX, EBX, ECX and EDX. They wrap, so only differences mean anything. */
struct stats {
	uint32_t instructions;
	uint32_t msr_reads;
	uint32_t msr_writes;
	uint32_t interrupts;	/* exceptions too */
};

#endif
