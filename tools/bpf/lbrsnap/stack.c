// SPDX-License-Identifier: GPL-2.0
/* Turn the kernel stack of an event into the one that there would be without the tracer. */
#include <string.h>

#include "explain.h"

void stack_read(struct stack *stack, const struct nested_event *call)
{
	*stack = (struct stack){ .is_cut = call->frames[MAX_FRAMES - 1] };

	for (size_t i = 0; i < MAX_FRAMES && call->frames[i]; i++) {
		__u64 frame = call->frames[i];

		stack->nr_probed[stack->nr] += path_is_probes_call(frame, &call->event);

		/* Some hooks give their first frame twice. */
		if (path_is_tracers_frame(frame, &call->event) ||
		    (stack->nr == 1 && frame == stack->frames[0]))
			continue;

		stack->frames[stack->nr++] = frame;
		stack->nr_probed[stack->nr] = stack->nr_probed[stack->nr - 1];
	}
}

/*
 * An unwinder that follows frame pointers skips the caller of a function that has a
 * trampoline. Put the callee's back, and return true if it was missing.
 */
bool stack_restore_caller(struct stack *stack, const struct nested_event *callee)
{
	__u64 caller = callee->above[path_is_probes_call(callee->above[0], &callee->event)];

	if (!caller || caller == stack->frames[0] || path_is_tracers_frame(caller, &callee->event))
		return false;

	memmove(stack->frames + 1, stack->frames, stack->nr++ * sizeof(caller));
	stack->frames[0] = caller;
	return true;
}

/* This is for --stack, with which every event has the longer form. */
void stack_of_event(struct stack *stack, const struct event *event)
{
	const struct nested_event *call = (const struct nested_event *)event;

	stack_read(stack, call);
	stack_restore_caller(stack, call);
}
