// SPDX-License-Identifier: GPL-2.0
/* lbrsnap why: watch every function, run the command, and explain the system calls that fail. */
#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "capture.h"
#include "options.h"
#include "print.h"

static struct command command;
static __u64 nr_failures;

static bool have_enough(void)
{
	return options->count && nr_failures >= options->count;
}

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
	const struct diagnosis *diagnosis;

	if (failure->report == REPORT_COMPLAINT) {
		verdict_note_complaint(failure);
		return;
	}
	if (have_enough() || is_search_for_command(failure))
		return;

	nr_failures++;
	diagnosis = failure_diagnose(failure, pieces, size);
	if (options->json)
		print_failure_json(stdout, failure, diagnosis);
	else
		verdict_add(failure, diagnosis);
}

/*
 * Without an early stop, the branches of a probe on every function leave nothing of the
 * kernel's in the ring. The probes alone still show which function made the error.
 */
static bool can_read_branches(void)
{
	struct status status;
	char *cause = try_snapshot(&status);

	if (cause)
		complain("going on without branches, so a cause may stay open. %s", cause);
	else if (!kernel_stops_early())
		complain("going on without branches, so a cause may stay open. %s",
			 options->no_early ? "The probes overwrite them with --no-early." :
			 "The probes overwrite them unless the kernel has the lbrsnap series.");

	free(cause);
	return !cause && kernel_stops_early();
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
	bool reads;
	int err;

	code_catch_up();
	err = check_syscalls();
	err = err ?: check_reading();
	err = err ?: symbols_load();
	err = err ?: debuginfo_check();
	if (err)
		return err;

	reads = can_read_branches();
	err = recorder_load(options->command ? command.pid : 0, reads, on_report);
	return err ?: reads ? check_arming(arm()) : 0;
}

int why(void)
{
	struct session session = {
		.run = recorder_run,
		.consume = recorder_consume,
		.has_enough = have_enough,
		.count_followed = recorder_count_followed,
	};
	bool has_losses = false;
	int err, status;

	err = command_prepare(&command, options->command);
	err = err ?: start();
	if (!err) {
		session.fd = recorder_fd();
		err = session_run(&session, &command);
		has_losses = recorder_report_losses();
	}

	recorder_unload();
	lbr_disarm();
	status = command_finish(&command);
	if (err)
		return EXIT_TOOL_FAILED;

	if (!options->json)
		verdict_print(status);
	if (!nr_failures && !has_losses)
		complain(options->by_error || options->targets.nr ? "no failure matched" :
								     "no system call failed");
	tasks_report_left_running(session.nr_left_running);
	return flush_output() ? EXIT_TOOL_FAILED : status;
}
