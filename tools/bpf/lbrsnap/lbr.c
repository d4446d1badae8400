// SPDX-License-Identifier: GPL-2.0
/* Keep the LBR recording kernel branches for a task and its descendants. */
#include <errno.h>
#include <glob.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lbrsnap.h"

/* A hybrid CPU has a PMU for each kind of core, and an event counts on one. */
#define HYBRID_PMU_TYPES	"/sys/bus/event_source/devices/cpu_*/type"

/* With no sample period the event never interrupts. It only keeps the LBR on. */
static int arm_pmu(struct lbr_events *events, pid_t pid, __u64 pmu_type)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES | pmu_type << PERF_PMU_TYPE_SHIFT,
		.sample_type = PERF_SAMPLE_BRANCH_STACK,
		.branch_sample_type = PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_ANY,
		.inherit = 1,
		.pinned = 1,
	};
	int fd = syscall(SYS_perf_event_open, &attr, pid, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd >= 0) {
		events->fds[events->nr++] = fd;
		return 0;
	}

	if (errno == EACCES || errno == EPERM)
		complain("not allowed to record kernel branches. Run as root.");
	else if (errno == EBUSY)
		complain("Intel PT or BTS is in use and excludes the LBR. Stop that trace first.");
	else
		complain("cannot arm the LBR: %s. This needs a CPU with one; most VMs hide it.",
			 strerror(errno));
	return -1;
}

/* 0, the default PMU, if it cannot be read */
static unsigned int read_pmu_type(const char *path)
{
	FILE *file = fopen(path, "re");
	unsigned int type = 0;

	if (file) {
		if (fscanf(file, "%u", &type) != 1)
			type = 0;
		fclose(file);
	}

	return type;
}

int lbr_arm(struct lbr_events *events, pid_t pid)
{
	glob_t paths;
	int err = 0;

	if (glob(HYBRID_PMU_TYPES, 0, NULL, &paths))
		return arm_pmu(events, pid, 0);

	for (size_t i = 0; !err && i < paths.gl_pathc && i < MAX_CORE_PMUS; i++)
		err = arm_pmu(events, pid, read_pmu_type(paths.gl_pathv[i]));

	globfree(&paths);
	return err;
}

void lbr_disarm(struct lbr_events *events)
{
	while (events->nr)
		close(events->fds[--events->nr]);
}
