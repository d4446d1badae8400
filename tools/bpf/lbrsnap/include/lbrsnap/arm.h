/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Arm the LBR from a C or C++ program. The LBR records only while a perf event that asks
 * for branch stacks is active, so this file opens such events and keeps them open:
 *
 *	struct lbrsnap_arming arming = {};
 *	int err = lbrsnap_arm(&arming, LBRSNAP_KERNEL_BRANCHES);
 *	...
 *	lbrsnap_disarm(&arming);
 *
 * lbrsnap_arm() starts a thread. A program that wants none calls lbrsnap_arm_cpus() or
 * lbrsnap_arm_task() instead, and then lbrsnap_keep_armed() from its own event loop.
 *
 * A filter is a branch_sample_type of perf_event_open(2). The functions that arm return 0 or
 * a negative error number, and undo their own work if they fail. The error is usually that
 * of perf_event_open(), or -EADDRINUSE if other perf events keep ours from being scheduled.
 *
 * Link with -lbpf, and before glibc 2.34 with -pthread. A strict mode such as -std=c11 needs
 * -D_DEFAULT_SOURCE. Names that start with lbrsnap__ are private to this file.
 */
#ifndef LBRSNAP_ARM_H
#define LBRSNAP_ARM_H

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <linux/netlink.h>
#include <linux/perf_event.h>

#include <bpf/libbpf.h>

#define LBRSNAP_KERNEL_BRANCHES	(PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_ANY)
#define LBRSNAP_USER_BRANCHES	(PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY)

/* lbrsnap_keep_armed() is due at least this often. */
#define LBRSNAP_CHECK_MS	1000

/*
 * From Linux 6.8 to 6.11.1, only a sampling event arms Intel's LBR. This period is so
 * long that no sample is ever due.
 */
#define LBRSNAP__ENDLESS_PERIOD	0x4000000000000000

/* Headers from before Linux 5.13 lack PERF_PMU_TYPE_SHIFT. */
#define LBRSNAP__PMU_TYPE_SHIFT	32

#define LBRSNAP__KERNEL_UEVENTS	1

/* The descriptors of perf events. For CPUs, the index is the CPU's number, and -1 is unarmed. */
struct lbrsnap__events {
	int *fds;
	size_t nr;
};

/*
 * The fields are private. The struct must be zeroed before its first use, and must stay at
 * its address until lbrsnap_disarm(), which zeroes it again.
 */
struct lbrsnap_arming {
	struct lbrsnap__events tasks, cpus;
	__u64 cpu_filter;
	__u64 last_check_ms;
	bool has_uevents;
	int uevents;

	/* The thread of lbrsnap_arm() runs in the process @keeper_pid, if that is not 0. */
	pid_t keeper_pid;
	pthread_t keeper;
	int keeper_stop;
	int keeper_error;
};

