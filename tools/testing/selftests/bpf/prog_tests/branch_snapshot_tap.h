/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __BRANCH_SNAPSHOT_TAP_H
#define __BRANCH_SNAPSHOT_TAP_H

#include "branch_snapshot_common.h"

/* An event of this thread, and the newest of its samples */
struct branch_tap {
	int fd;
	bool has_stacks;
	bool is_counter;
	int nr_empty;	/* samples so far whose stack had no record */
	struct perf_event_mmap_page *page;
	__u64 ip;
	struct shot shot;
};

/* With @filter 0, these ask for no branch stack. */
struct perf_event_attr branch_tap_software(__u64 config, __u64 filter);
struct perf_event_attr branch_tap_tracepoint(const char *name, __u64 filter);
struct perf_event_attr branch_tap_kprobe(const char *function, bool at_return, __u64 filter);

/* The event starts enabled. If false, the test has failed. */
bool branch_tap_open_on(struct branch_tap *tap, struct perf_event_attr attr, int cpu);

static inline bool branch_tap_open(struct branch_tap *tap, struct perf_event_attr attr)
{
	return branch_tap_open_on(tap, attr, -1);
}

/* Returns the number of samples since the last call. Each must have the right size. */
int branch_tap_read(struct branch_tap *tap);
void branch_tap_close(struct branch_tap *tap);

#endif /* __BRANCH_SNAPSHOT_TAP_H */
