/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BPF_TEST_BRANCHES_H
#define _BPF_TEST_BRANCHES_H

/* Short enough for a 16-deep LBR, with the calls around it */
#define KERNEL_PATH_LEN	8

struct known_branch {
	__u64 from;
	__u64 to;
	__u64 type;		/* PERF_BR_* */
};

/* The registers that a snapshot must leave as they were */
struct pmu_controls {
	__u64 global_ctrl;
	__u64 debugctl;
	__u64 lbr_ctl;
};

#endif /* _BPF_TEST_BRANCHES_H */
