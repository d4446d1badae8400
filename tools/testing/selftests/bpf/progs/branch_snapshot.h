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

#ifdef __bpf__
__ksym void bpf_test_branches_take(void);
__ksym void bpf_test_branches_describe(void *path, __u32 path__sz);
__ksym void bpf_test_branches_controls(struct pmu_controls *controls);
__ksym void bpf_test_branches_stop_lbr(void);
#endif

#endif /* __BRANCH_SNAPSHOT_H */
