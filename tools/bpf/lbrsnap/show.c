// SPDX-License-Identifier: GPL-2.0
/* Print and save each call, whether it has just been traced or comes from a capture. */
#include <stdlib.h>

#include "print.h"
#include "saved.h"

static struct shown counts;

const struct shown *shown(void)
{
	return &counts;
}

bool show_has_enough(void)
{
	return options->count && counts.nr_calls >= options->count;
}

static void warn_of_other_filter(__u64 filter)
{
	static bool warned;
	char *names;

	if (warned || !filter_differs(filter, options->filter))
		return;

	names = filter_names(filter);
	complain("another LBR user has set the filter %s, and some paths follow that", names);
	free(names);
	warned = true;
}

void show_hit(const struct hit *hit)
{
	const struct target *target = &targets[hit->event->target];
	struct path path;

	if (show_has_enough())
		return;

	if (options->output)
		code_catch_up();
	if (target->program)
		user_path_build(&path, hit->event, target);
	else
		path_build(&path, hit->event);
	counts.nr_calls++;
	counts.nr_with_branches += path.nr > path.nr_tracers;

	warn_of_other_filter(path.filter);
	if (!path.is_user && !is_report())
		deeper_note(hit->event, &path);
	if (options->summary)
		summary_add(hit, &path);
	else if (options->json)
		print_json(stdout, hit, &path);
	else
		print_text(stdout, hit, &path);
	save_hit(hit, &path);
}

void show_failure(const struct failure *failure, const void *pieces, size_t size)
{
	const struct diagnosis *diagnosis = NULL;

	if (failure->report == REPORT_FAILURE && show_has_enough())
		return;

	if (failure->report == REPORT_COMPLAINT) {
		verdict_note_complaint(failure);
	} else {
		counts.nr_calls++;
		diagnosis = failure_diagnose(failure, pieces, size);
		if (options->json)
			print_failure_json(stdout, failure, diagnosis);
		else
			verdict_add(failure, diagnosis);
	}

	save_failure(failure, pieces, size, diagnosis);
}

void show_crash(const struct crash *crash)
{
	counts.nr_crashes++;
	if (options->json)
		print_crash_json(stdout, crash);
	else
		verdict_add_crash(crash);
	save_crash(crash);
}

/* @verb is the command that traced, and @status is that of the command that it ran. */
void show_end(enum verb verb, int status)
{
	if (options->summary)
		summary_print();
	if (verb == WHY && !options->json)
		verdict_print(status);
	objects_explain_missing_lines();
}
