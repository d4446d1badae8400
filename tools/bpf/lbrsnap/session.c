// SPDX-License-Identifier: GPL-2.0
/* Run the command, and consume what the probes send until it ends or the user interrupts. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>

#include "saved.h"

static volatile sig_atomic_t interrupted;

static void on_signal(int sig)
{
	interrupted = true;
	/* Let a second signal end the tool at once, without waiting for the remaining output. */
	signal(sig, SIG_DFL);
}

static int start(struct command *command)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART };

	if (options->command)
		return command_start(command);

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	complain("tracing. Ctrl-C ends it.");
	return 0;
}

int flush_output(void)
{
	/* After a failed write, stdio may have nothing left to flush, so provoke the error anew. */
	if (ferror(stdout))
		fputc('\n', stdout);
	if (!fflush(stdout) && !ferror(stdout))
		return 0;

	complain("cannot write the output: %s", strerror(errno));
	return -1;
}

/* Return 0, or -1 after a complaint. */
int session_run(struct session *session, struct command *command)
{
	struct pollfd fds[] = {
		{ .fd = command->pidfd, .events = POLLIN },
		{ .fd = session->fd, .events = POLLIN },
		{ .fd = lbr_hotplug_fd(), .events = POLLIN },
	};
	bool more = false;
	int err;

	session->run(true);
	err = start(command);

	while (!fds[0].revents && !interrupted && !session->has_enough() && !err) {
		poll(fds, ARRAY_SIZE(fds), more ? 0 : CHECK_ARMED_MS);
		check_still_armed();
		more = session->consume();
		err = flush_output() ?: save_flush();
	}

	/*
	 * Stop tracing first, or descendants that outlive the command could feed this
	 * loop forever.
	 */
	session->run(false);
	if (fds[0].revents && !session->has_enough())
		session->nr_left_running = session->count_followed();
	while (!err && session->consume())
		err = flush_output() ?: save_flush();

	return err;
}