static inline int lbrsnap__open(__u32 type, __u64 config, bool pinned, pid_t pid, int cpu,
				__u64 filter)
{
	struct perf_event_attr attr;
	int fd;

	memset(&attr, 0, sizeof(attr));
	attr.size = sizeof(attr);
	attr.type = type;
	attr.config = config;
	attr.sample_type = PERF_SAMPLE_BRANCH_STACK;
	attr.branch_sample_type = filter;
	attr.sample_period = LBRSNAP__ENDLESS_PERIOD;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
	attr.pinned = pinned;
	attr.inherit = pid >= 0;
	attr.exclude_guest = 1;

	fd = syscall(SYS_perf_event_open, &attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

/*
 * Opening a pinned event succeeds even if perf cannot schedule it. The failure shows
 * only when read() returns end of file.
 */
static inline int lbrsnap__open_pinned(pid_t pid, int cpu, __u64 pmu_type, __u64 filter)
{
	__u64 config = PERF_COUNT_HW_CPU_CYCLES | pmu_type << LBRSNAP__PMU_TYPE_SHIFT;
	int fd = lbrsnap__open(PERF_TYPE_HARDWARE, config, true, pid, cpu, filter);
	__u64 values[2];

	if (fd < 0 || read(fd, values, sizeof(values)))
		return fd;

	close(fd);
	return -EADDRINUSE;
}

/*
 * This event yields to other users of the LBR. Where the kernel allows it, it is a software
 * event, which takes no counter and never makes them take turns.
 */
static inline int lbrsnap__open_stand_by(int cpu, __u64 filter)
{
	int fd = lbrsnap__open(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, false, -1, cpu, filter);

	if (fd >= 0)
		return fd;

	return lbrsnap__open(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, false, -1, cpu, filter);
}

/*
 * An event stops for good once its CPU has gone offline or it has lost the PMU to
 * another event. Its enabled time then stands still, which two reads reveal.
 */
static inline bool lbrsnap__is_running(int fd)
{
	struct {
		__u64 count, time;
	} before, after;

	return fd >= 0 && read(fd, &before, sizeof(before)) > 0 &&
	       read(fd, &after, sizeof(after)) > 0 && after.time > before.time;
}

/* Close all but the first @nr_kept events. */
static inline void lbrsnap__close(struct lbrsnap__events *events, size_t nr_kept)
{
	for (; events->nr > nr_kept; events->nr--)
		if (events->fds[events->nr - 1] >= 0)
			close(events->fds[events->nr - 1]);

	if (!nr_kept) {
		free(events->fds);
		events->fds = NULL;
	}
}

/* Append an entry that has no event yet, and return it, or NULL if memory is short. */
static inline int *lbrsnap__append(struct lbrsnap__events *events)
{
	int *fds = (int *)realloc(events->fds, (events->nr + 1) * sizeof(*fds));

	if (!fds)
		return NULL;

	events->fds = fds;
	fds[events->nr] = -1;
	return &fds[events->nr++];
}

static inline int lbrsnap__arm_task_on(struct lbrsnap_arming *arming, pid_t tid, int pmu_type,
				       __u64 filter)
{
	int *fd = lbrsnap__append(&arming->tasks);

	if (!fd)
		return -ENOMEM;

	*fd = lbrsnap__open_pinned(tid, -1, pmu_type, filter);
	return *fd < 0 ? *fd : 0;
}

/* Return the number with which a file in sysfs starts, or -1. */
static inline int lbrsnap__read_number(const char *directory, const char *name)
{
	char path[PATH_MAX];
	FILE *file;
	int number;

	snprintf(path, sizeof(path), "%s/%s", directory, name);
	file = fopen(path, "re");
	if (!file)
		return -1;

	if (fscanf(file, "%d", &number) != 1)
		number = -1;
	fclose(file);
	return number;
}

/*
 * Arm the LBR for the thread @tid, which is 0 for the caller, and for the threads and
 * processes that it starts from now on. Call this once for each thread of interest.
 *
 * The kernel takes a task's events away when it runs a set-user-ID program. The events also
 * miss a kind of core of which none is online now. To cover both, call lbrsnap_arm_cpus() next.
 */
static inline int lbrsnap_arm_task(struct lbrsnap_arming *arming, pid_t tid, __u64 filter)
{
	size_t nr_before = arming->tasks.nr;
	glob_t pmus;
	int err = 0;

	if (arming->keeper_pid)
		return -EALREADY;

	/* A hybrid CPU has one PMU for each kind of core, and an event runs on only one. */
	if (glob("/sys/bus/event_source/devices/cpu_*", 0, NULL, &pmus)) {
		err = lbrsnap__arm_task_on(arming, tid, 0, filter);
	} else {
		for (size_t i = 0; !err && i < pmus.gl_pathc; i++) {
			int type = lbrsnap__read_number(pmus.gl_pathv[i], "type");

			/* The kernel refuses an event for a PMU that has no core online. */
			if (type >= 0 && lbrsnap__read_number(pmus.gl_pathv[i], "cpus") >= 0)
				err = lbrsnap__arm_task_on(arming, tid, type, filter);
		}
		globfree(&pmus);
	}

	if (err)
		lbrsnap__close(&arming->tasks, nr_before);
	return err;
}

/* The error for an offline CPU differs between kinds of machine, so ask sysfs. */
static inline bool lbrsnap__is_online(int cpu)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/topology", cpu);
	return !access(path, F_OK);
}

/* Replace the CPU's event. Naming the CPU picks its PMU. An offline CPU is no error. */
static inline int lbrsnap__arm_cpu(struct lbrsnap_arming *arming, int cpu)
{
	int opened = arming->tasks.nr ? lbrsnap__open_stand_by(cpu, arming->cpu_filter) :
					lbrsnap__open_pinned(-1, cpu, 0, arming->cpu_filter);
	int *fd = &arming->cpus.fds[cpu];

	if (*fd >= 0)
		close(*fd);
	*fd = opened < 0 ? -1 : opened;
	return opened >= 0 || opened == -ENODEV || !lbrsnap__is_online(cpu) ? 0 : opened;
}

/*
 * Listen for the uevents that announce a CPU coming online. Failure is harmless,
 * because the periodic check in lbrsnap_keep_armed() arms the CPU a little later.
 */
static inline void lbrsnap__listen(struct lbrsnap_arming *arming)
{
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK,
			NETLINK_KOBJECT_UEVENT);
	struct sockaddr_nl address;

	if (fd < 0)
		return;

	memset(&address, 0, sizeof(address));
	address.nl_family = AF_NETLINK;
	address.nl_groups = LBRSNAP__KERNEL_UEVENTS;
	if (bind(fd, (struct sockaddr *)&address, sizeof(address))) {
		close(fd);
		return;
	}

	arming->uevents = fd;
	arming->has_uevents = true;
}

