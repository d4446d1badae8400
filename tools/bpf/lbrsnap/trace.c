// SPDX-License-Identifier: GPL-2.0
/* lbrsnap trace: attach the probes, run the command, and print the events as they arrive. */
#include <stdlib.h>

#include "print.h"
#include "saved.h"

static size_t nr_left_running;

static void on_event(const struct event *event)
{
	struct hit hit;

	if (show_has_enough())
		return;

	if (!options->user_targets.nr)
		loaded_catch_up(event);
	if (inside_take(&hit, event))
		show_hit(&hit);
}

static int print_events(struct command *command)
{
	struct session session = {
		.fd = options->marked ? marks_start(command->output) : probes_fd(),
		.run = probes_run,
		.consume = options->marked ? marks_consume : probes_consume,
		.has_enough = show_has_enough,
		.count_followed = probes_count_followed,
	};
	int err = session_run(&session, command);

	nr_left_running = session.nr_left_running;
	show_end(TRACE, 0);
	return err ?: flush_output();
}

static int conclude(void)
{
	const struct strings *typed = options->user_targets.nr ? &options->user_targets :
								 &options->targets;
	bool has_losses;

	save_warnings(true);
	has_losses = probes_report_losses();
	save_warnings(false);

	if (options->marked) {
		marks_conclude();
	} else if (!has_losses && !shown()->nr_calls) {
		char *names = typed->nr ? strings_join(typed, ", ") :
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
	if (!shown()->nr_calls || shown()->nr_with_branches)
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

/* @pid is that of the command whose calls are wanted, or 0. */
static int start(pid_t pid)
{
	int err = check_snapshots();

	err = err ?: symbols_load();
	err = err ?: debuginfo_check();
	err = err ?: targets_choose();
	if (!err && (options->user_targets.nr || details_layout().user_stack_at))
		mappings_watch(pid);

	/* While the LBR records only a program, the kernel's branches waste nothing. */
	err = err ?: probes_load(pid, kernel_stops_early() && !options->user_targets.nr,
				 options->marked ? marks_keep : on_event);
	err = err ?: attach_targets();
	err = err ?: check_arming(pid ? lbr_arm_command(pid) : lbr_arm_cpus());
	return err ?: save_start();
}

int trace(void)
{
	struct command command;
	int err, status;

	if (options->list)
		return list();

	code_catch_up();
	err = command_prepare(&command, options->command);
	err = err ?: save_open();
	err = err ?: start(options->command && !options->marked ? command.pid : 0);
	err = err ?: print_events(&command);
	err = err ?: conclude();

	probes_unload();
	lbr_disarm();
	status = command_finish(&command);
	return save_finish(err ? -1 : status) || err ? EXIT_TOOL_FAILED : status;
}
