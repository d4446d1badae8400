/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PROOF_H
#define PROOF_H

#include <stdbool.h>
#include <bpf/libbpf.h>

#include "bits.h"
#include "shared.h"

#define KERNEL_BRANCHES	(PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_ANY)

/* With both rings and any branch, software has nothing to filter out. */
#define ALL_BRANCHES	(KERNEL_BRANCHES | PERF_SAMPLE_BRANCH_USER)

/* main.c */
bool kernel_has_early_stop(void);
bool move_to(pid_t tid, int cpu);
/* Cycles, with branch stacks. Returns -1 on failure. */
int open_event(pid_t tid, int cpu, __u64 filter, __u64 period);
struct bpf_link *attached(struct bpf_link *link);
void run_program(struct bpf_program *prog);

/* Each prints rows for report.awk, and returns false if the kernel did wrong. */
bool sweep(unsigned int seed, unsigned int max_points, const char *only_hook);
bool soak(unsigned int seed, unsigned int snapshots);
bool storm(char **command);

#endif