static inline void lbrsnap__disarm_cpus(struct lbrsnap_arming *arming)
{
	lbrsnap__close(&arming->cpus, 0);
	if (arming->has_uevents)
		close(arming->uevents);
	arming->has_uevents = false;
}

/*
 * Arm the LBR on every CPU that is online. If @arming already has tasks, the CPUs' events
 * only stand by for a task that has lost its own, and yield to other users of the LBR.
 */
static inline int lbrsnap_arm_cpus(struct lbrsnap_arming *arming, __u64 filter)
{
	int nr_cpus = libbpf_num_possible_cpus(), nr_armed = 0, err = 0;

	if (arming->cpus.nr)
		return -EALREADY;

	arming->cpu_filter = filter;
	lbrsnap__listen(arming);
	for (int cpu = 0; !err && cpu < nr_cpus; cpu++) {
		int *fd = lbrsnap__append(&arming->cpus);

		err = fd ? lbrsnap__arm_cpu(arming, cpu) : -ENOMEM;
		nr_armed += !err && *fd >= 0;
	}

	if (!err && !nr_armed)
		err = -ENODEV;
	if (err)
		lbrsnap__disarm_cpus(arming);
	return err;
}

/* Return a descriptor that is readable when lbrsnap_keep_armed() is due early, or -1. */
static inline int lbrsnap_hotplug_fd(const struct lbrsnap_arming *arming)
{
	return arming->has_uevents ? arming->uevents : -1;
}

static inline bool lbrsnap__cpu_came_online(const struct lbrsnap_arming *arming)
{
	/* Each uevent starts with a string of the form "ACTION@PATH". */
	static const char wanted[] = "online@/devices/system/cpu/";
	char start[sizeof(wanted)] = "";
	bool came = false;

	while (arming->has_uevents && recv(arming->uevents, start, sizeof(start) - 1, 0) > 0)
		came |= !strcmp(start, wanted);

	return came;
}

/* Return true if a check is due, and then start the wait for the next one. */
static inline bool lbrsnap__start_check(struct lbrsnap_arming *arming, bool has_new_cpu)
{
	struct timespec now;
	__u64 now_ms;

	clock_gettime(CLOCK_MONOTONIC, &now);
	now_ms = now.tv_sec * 1000ULL + now.tv_nsec / 1000000;
	if (!has_new_cpu && now_ms - arming->last_check_ms < LBRSNAP_CHECK_MS)
		return false;

	arming->last_check_ms = now_ms;
	return true;
}

static inline int lbrsnap__rearm(struct lbrsnap_arming *arming, bool has_new_cpu,
				 size_t *failed_cpu)
{
	int failure = 0;

	/* A task's event that has once lost the LBR to another user stays off until this. */
	for (size_t i = 0; i < arming->tasks.nr; i++)
		ioctl(arming->tasks.fds[i], PERF_EVENT_IOC_ENABLE, 0);

	/* Reading an event interrupts its CPU, which is too much for one that only stands by. */
	if (arming->tasks.nr && !has_new_cpu)
		return 0;

	for (size_t cpu = 0; cpu < arming->cpus.nr; cpu++) {
		int err;

		if (lbrsnap__is_running(arming->cpus.fds[cpu]))
			continue;

		err = lbrsnap__arm_cpu(arming, cpu);
		if (err)
			failure = err;
		if (err && failed_cpu)
			*failed_cpu = cpu;
	}

	return failure;
}

