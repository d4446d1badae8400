// SPDX-License-Identifier: GPL-2.0
/* lbrsnap hold: keep the LBR armed for a tracer that cannot arm it. */
#include <poll.h>

#include "capture.h"
#include "options.h"

static void wait_for(const struct command *command)
{
	struct pollfd fds[] = {
		{ .fd = command->pidfd, .events = POLLIN },
		{ .fd = lbr_hotplug_fd(), .events = POLLIN },
	};

	while (!fds[0].revents) {
		poll(fds, ARRAY_SIZE(fds), CHECK_ARMED_MS);
		check_still_armed();
	}
}

int hold(void)
{
	struct command command;
	int err, status;

	err = command_prepare(&command, options->command);
	err = err ?: check_snapshots();
	err = err ?: check_arming(lbr_arm_cpus());
	err = err ?: command_start(&command);
	if (!err)
		wait_for(&command);

	status = command_finish(&command);
	lbr_disarm();
	return err ? EXIT_TOOL_FAILED : status;
}
