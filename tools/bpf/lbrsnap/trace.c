// SPDX-License-Identifier: GPL-2.0
/* lbrsnap trace: attach the probes, run the command, and print the events as they arrive. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "lbrsnap.h"

static volatile sig_atomic_t interrupted;
static __u64 nr_hits, nr_with_branches;
static size_t nr_left_running;

static bool have_enough(void)
{
	return options.count && nr_hits >= options.count;
}

static void warn_of_other_filter(__u64 filter)
{
	static bool warned;
	char *names;

	if (warned || !filter_differs(filter, options.filter))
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
	if (options.summary)
		summary_add(&hit, &path);
	else if (options.json)
		print_json(stdout, &hit, &path);
	else
		print_text(stdout, &hit, &path);
}

static int find_targets(void)
{
	int err = 0;

	for (size_t i = 0; !err && i < options.targets.nr; i++)
		err = targets_add(options.targets.items[i], true);
	for (size_t i = 0; !err && i < options.inside.nr; i++)
		err = targets_add(options.inside.items[i], false);
	return err;
}

static void on_signal(int sig)
{
	interrupted = true;
	/* Let a second signal end the tool at once, without waiting for the remaining output. */
	signal(sig, SIG_DFL);
}

static int start(struct command *command)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART };

	probes_run(true);
	if (options.command)
		return command_start(command);

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	complain("tracing. Ctrl-C ends it.");
	return 0;
}

static int flush_output(void)
{
	/* After a failed write, stdio may have nothing left to flush, so provoke the error anew. */
	if (ferror(stdout))
		fputc('\n', stdout);
	if (!fflush(stdout) && !ferror(stdout))
		return 0;

	complain("cannot write the output: %s", strerror(errno));
	return -1;
}

static int print_events(const struct command *command)
{
	struct pollfd fds[] = {
		{ .fd = command->pidfd, .events = POLLIN },
		{ .fd = probes_fd(), .events = POLLIN },
		{ .fd = lbr_hotplug_fd(), .events = POLLIN },
	};
	bool more = false;
	int err = 0;

	while (!fds[0].revents && !interrupted && !have_enough() && !err) {
		poll(fds, ARRAY_SIZE(fds), more ? 0 : CHECK_ARMED_MS);
		lbr_keep_armed();
		more = probes_consume();
		err = flush_output();
	}

	/*
	 * Stop tracing first, or descendants that outlive the command could feed this
	 * loop forever.
	 */
	probes_run(false);
	if (fds[0].revents && !have_enough())
		nr_left_running = probes_count_followed();
	while (!err && probes_consume())
		err = flush_output();
	if (options.summary)
		summary_print();

	return err ?: flush_output();
}

static int conclude(void)
{
	if (!probes_report_losses() && !nr_hits) {
		char *names = strings_join(&options.targets, ", ");

		if (options.command && !options.by_error && !options.comm && !options.nr_pids &&
		    !nr_left_running)
			complain("the command did not call %s, unless it is inlined there", names);
		else
			complain("no call of %s matched", names);
		free(names);
	}

	if (nr_left_running)
		complain("the command left %zu thread%s still running. To trace a daemon, use %s",
			 nr_left_running, nr_left_running == 1 ? "" : "s", "--pid or --comm.");

	deeper_suggest();
	if (!nr_hits || nr_with_branches)
		return 0;

	complain("no call came with any branches");
	return -1;
}

int trace(void)
{
	struct command command;
	int err, status;

	err = command_prepare(&command, options.command);
	err = err ?: check_snapshots();
	err = err ?: symbols_load();
	err = err ?: debuginfo_check();
	err = err ?: find_targets();
	err = err ?: probes_load(options.command ? command.pid : 0, on_event);
	err = err ?: attach_targets();
	err = err ?: check_arming(options.command ? lbr_arm_command(command.pid) : lbr_arm_cpus());
	err = err ?: start(&command);
	err = err ?: print_events(&command);
	err = err ?: conclude();

	probes_unload();
	lbr_disarm();
	status = command_finish(&command);
	return err ? EXIT_TOOL_FAILED : status;
}
