/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BENCH_H
#define BENCH_H

#include <linux/perf_event.h>

#include "bits.h"
#include "probes.skel.h"
#include "stats.h"

#define KERNEL_ANY	(PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_ANY)

typedef void workload_t(void);

/* A failing readlink(): its path walk fills the LBR under any filter. */
workload_t deep_workload;
/* An unknown prctl(): so short that the LBR holds system call entries too. */
workload_t shallow_workload;

int arm_lbr(__u64 filter);
struct stats run_probed(struct bpf_program *prog, workload_t *workload);
unsigned int nr_records(const struct probes *probes);

void measure_cost(struct probes *probes);
void measure_waste(struct probes *probes);

#endif
