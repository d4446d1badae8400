// SPDX-License-Identifier: GPL-2.0
/* lbrsnap why: watch every function, run the command, and explain the system calls that fail. */
#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "print.h"
#include "saved.h"

static struct command command;

/* The tool's own child tries each directory of PATH before it becomes the command. */
static bool is_search_for_command(const struct failure *failure)
{
	char own_name[COMM_SIZE];

	return failure->pid == (__u32)command.pid && failure->error == ENOENT &&
	       !strchr(*options->command, '/') && !prctl(PR_GET_NAME, own_name) &&
	       !strcmp(failure->comm, own_name) && access(failure->strings[0], F_OK);
}

static void on_report(const struct failure *failure, const void *pieces, size_t size)
{
	if (!is_search_for_command(failure))
		show_failure(failure, pieces, size);
}

/* Whoever asks for certain system calls or errors gets only those. */
static bool wants_crashes(void)
{
	return !options->targets.nr && !options->by_error;
}

/*
 * Return the filter for the LBR, or 0 if it is of no use. Without an early stop, the branches
 * of a probe on every function leave nothing of the kernel's in the ring. The probes alone
 * still show which function made the error, and the LBR is then free to follow the program.
 */
static __u64 choose_filter(void)
{
	__u64 for_crashes = wants_crashes() ? USER_FILTER : 0;
	struct lbrsnap_status status;
	char *cause = try_snapshot(&status);

	if (cause) {
		complain("going on without branches, so a cause may stay open. %s", cause);
		free(cause);
		return 0;
	}
	if (options->filter == USER_FILTER)
		return for_crashes;
	if (kernel_stops_early())
		return DEFAULT_FILTER | for_crashes;

	complain("going on without branches, so a cause may stay open. %s",
		 options->no_early ? "The probes overwrite them with --no-early." :
		 "The probes overwrite them unless the kernel has the lbrsnap series.");
	return for_crashes;
}

/* The user's branches are only an extra, so do without them if another tracer is in the way. */
static __u64 settle_filter(__u64 filter)
{
	int err;

	lbr_choose_filter(filter);
	err = filter & PERF_SAMPLE_BRANCH_USER ? lbr_arm_task(0) : 0;
	lbr_disarm();
	if (err) {
		complain("another LBR user has set the filter, so a crash will have no branches");
		filter = filter & PERF_SAMPLE_BRANCH_KERNEL ? DEFAULT_FILTER : 0;
		lbr_choose_filter(filter);
	}

	return filter;
}

static int arm_threads(pid_t pid)
{
	char *pattern = format("/proc/%d/task/*", pid);
	glob_t threads = {};
	int err = 0;

	glob(pattern, 0, NULL, &threads);
	for (size_t i = 0; (!err || err == -ESRCH) && i < threads.gl_pathc; i++)
		err = lbr_arm_task(atoi(strrchr(threads.gl_pathv[i], '/') + 1));

	globfree(&threads);
	free(pattern);
	return err == -ESRCH ? 0 : err;
}

/* Every probe stops and restarts an armed LBR, so arm it for no more tasks than need be. */
static int arm(void)
{
	int err = 0;

	if (options->command)
		return lbr_arm_task(command.pid);

	for (size_t i = 0; !err && i < options->nr_pids; i++)
		err = arm_threads(options->pids[i]);
	return options->nr_pids ? err : lbr_arm_cpus();
}

static int check_syscalls(void)
{
	__u8 wanted[2][MAX_SYSCALLS];
	int err = 0;

	for (size_t i = 0; !err && i < options->targets.nr; i++)
		err = syscalls_choose(wanted, options->targets.items[i]);
	return err;
}

static int start(void)
{
	struct recording recording = {
		.command_pid = options->command ? command.pid : 0,
		.on_failure = on_report,
		.on_crash = wants_crashes() ? show_crash : NULL,
	};
	int err;

	code_catch_up();
	err = check_syscalls();
	err = err ?: check_reading();
	err = err ?: symbols_load();
	err = err ?: debuginfo_check();
	if (err)
		return err;

	if (wants_crashes())
		mappings_watch(recording.command_pid);

	save_warnings(true);
	recording.filter = settle_filter(choose_filter());
	err = recorder_load(&recording);
	save_warnings(false);

	err = err ?: recording.filter ? check_arming(arm()) : 0;
	return err ?: save_start();
}

int why(void)
{
	struct session session = {
		.run = recorder_run,
		.consume = recorder_consume,
		.has_enough = show_has_enough,
		.count_followed = recorder_count_followed,
	};
	bool has_losses = false;
	int err, status;

	err = command_prepare(&command, options->command);
	err = err ?: save_open();
	err = err ?: start();
	if (!err) {
		session.fd = recorder_fd();
		err = session_run(&session, &command);
		save_warnings(true);
		has_losses = recorder_report_losses();
		save_warnings(false);
	}

	recorder_unload();
	lbr_disarm();
	status = command_finish(&command);
	if (save_finish(err ? -1 : status) || err)
		return EXIT_TOOL_FAILED;

	show_end(WHY, status);
	if (!shown()->nr_calls && !shown()->nr_crashes && !has_losses)
		complain(options->by_error || options->targets.nr ? "no failure matched" :
								     "no system call failed");
	tasks_report_left_running(session.nr_left_running);
	return flush_output() ? EXIT_TOOL_FAILED : status;
}
