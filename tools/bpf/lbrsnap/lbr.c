// SPDX-License-Identifier: GPL-2.0
/*
 * Arm the LBR, either for a task and its descendants or on every CPU. The LBR records
 * only while a perf event that asks for branch stacks is active, so this file opens
 * such events and keeps them open.
 */
#include <ctype.h>
#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <linux/netlink.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bpf/libbpf.h>

#include "capture.h"
#include "options.h"

/*
 * A hybrid CPU has one PMU for each kind of core, and an event runs on only one of
 * them. A task therefore needs one event for each PMU.
 */
#define HYBRID_PMUS		"/sys/bus/event_source/devices/cpu_*"

#define KERNEL_UEVENTS		1

/*
 * From Linux 6.8 to 6.11.1, only a sampling event arms Intel's LBR. This period is so
 * long that no sample is ever due.
 */
#define ENDLESS_PERIOD		0x4000000000000000

/* The descriptors of perf events. For CPUs, the index is the CPU's number, and -1 is unarmed. */
struct events {
	int *fds;
	size_t nr;
};

static struct events task_events, cpu_events;
static int uevents = -1;

/* Where both exist, the CPUs' events only stand by for a task that has lost its own. */
static bool cpus_stand_by(void)
{
	return task_events.nr;
}

static int open_event(struct perf_event_attr attr, pid_t pid, int cpu)
{
	int fd;

	attr.size = sizeof(attr);
	attr.sample_type = PERF_SAMPLE_BRANCH_STACK;
	attr.sample_period = ENDLESS_PERIOD;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
	attr.inherit = pid >= 0;
	attr.exclude_guest = 1;

	fd = syscall(SYS_perf_event_open, &attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

/*
 * An event stops for good once its CPU has gone offline or it has lost the PMU to
 * another event. Its enabled time then stands still, which two reads reveal.
 */
static bool is_running(int fd)
{
	struct {
		__u64 count, time;
	} before, after;

	return read(fd, &before, sizeof(before)) > 0 && read(fd, &after, sizeof(after)) > 0 &&
	       after.time > before.time;
}

/*
 * Opening a pinned event succeeds even if perf cannot schedule it. The failure shows
 * only when read() returns end of file.
 */
static int open_pinned(pid_t pid, int cpu, __u64 pmu_type, __u64 filter)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES | pmu_type << PERF_PMU_TYPE_SHIFT,
		.branch_sample_type = filter,
		.pinned = 1,
	};
	int fd = open_event(attr, pid, cpu);
	__u64 values[2];

	if (fd < 0 || read(fd, values, sizeof(values)))
		return fd;

	close(fd);
	return -EADDRINUSE;
}

/*
 * This event yields to other users of the LBR. With the series it can be a software
 * event, which takes no counter and never makes them take turns.
 */
static int open_stand_by(int cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.branch_sample_type = options->filter,
	};
	int fd = open_event(attr, -1, cpu);

	attr.type = PERF_TYPE_HARDWARE;
	attr.config = PERF_COUNT_HW_CPU_CYCLES;
	return fd < 0 ? open_event(attr, -1, cpu) : fd;
}

/* The error for an offline CPU differs between kinds of machine, so ask sysfs. */
static bool is_online(int cpu)
{
	char *directory = format("/sys/devices/system/cpu/cpu%d/topology", cpu);
	bool has_topology = !access(directory, F_OK);

	free(directory);
	return has_topology;
}

/* Set @fd to the CPU's new event, or to -1. An offline CPU is no error. */
static int arm_cpu(int *fd, int cpu)
{
	int opened = cpus_stand_by() ? open_stand_by(cpu) :
				       open_pinned(-1, cpu, 0, options->filter);

	close(*fd);
	*fd = opened < 0 ? -1 : opened;
	return opened >= 0 || opened == -ENODEV || !is_online(cpu) ? 0 : opened;
}

static int add_event(struct events *events, int fd)
{
	events->fds = grow(events->fds, events->nr, sizeof(*events->fds));
	events->fds[events->nr++] = fd < 0 ? -1 : fd;
	return fd < 0 ? fd : 0;
}

static void close_events(struct events *events)
{
	while (events->nr)
		close(events->fds[--events->nr]);
	free(events->fds);
	events->fds = NULL;
}

