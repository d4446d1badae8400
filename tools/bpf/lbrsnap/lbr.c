// SPDX-License-Identifier: GPL-2.0
/*
 * Arm the LBR with the user's filter, either for a task and its descendants or on every
 * CPU. The work is in <lbrsnap/arm.h>, which is installed for other programs to use too.
 */
#include <lbrsnap/arm.h>

#include "capture.h"
#include "options.h"

_Static_assert(CHECK_ARMED_MS == LBRSNAP_CHECK_MS, "the tool must check as often as arm.h asks");

static struct lbrsnap_arming arming;
static __u64 chosen_filter;

/* From now on, arm the LBR with @filter instead of the user's. */
void lbr_choose_filter(__u64 filter)
{
	chosen_filter = filter;
}

bool lbr_has_filter(__u64 filter)
{
	struct lbrsnap_arming trial = {};
	int err = lbrsnap_arm_task(&trial, 0, filter);

	lbrsnap_disarm(&trial);
	return !err || err == -EADDRINUSE;
}

int lbr_arm_cpus(void)
{
	return lbrsnap_arm_cpus(&arming, chosen_filter ?: options->filter);
}

/* Arm the LBR for a thread, and for the threads and processes that it starts from now on. */
int lbr_arm_task(pid_t tid)
{
	return lbrsnap_arm_task(&arming, tid, chosen_filter ?: options->filter);
}

/*
 * The kernel takes a task's events away when it runs a set-user-ID program, and none can
 * be opened in time for that program's first calls. So the CPUs get events too. They also
 * cover a kind of core that comes online later.
 */
int lbr_arm_command(pid_t pid)
{
	int err = lbr_arm_task(pid);

	if (!err && lbr_arm_cpus())
		complain("cannot arm every CPU, so a set-user-ID program will have no branches");
	return err;
}

/*
 * Return a descriptor to poll, or -1. The caller must call lbr_keep_armed() whenever
 * the descriptor is readable, and also every CHECK_ARMED_MS.
 */
int lbr_hotplug_fd(void)
{
	return lbrsnap_hotplug_fd(&arming);
}

/* Return 0, or the error of a CPU that could not be armed again, and set @failed_cpu. */
int lbr_keep_armed(size_t *failed_cpu)
{
	return lbrsnap_keep_armed(&arming, failed_cpu);
}

void lbr_disarm(void)
{
	lbrsnap_disarm(&arming);
}
