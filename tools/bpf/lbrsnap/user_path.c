// SPDX-License-Identifier: GPL-2.0
/* Turn a snapshot of user branches into a path. */
#include "capture.h"
#include "options.h"
#include "path.h"
#include "user.h"

/* The kernel runs a probed instruction in this page, and makes probed functions return to it. */
static bool is_probes_page(const struct user_frame *frame)
{
	return frame->file && starts_with(frame->file, "[uprobes");
}

/* Without the series, a snapshot has empty and speculated records too. */
bool is_user_branch(const struct perf_branch_entry *record)
{
	return (__s64)record->from > 0 && !is_kernel_address(record->to) &&
	       record->spec != PERF_BR_SPEC_WRONG_PATH;
}

/* @target is NULL if the snapshot was not taken at a function. */
void user_path_build(struct path *path, const struct event *event, const struct target *target)
{
	const __u64 shows_calls = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_ANY_CALL;
	bool has_other_return = false, ends_in_probe = false;

	*path = (struct path){
		.filter = event->status.filter ?: options->filter, .start = -1, .is_user = true,
	};

	for (unsigned int i = path_count_valid(event); i--;) {
		struct branch *branch = &path->branches[path->nr];
		struct user_frame from, to;

		if (!is_user_branch(&event->records[i]))
			continue;

		user_describe(&from, event, event->records[i].from);
		user_describe(&to, event, event->records[i].to);
		if (from.object)
			from.object->is_in_path = true;

		*branch = (struct branch){ event->records[i], .is_tracers = is_probes_page(&from) };
		path->nr_tracers += branch->is_tracers;
		has_other_return |= ends_in_probe || branch->is_tracers;
		ends_in_probe = is_probes_page(&to);

		if (target && to.object == target->program && to.linked == target->address) {
			path->start = path->nr;
			has_other_return = false;
		}
		path->nr++;
	}

	/* After the return of an inner call, the last entry may be that of a recursive one. */
	path->start_is_known = target && hook_is_exit(target->hook) && !has_other_return &&
			       path->filter & shows_calls;
	if (!path->start_is_known)
		path->start = -1;
}
