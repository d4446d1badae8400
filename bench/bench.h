/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BENCH_H
#define BENCH_H

#include "branch.h"
#include "queries.h"
#include "setup.h"

#define KERNEL_RETURNS	(PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_ANY_RETURN)

/*
 * The hooks probe this function. It is so short that the branches which an exit probe takes at the
 * function's entry are still in the ring at its exit, and are counted too.
 */
#define FUNCTION	"do_prlimit"
/* No workload calls this one. */
#define UNUSED_FUNCTION	"ksys_sync"

#define WARM_UP_RUNS	3

/* The workloads and the functions that measure them are in main.c. */
typedef void workload_t(void);

/* This calls poll() on many descriptors, which fills the ring under any filter. */
workload_t deep_workload;
/* This calls an unknown prctl(). That is so short that the ring still has the kernel's entry. */
workload_t shallow_workload;
/* This renames the thread, which hits the tracepoint task:task_rename. */
workload_t rename_workload;
/* This calls FUNCTION once. */
workload_t call_function;

struct run {
	int instructions, msr_reads, msr_writes, xsaves;
	uint32_t log_start, log_end;
};

/* While this is set, the benchmark asks the model nothing, and so works on a real machine. */
extern bool without_model;

struct run run(workload_t *workload);
/* This is in counted.c. It finds only the instructions, with a performance counter. */
struct run run_counted(workload_t *workload);
unsigned int nr_records(long size);
void print_counts(struct run with, struct run without);

/* These belong to symbols.c. */
struct symbol {
	__u64 start;
	char *name;
};

/* Call this before any run. Reading kallsyms would push a run's branches out of the model's log. */
void read_symbols(void);
struct symbol symbol_at(__u64 address);

/* waste.c counts the records of a snapshot that the tracer's own branches have used up. */
struct waste {
	unsigned int newest;	/* Wasted records that are newer than every useful one */
	unsigned int anywhere;	/* Wasted records in the whole snapshot */
	__u64 which;		/* One bit for each of those */
};

/* sampled.c finds the last branches of a workload, oldest first, without the model's log. */
#define MAX_PATH	300

struct path {
	unsigned int length;
	struct branch branches[MAX_PATH];
};

void sample_path(workload_t *workload, struct path *path);

/* This asks the model for the branches of @workload, unless the caller has @sampled them. */
void remember_unprobed(workload_t *workload, const struct path *sampled, __u64 filter);
struct waste count_waste(const struct perf_branch_entry *records, unsigned int nr);
void list_waste(const struct perf_branch_entry *records, unsigned int nr, struct waste waste);

/* These are in trampolines.c. The second attaches to FUNCTION and another, and returns a link. */
void load_if_kernel_has(struct bpf_program *prog, const char *type_name);
int attach_to_many(struct bpf_program *prog);

/* This is in profiler.c. The caller has attached a program to FUNCTION. */
void measure_profiler(const char *mode);
/* This is in hooks.c. It prints the early snapshot of each hook, record by record. */
void list_records(void);

/* Each of these functions is in the file of its name, and prints its own rows. */
void measure_bystanders(void);
void measure_cost(bool all_filters);
void measure_cycles(bool on_model);
void measure_hooks(void);
/* This is in hooks.c. It prints those rows of measure_hooks() that a real machine can check. */
void measure_checkable_hooks(void);

#endif
