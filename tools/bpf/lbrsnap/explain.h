/* SPDX-License-Identifier: GPL-2.0 */
/* The fourth stage: find the callee and the check that made a call fail. */
#ifndef LBRSNAP_EXPLAIN_H
#define LBRSNAP_EXPLAIN_H

#include "debuginfo.h"
#include "path.h"

/* blame.c */
enum blame { IS_NOT_CAUSE, MAY_BE_CAUSE, IS_CAUSE };

enum blame blame_callee(const __u64 *frames, size_t nr, __u64 result, unsigned int error,
			const struct path *path);

/* inside.c */
#define MAX_RIVALS	4

/*
 * One call to report.
 *
 * @event: the snapshot to show, which with --inside may be that of a callee.
 * @outer: the target that was called.
 * @rivals: the callers that may have tolerated that callee's failure, outermost first.
 */
struct hit {
	const struct event *event;
	const struct target *outer;
	const struct event *rivals[MAX_RIVALS];
	unsigned int nr_rivals;
};

bool inside_take(struct hit *hit, const struct event *event);
__u64 inside_count_forgotten(void);

/* merged.c */
const struct place *merged_find(const struct path *path, unsigned int i);

#endif
