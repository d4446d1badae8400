/* SPDX-License-Identifier: GPL-2.0 */
/* Branch holds for tracepoint and kprobe events that sample branch stacks */
#ifndef _LINUX_PERF_BRANCH_EARLY_H
#define _LINUX_PERF_BRANCH_EARLY_H

#include <linux/perf_branch_user.h>

#ifdef CONFIG_PERF_BRANCH_HOLD
void perf_branch_early_get(struct perf_event *event);
void perf_branch_early_put(struct perf_event *event);
bool perf_branch_early_read(struct perf_event *event, struct perf_branch_buffer *buf);
#else
static inline void perf_branch_early_get(struct perf_event *event) { }
static inline void perf_branch_early_put(struct perf_event *event) { }

static inline bool perf_branch_early_read(struct perf_event *event, struct perf_branch_buffer *buf)
{
	return false;
}
#endif

#endif /* _LINUX_PERF_BRANCH_EARLY_H */
