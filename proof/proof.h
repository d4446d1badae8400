/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PROOF_H
#define PROOF_H

#include "bits.h"
#include "setup.h"
#include "shared.h"

/* With both rings and any branch, software has nothing to filter out. */
#define ALL_BRANCHES	(KERNEL_ANY | PERF_SAMPLE_BRANCH_USER)

/* main.c */
void run_program(struct bpf_program *prog);

/* Each prints rows for report.awk, and returns false if the kernel did wrong. */
bool sweep(unsigned int seed, unsigned int max_points, const char *only_hook);
bool soak(unsigned int seed, unsigned int snapshots);
bool storm(char **command);

#endif
