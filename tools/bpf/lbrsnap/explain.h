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

/*
 * stack.c
 *
 * The return addresses of a call's stack, without those of the tracer. @nr_probed has for
 * each how many of the functions below it were entered through a probe's call. @is_cut is
 * set if the stack may go on beyond them.
 */
struct stack {
	__u64 frames[MAX_FRAMES + 1];
	__u8 nr_probed[MAX_FRAMES + 1];
	size_t nr;
	bool is_cut;
};

void stack_read(struct stack *stack, const struct nested_event *call);
bool stack_restore_caller(struct stack *stack, const struct nested_event *callee);
void stack_of_event(struct stack *stack, const struct event *event);

/* user.c: @file and @symbol are NULL if they are unknown. */
struct user_frame {
	__u64 address;
	const char *file;
	__u64 file_offset;
	const char *symbol;
	__u64 offset;
};

bool user_find(struct user_frame *frame, const struct event *event, const struct user_stack *stack,
	       unsigned int i);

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
