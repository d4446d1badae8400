/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BENCH_H
#define BENCH_H

#include "branch.h"
#include "queries.h"
#include "setup.h"

#define KERNEL_RETURNS	(PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_ANY_RETURN)

/* A short function, so that an exit probe's entry half stays in the LBR */
#define FUNCTION	"do_prlimit"

/* main.c */
typedef void workload_t(void);

/* A poll() of many descriptors: it fills the LBR under any filter. */
workload_t deep_workload;
/* An unknown prctl(): so short that the LBR holds system call entries too. */
workload_t shallow_workload;
/* It hits the tracepoint task:task_rename. */
workload_t rename_workload;

struct run {
	int instructions, msr_reads, msr_writes;
	uint32_t log_start, log_end;
};

struct run run(workload_t *workload);
unsigned int nr_records(long size);
void print_counts(struct run with, struct run without);

/* waste.c */
struct waste {
	unsigned int newest;	/* newer than the last branch of the unprobed kernel */
	unsigned int anywhere;
};

/* First: reading kallsyms would push a run out of the log. */
void locate_function(void);
void remember_unprobed(struct run unprobed, __u64 filter);
struct waste count_waste(const struct perf_branch_entry *records, unsigned int nr);

/* profiler.c */
void measure_profiler(const char *mode, workload_t *workload);

/* bystanders.c, cost.c, cycles.c, hooks.c */
void measure_bystanders(void);
void measure_cost(void);
void measure_cycles(bool on_model);
void measure_hooks(void);

#endif
