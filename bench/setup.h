/* SPDX-License-Identifier: GPL-2.0 */
/* The benchmark and the tests use these helpers to examine the kernel and to set up events. */
#ifndef BENCH_SETUP_H
#define BENCH_SETUP_H

#include <stdbool.h>
#include <linux/perf_event.h>
#include <bpf/libbpf.h>

#include "flags.h"

#define KERNEL_ANY	(PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_ANY)
#define EARLY_SYSCTL	"/proc/sys/kernel/bpf_branch_snapshot_early"

const struct btf *kernel_btf(void);
bool lbr_has_filter(__u64 filter);
bool kernel_has_helper(void);
bool kernel_has_early_stop(void);
bool kernel_has_fprobes(void);
bool move_to(pid_t tid, int cpu);

/* These functions exit on failure. An event samples branch stacks unless its @filter is 0. */
int open_cycles(pid_t tid, int cpu, __u64 filter, __u64 period);
int open_instructions(void);
int open_tracepoint(const char *name, __u64 filter);
int open_switches(pid_t tid, __u64 filter);
struct bpf_link *attached(struct bpf_link *link);

#endif
