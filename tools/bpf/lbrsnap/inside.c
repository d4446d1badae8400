// SPDX-License-Identifier: GPL-2.0
/* --inside: keep the failures of watched functions, and find the one that explains a call. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "explain.h"
#include "options.h"

/* The newest failures of all tasks are kept, and each overwrites the oldest. */
#define MAX_KEPT	16384

static struct nested_event *kept;
static __u64 nr_kept, nr_forgotten;

/*
 * The return addresses of a call's stack, without those of the tracer. @nr_probed has for
 * each how many of the functions below it were entered through a probe's call.
 */
struct stack {
	__u64 frames[MAX_FRAMES + 1];
	__u8 nr_probed[MAX_FRAMES + 1];
	size_t nr;
};

static void read_stack(struct stack *stack, const struct nested_event *call)
{
	*stack = (struct stack){};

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

/* Cut @inner off where @outer begins. Return false if it does not reach that far. */
static bool cut_at(struct stack *inner, const struct stack *outer)
{
	for (size_t i = 0; outer->nr && i < inner->nr; i++) {
		size_t common = inner->nr - i < outer->nr ? inner->nr - i : outer->nr;

		if (!memcmp(inner->frames + i, outer->frames, common * sizeof(__u64))) {
			inner->nr = i;
			return true;
		}
	}

	return false;
}

/*
 * An unwinder that follows frame pointers skips the caller of a function that has a
 * trampoline. Put the callee's back. Return false if one further up is missing too.
 */
static bool restore_caller(struct stack *stack, const struct nested_event *callee)
{
	__u64 caller = callee->above[path_is_probes_call(callee->above[0], &callee->event)];

	if (!caller || caller == stack->frames[0] || path_is_tracers_frame(caller, &callee->event))
		return true;

	/* The callee and the function that the stack was cut at account for two. */
	if (stack->nr_probed[stack->nr] > 2)
		return false;

	memmove(stack->frames + 1, stack->frames, stack->nr++ * sizeof(caller));
	stack->frames[0] = caller;
	return true;
}

static enum blame blame(const struct nested_event *callee, const struct nested_event *caller)
{
	/* A flood repeats a few cases, and following the code takes far longer than a lookup. */
	static struct {
		__u64 digest;
		enum blame blame;
	} cache[1021], *entry;
	__u64 result = callee->event.result, digest = mix(1, result);
	struct stack between, outer;
	struct path path;

	read_stack(&between, callee);
	read_stack(&outer, caller);
	if (!cut_at(&between, &outer) || !restore_caller(&between, callee))
		return MAY_BE_CAUSE;

	path_build(&path, &caller->event);
	for (size_t i = 0; i < path.nr; i++)
		digest = mix(mix(digest, path.branches[i].record.from), path.branches[i].record.to);
	for (size_t i = 0; i < between.nr; i++)
		digest = mix(mix(digest, between.frames[i]),
			     (uintptr_t)loaded_find(between.frames[i], &callee->event));

	entry = &cache[digest % ARRAY_SIZE(cache)];
	if (entry->digest == digest)
		return entry->blame;

	for (size_t i = 0; i < between.nr; i++)
		if (!loaded_is_live(loaded_find(between.frames[i], &callee->event)))
			return MAY_BE_CAUSE;

	entry->digest = digest;
	entry->blame = blame_callee(between.frames, between.nr, result, caller->event.error, &path);
	return entry->blame;
}

/*
 * Look among the failures before position @at for the direct callee that explains @caller.
 * Return its position and set @is_sure, or return -1.
 */
static __s64 find_callee(const struct nested_event *caller, __s64 at, bool *is_sure)
{
	__s64 oldest = nr_kept > MAX_KEPT ? nr_kept - MAX_KEPT : 0, doubtful = -1;
	__u32 end = caller->number;

	while (end > caller->first && --at >= oldest) {
		const struct nested_event *callee = &kept[at % MAX_KEPT];
		enum blame verdict;

		if (callee->task != caller->task || callee->number != end - 1)
			continue;

		end = callee->first;
		verdict = callee->event.error == caller->event.error ? blame(callee, caller) :
								       IS_NOT_CAUSE;
		*is_sure = verdict == IS_CAUSE;
		if (*is_sure)
			return at;
		if (verdict == MAY_BE_CAUSE && doubtful < 0)
			doubtful = at;
	}

	nr_forgotten += end > caller->first;
	return doubtful;
}

static void explain(struct hit *hit, const struct nested_event *call)
{
	__s64 at = nr_kept;
	bool is_sure;

	while (call->event.error && (at = find_callee(call, at, &is_sure)) >= 0) {
		if (!is_sure && hit->nr_rivals == MAX_RIVALS)
			break;
		if (!is_sure)
			hit->rivals[hit->nr_rivals++] = &call->event;

		call = &kept[at % MAX_KEPT];
		hit->event = &call->event;
	}
}

/*
 * Take the next event. If it is of a reported call, fill in @hit, which is valid until the
 * next event, and return true.
 */
bool inside_take(struct hit *hit, const struct event *event)
{
	const struct nested_event *call = (const struct nested_event *)event;

	*hit = (struct hit){ .event = event, .outer = &targets[event->target] };
	if (!options->inside.nr)
		return true;

	/* Free the slot that this call takes, so that @hit cannot point to it. */
	kept = kept ?: checked(calloc(MAX_KEPT, sizeof(*kept)));
	kept[nr_kept % MAX_KEPT].task = 0;
	if (call->reports)
		explain(hit, call);
	if (event->error)
		kept[nr_kept++ % MAX_KEPT] = *call;

	return call->reports;
}

/* Count the calls whose callees' failures were overwritten before they were needed. */
__u64 inside_count_forgotten(void)
{
	return nr_forgotten;
}
