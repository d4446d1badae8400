// SPDX-License-Identifier: GPL-2.0
/* --inside: keep the failures of watched functions, and find the one that explains a call. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "capture.h"
#include "explain.h"
#include "options.h"

/* The newest failures of all tasks are kept, and each overwrites the oldest. */
#define MAX_KEPT	16384

static void *kept;
static __u64 nr_kept, nr_forgotten;

/* The size of an event depends on the options. */
static struct nested_event *kept_at(__u64 position)
{
	return kept + position % MAX_KEPT * details_layout().size;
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

/* Put back the callee's caller if it is missing. Return false if one further up is missing too. */
static bool restore_caller(struct stack *stack, const struct nested_event *callee)
{
	unsigned int nr_probed = stack->nr_probed[stack->nr];

	/* The callee and the function that the stack was cut at account for two. */
	return !stack_restore_caller(stack, callee) || nr_probed <= 2;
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

	stack_read(&between, callee);
	stack_read(&outer, caller);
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
		const struct nested_event *callee = kept_at(at);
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

		call = kept_at(at);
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
	kept = kept ?: checked(calloc(MAX_KEPT, details_layout().size));
	kept_at(nr_kept)->task = 0;
	if (call->reports)
		explain(hit, call);
	if (event->error)
		memcpy(kept_at(nr_kept++), call, details_layout().size);

	return call->reports;
}

/* Count the calls whose callees' failures were overwritten before they were needed. */
__u64 inside_count_forgotten(void)
{
	return nr_forgotten;
}
