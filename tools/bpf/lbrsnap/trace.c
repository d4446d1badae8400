// SPDX-License-Identifier: GPL-2.0
/* lbrsnap trace: attach the probes, run the command, and print the events as they arrive. */
#include <stdlib.h>

#include "capture.h"
#include "options.h"
#include "print.h"

static __u64 nr_hits, nr_with_branches;
static size_t nr_left_running;

static bool have_enough(void)
{
	return options->count && nr_hits >= options->count;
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

static void on_event(const struct event *event)
{
	struct path path;
	struct hit hit;

	if (have_enough())
		return;

	loaded_catch_up(event);
	if (!inside_take(&hit, event))
		return;

	path_build(&path, hit.event);
	nr_hits++;
	nr_with_branches += path.nr > path.nr_tracers;

	warn_of_other_filter(path.filter);
	deeper_note(hit.event, &path);
	if (options->summary)
		summary_add(&hit, &path);
	else if (options->json)
		print_json(stdout, &hit, &path);
	else
		print_text(stdout, &hit, &path);
}

static int print_events(struct command *command)
{
	struct session session = {
		.fd = probes_fd(),
		.run = probes_run,
		.consume = probes_consume,
		.has_enough = have_enough,
		.count_followed = probes_count_followed,
	};
	int err = session_run(&session, command);

	nr_left_running = session.nr_left_running;
	if (options->summary)
		summary_print();

	return err ?: flush_output();
}

static int conclude(void)
{
	if (!probes_report_losses() && !nr_hits) {
		char *names = options->targets.nr ? strings_join(&options->targets, ", ") :
						    format("the functions of %s", scope_options());

		if (options->command && !options->only_failures && !options->comm &&
		    !options->nr_pids && !nr_left_running)
			complain("the command did not call %s, unless it is inlined there", names);
		else
			complain("no call of %s matched", names);
		free(names);
	}

	tasks_report_left_running(nr_left_running);
	deeper_suggest();
	if (!nr_hits || nr_with_branches)
		return 0;

	complain("no call came with any branches");
	return -1;
}

static int list(void)
{
	/* The choice of targets depends on the code of their callers. */
	int err = check_reading();

	err = err ?: symbols_load();
	err = err ?: debuginfo_check();
	err = err ?: targets_choose();
	if (!err)
		list_print();

	return err || flush_output() ? EXIT_TOOL_FAILED : 0;
}

int trace(void)
{
	struct command command;
	int err, status;

	if (options->list)
		return list();

	code_catch_up();
	err = command_prepare(&command, options->command);
	err = err ?: check_snapshots();
	err = err ?: symbols_load();
	err = err ?: debuginfo_check();
	err = err ?: targets_choose();
	err = err ?: probes_load(options->command ? command.pid : 0, kernel_stops_early(),
				 on_event);
	err = err ?: attach_targets();
	err = err ?: check_arming(options->command ? lbr_arm_command(command.pid) : lbr_arm_cpus());
	err = err ?: print_events(&command);
	err = err ?: conclude();

	probes_unload();
	lbr_disarm();
	status = command_finish(&command);
	return err ? EXIT_TOOL_FAILED : status;
}