static int arm_task(struct events *events, pid_t pid, __u64 filter)
{
	glob_t pmus;
	int err = 0;

	if (glob(HYBRID_PMUS, 0, NULL, &pmus))
		return add_event(events, open_pinned(pid, -1, 0, filter));

	for (size_t i = 0; !err && i < pmus.gl_pathc; i++) {
		char *type = read_file(NULL, "%s/type", pmus.gl_pathv[i]);
		char *cpus = read_file(NULL, "%s/cpus", pmus.gl_pathv[i]);

		/* The kernel refuses an event for a kind of core of which none is online. */
		if (type && cpus && isdigit((unsigned char)*cpus))
			err = add_event(events, open_pinned(pid, -1, atoi(type), filter));
		free(cpus);
		free(type);
	}

	globfree(&pmus);
	return err;
}

bool lbr_has_filter(__u64 filter)
{
	struct events events = {};
	int err = arm_task(&events, 0, filter);

	close_events(&events);
	return !err || err == -EADDRINUSE;
}

/*
 * Listen for the uevents that announce a CPU coming online. Failure is harmless,
 * because the periodic check in lbr_keep_armed() arms the CPU a little later.
 */
static void listen_for_cpus(void)
{
	struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = KERNEL_UEVENTS };

	uevents = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK,
			 NETLINK_KOBJECT_UEVENT);
	if (uevents >= 0 && bind(uevents, (struct sockaddr *)&address, sizeof(address))) {
		close(uevents);
		uevents = -1;
	}
}

int lbr_arm_cpus(void)
{
	int cpus = libbpf_num_possible_cpus(), nr_armed = 0, err = 0;

	listen_for_cpus();
	for (int cpu = 0; !err && cpu < cpus; cpu++) {
		add_event(&cpu_events, -1);
		err = arm_cpu(&cpu_events.fds[cpu], cpu);
		nr_armed += cpu_events.fds[cpu] >= 0;
	}

	return err ?: nr_armed ? 0 : -ENODEV;
}

/* Arm the LBR for a thread, and for the threads and processes that it starts from now on. */
int lbr_arm_task(pid_t tid)
{
	return arm_task(&task_events, tid, options->filter);
}

/*
 * The kernel takes a task's events away when it runs a set-user-ID program, and none can
 * be opened in time for that program's first calls. So the CPUs get events too. They also
 * cover a kind of core that comes online later.
 */
int lbr_arm_command(pid_t pid)
{
	int err = lbr_arm_task(pid);

	if (!err && lbr_arm_cpus()) {
		complain("cannot arm every CPU, so a set-user-ID program will have no branches");
		close_events(&cpu_events);
	}
	return err;
}

/*
 * Return a descriptor to poll, or -1. The caller must call lbr_keep_armed() whenever
 * the descriptor is readable, and also every CHECK_ARMED_MS.
 */
int lbr_hotplug_fd(void)
{
	return uevents;
}

static bool cpu_came_online(void)
{
	char message[256] = {};
	bool came = false;

	/* Each uevent starts with a string of the form "ACTION@PATH". */
	while (uevents >= 0 && recv(uevents, message, sizeof(message) - 1, 0) > 0)
		came |= starts_with(message, "online@/devices/system/cpu/");

	return came;
}

/*
 * Open a new event on each CPU that has none running, as happens once a CPU has been
 * offline. Suspend takes CPUs offline without sending a uevent, so check periodically
 * too. Return 0, or the error of a CPU that could not be armed, and set @failed_cpu.
 */
int lbr_keep_armed(size_t *failed_cpu)
{
	static __u64 last_round;
	bool has_new_cpu = cpu_came_online();
	int failure = 0;

	if (!has_new_cpu && now_ns() - last_round < CHECK_ARMED_MS * 1000000ULL)
		return 0;

	last_round = now_ns();

	/* A task's event that has once lost the LBR to another user stays off until this. */
	for (size_t i = 0; i < task_events.nr; i++)
		ioctl(task_events.fds[i], PERF_EVENT_IOC_ENABLE, 0);

	/* Reading an event interrupts its CPU, which is too much for one that only stands by. */
	if (cpus_stand_by() && !has_new_cpu)
		return 0;

	for (size_t cpu = 0; cpu < cpu_events.nr; cpu++) {
		int *fd = &cpu_events.fds[cpu];
		int err = *fd >= 0 && is_running(*fd) ? 0 : arm_cpu(fd, cpu);

		if (err) {
			failure = err;
			*failed_cpu = cpu;
		}
	}

	return failure;
}

void lbr_disarm(void)
{
	close_events(&task_events);
	close_events(&cpu_events);
	close(uevents);
	uevents = -1;
}
