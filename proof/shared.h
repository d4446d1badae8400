/* SPDX-License-Identifier: GPL-2.0 */
/* Between the BPF programs and their loaders */
#ifndef PROOF_SHARED_H
#define PROOF_SHARED_H

#include <linux/perf_event.h>

#include "flags.h"
#include "queries.h"

#define MAX_RECORDS	32

/* One snapshot or sample, and what the model says about it */
struct shot {
	struct perf_branch_entry records[MAX_RECORDS];
	__s64 size;
	__u32 asked;
	__u32 reason;
	__u32 runs;
	struct mark before, after;
	struct audit audit;
};

/* Who takes one in the sweep */
enum taker { IN_HOOK, IN_IRQ, IN_NMI, IN_PMI, IN_SAMPLE, NR_TAKERS };

#define NR_WORKERS	4

/* What a worker of the soak has seen */
struct tally {
	__u64 true_snapshots, wrong, empty, unchecked;
	__u64 frozen;		/* true ones that end at an overflow before the hit */
};

#endif
