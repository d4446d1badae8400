/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __BRANCH_SNAPSHOT_H
#define __BRANCH_SNAPSHOT_H

#define MAX_RECORDS	32

/* One snapshot, and what the program saw around it */
struct shot {
	struct perf_branch_entry records[MAX_RECORDS];
	struct bpf_branch_status status;
	__s64 ret;
	__u32 nr_since_interrupt;	/* records newer than any interrupt return */
	__u32 controls_changed;
	__u32 runs;
};

#endif /* __BRANCH_SNAPSHOT_H */