/*
 * Open a new event on each CPU that has none running, as happens once a CPU has been
 * offline. Call this whenever lbrsnap_hotplug_fd() is readable. Suspend takes CPUs offline
 * without sending a uevent, so call it every LBRSNAP_CHECK_MS too. More calls do no harm.
 *
 * Return 0, or the error of a CPU that could not be armed, and then set @failed_cpu unless
 * that is NULL. Do not call this after lbrsnap_arm(), whose thread does the same.
 */
static inline int lbrsnap_keep_armed(struct lbrsnap_arming *arming, size_t *failed_cpu)
{
	bool has_new_cpu = lbrsnap__cpu_came_online(arming);

	if (!lbrsnap__start_check(arming, has_new_cpu))
		return 0;

	return lbrsnap__rearm(arming, has_new_cpu, failed_cpu);
}

static inline void *lbrsnap__keeper(void *argument)
{
	struct lbrsnap_arming *arming = (struct lbrsnap_arming *)argument;
	struct pollfd fds[] = {
		{ arming->keeper_stop, POLLIN, 0 },
		{ lbrsnap_hotplug_fd(arming), POLLIN, 0 },
	};

	for (;;) {
		bool has_new_cpu;
		int err;

		poll(fds, 2, LBRSNAP_CHECK_MS);
		if (fds[0].revents)
			return NULL;

		/* A check that is not yet due has no result, and must not clear the last error. */
		has_new_cpu = lbrsnap__cpu_came_online(arming);
		if (!lbrsnap__start_check(arming, has_new_cpu))
			continue;

		err = lbrsnap__rearm(arming, has_new_cpu, NULL);
		__atomic_store_n(&arming->keeper_error, err, __ATOMIC_RELAXED);
	}
}

static inline int lbrsnap__start_keeper(struct lbrsnap_arming *arming)
{
	sigset_t all, before;
	int err;

	arming->keeper_stop = eventfd(0, EFD_CLOEXEC);
	if (arming->keeper_stop < 0)
		return -errno;

	/* The thread inherits this mask, so it never takes a signal that the program waits for. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	err = pthread_create(&arming->keeper, NULL, lbrsnap__keeper, arming);
	pthread_sigmask(SIG_SETMASK, &before, NULL);

	if (err)
		close(arming->keeper_stop);
	else
		arming->keeper_pid = getpid();
	return -err;
}

/*
 * Arm the LBR on every CPU, and keep it so until lbrsnap_disarm() or the end of the process.
 * A thread arms each CPU that comes online, a moment after the CPU has started to run tasks.
 * That thread needs the caller's privileges, and does not follow a fork() such as daemon()'s.
 */
static inline int lbrsnap_arm(struct lbrsnap_arming *arming, __u64 filter)
{
	int err = arming->keeper_pid ? -EALREADY : lbrsnap_arm_cpus(arming, filter);

	if (err)
		return err;

	err = lbrsnap__start_keeper(arming);
	if (err)
		lbrsnap__disarm_cpus(arming);
	return err;
}

/* Return 0, or the error of a CPU that the thread of lbrsnap_arm() failed to arm last time. */
static inline int lbrsnap_arm_error(const struct lbrsnap_arming *arming)
{
	return __atomic_load_n(&arming->keeper_error, __ATOMIC_RELAXED);
}

/* Close every event. In the child of a fork(), this leaves the parent's events armed. */
static inline void lbrsnap_disarm(struct lbrsnap_arming *arming)
{
	if (arming->keeper_pid == getpid()) {
		eventfd_write(arming->keeper_stop, 1);
		pthread_join(arming->keeper, NULL);
	}
	if (arming->keeper_pid)
		close(arming->keeper_stop);

	lbrsnap__close(&arming->tasks, 0);
	lbrsnap__disarm_cpus(arming);
	memset(arming, 0, sizeof(*arming));
}

#endif
