// SPDX-License-Identifier: GPL-2.0
/*
 * Know what code a process had mapped at the time of an event, even if it has since exited.
 *
 * perf reports each new mapping of code, each fork and each exec. The reports of different
 * CPUs arrive out of order, so they are only logged, and a lookup goes by their times.
 */
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "options.h"
#include "user.h"

/* The newest changes are kept. Before those of a living process go, /proc is read again. */
#define MAX_CHANGES	65536
#define NR_BUCKETS	8192
#define BUFFER_PAGES	32
#define MAX_ANCESTORS	64

/* FOLLOWED stands in for the forks that show a process to be one of the wanted ones. */
enum change_kind { MAPPED, FORKED, EXECUTED, FOLLOWED };

/* @previous is the position of the last change before it in the same bucket. */
struct change {
	struct mapping mapping;
	__u64 previous;
	__u32 pid, parent;
	enum change_kind kind;
};

struct mmap_report {
	struct perf_event_header header;
	__u32 pid, tid;
	__u64 start, size, offset;
	__u32 major, minor;
	__u64 inode, generation;
	__u32 protection, flags;
	char name[];
};

/* For an exec, @parent is the thread's ID. */
struct task_report {
	struct perf_event_header header;
	__u32 pid, parent;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct perf_buffer *buffer;
static struct change *changes;
static __u64 buckets[NR_BUCKETS], oldest = 1, next = 1;
static __u32 command;

/* Reports may be missing from each of these spans of time. */
static struct {
	__u64 from, until;
} losses[64];
static size_t nr_losses;
static bool has_lost;

static struct change *change_at(__u64 position)
{
	return position < oldest ? NULL : &changes[position % MAX_CHANGES];
}

static void add(struct change change)
{
	oldest += next - oldest == MAX_CHANGES;
	change.previous = buckets[change.pid % NR_BUCKETS];
	buckets[change.pid % NR_BUCKETS] = next;
	*change_at(next++) = change;
}

static enum bpf_perf_event_ret on_report(void *context __unused, int cpu __unused,
					 struct perf_event_header *header)
{
	const struct mmap_report *map = (const void *)header;
	const struct task_report *task = (const void *)header;
	struct change change = { .pid = task->pid, .parent = task->parent };

	memcpy(&change.mapping.time, (void *)header + header->size - sizeof(__u64), sizeof(__u64));
	if (header->type == PERF_RECORD_MMAP2) {
		change.mapping = (struct mapping){
			map->start, map->start + map->size, map->offset, map->inode,
			change.mapping.time, makedev(map->major, map->minor),
			starts_with(map->name, "//") ? NULL : intern(map->name), NULL,
		};
		add(change);
	} else if (header->type == PERF_RECORD_FORK && task->pid != task->parent) {
		change.kind = FORKED;
		add(change);
	} else if (header->type == PERF_RECORD_COMM && header->misc & PERF_RECORD_MISC_COMM_EXEC) {
		change.kind = EXECUTED;
		add(change);
	} else if (header->type == PERF_RECORD_LOST) {
		has_lost = true;
	}

	return LIBBPF_PERF_EVENT_CONT;
}

/* Return the latest change of @pid up to @time that has @address, or is one of the @kinds. */
static struct change *find_latest(__u32 pid, __u64 time, __u64 address, unsigned int kinds)
{
	struct change *best = NULL;

	for (struct change *change = change_at(buckets[pid % NR_BUCKETS]); change;
	     change = change_at(change->previous)) {
		const struct mapping *mapping = &change->mapping;

		if (change->pid == pid && mapping->time <= time &&
		    (kinds & 1 << change->kind ||
		     address - mapping->start < mapping->end - mapping->start) &&
		    (!best || mapping->time > best->mapping.time))
			best = change;
	}

	return best;
}

/* Return true for the command, the processes of --pid, and their descendants. */
static bool is_followed(__u32 pid, __u64 time)
{
	for (int i = 0; i < MAX_ANCESTORS; i++) {
		const struct change *birth = find_latest(pid, time, ~0ULL,
							 1 << FORKED | 1 << FOLLOWED);

		for (size_t j = 0; j < options->nr_pids; j++)
			if (options->pids[j] == pid)
				return true;
		if (pid == command || !birth)
			return command && pid == command;
		if (birth->kind == FOLLOWED)
			return true;

		pid = birth->parent;
		time = birth->mapping.time;
	}

	return false;
}

static void add_present(__u32 pid, bool is_wanted)
{
	__u64 time = now_ns();
	char *maps = read_file(NULL, "/proc/%u/maps", pid);
	struct change change = { .pid = pid };
	bool is_code;

	if (is_wanted)
		add((struct change){ .mapping.time = time, .pid = pid, .kind = FOLLOWED });
	for (const char *line = maps; (line = maps_parse_line(&change.mapping, &is_code, line));) {
		change.mapping.time = time;
		if (is_code)
			add(change);
	}
	free(maps);
}

static void add_all_present(void)
{
	glob_t processes = {};

	glob("/proc/[0-9]*", GLOB_NOSORT, NULL, &processes);
	for (size_t i = 0; i < processes.gl_pathc; i++) {
		__u32 pid = atoi(basename(processes.gl_pathv[i]));
		bool is_wanted = is_followed(pid, ~0ULL);

		if (is_wanted || (!command && !options->nr_pids))
			add_present(pid, is_wanted);
	}
	globfree(&processes);
}

/* A program may be deleted as soon as it has run, and a container's files go with it. */
static void catch_up(void)
{
	static __u64 read_again_at, last_time;
	__u64 first = next, time = now_ns();

	perf_buffer__consume(buffer);
	if (has_lost) {
		losses[nr_losses % ARRAY_SIZE(losses)].from = last_time;
		losses[nr_losses++ % ARRAY_SIZE(losses)].until = now_ns();
	}
	if (has_lost || next >= read_again_at) {
		add_all_present();
		read_again_at = next + MAX_CHANGES / 2;
	}
	has_lost = false;
	last_time = time;

	for (__u64 position = first > oldest ? first : oldest; position < next; position++) {
		struct change *change = change_at(position);

		if (change->mapping.name && is_followed(change->pid, change->mapping.time))
			change->mapping.object = maps_open_object(&change->mapping, change->pid,
								  true);
	}
}

/* This thread has to reach a file while its process lives, which may be a millisecond. */
static void *keep_up(void *context __unused)
{
	struct epoll_event event;

	pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){ 1 });
	for (;;) {
		epoll_wait(perf_buffer__epoll_fd(buffer), &event, 1, -1);
		pthread_mutex_lock(&lock);
		catch_up();
		pthread_mutex_unlock(&lock);
	}

	return NULL;
}

/* @command_pid is 0 if there is no command. If perf refuses, only /proc is left to ask. */
void mappings_watch(pid_t command_pid)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.mmap = 1, .mmap2 = 1, .comm = 1, .comm_exec = 1, .task = 1,
		.sample_id_all = 1,
		.use_clockid = 1, .clockid = CLOCK_MONOTONIC,
		.watermark = 1, .wakeup_watermark = 1,
	};
	int map = bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, NULL, sizeof(int), sizeof(int),
				 libbpf_num_possible_cpus(), NULL);
	sigset_t all, before;
	pthread_t thread;

	buffer = perf_buffer__new_raw(map, BUFFER_PAGES, &attr, on_report, NULL, NULL);
	if (!buffer)
		return;

	command = command_pid;
	changes = checked(calloc(MAX_CHANGES, sizeof(*changes)));

	/* host() fills itself in at its first call, which must not come from both threads. */
	host();
	catch_up();

	/* The thread must leave the signals to the main one. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pthread_create(&thread, NULL, keep_up, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* Return true if a report that was lost may have undone @change by @time. */
static bool may_be_replaced(const struct change *change, __u64 time)
{
	for (size_t i = 0; i < ARRAY_SIZE(losses); i++)
		if (time > losses[i].from && change->mapping.time < losses[i].until)
			return true;

	return false;
}

/* A process has the mappings of its parent from before the fork. */
static struct change *find_mapping(__u32 pid, __u64 time, __u64 address)
{
	for (int i = 0; i < MAX_ANCESTORS; i++) {
		struct change *change = find_latest(pid, time, address,
						    1 << FORKED | 1 << EXECUTED);

		if (change && may_be_replaced(change, time))
			return NULL;
		if (!change || change->kind != FORKED)
			return change && change->kind == MAPPED ? change : NULL;

		pid = change->parent;
		time = change->mapping.time;
	}

	return NULL;
}

/* Return false if the process had nothing at @address, or if that cannot be known. */
bool mappings_find(struct mapping *mapping, const struct event *event, __u64 address)
{
	const struct change *restart = NULL;
	struct change *change = NULL;
	static __u64 caught_up_at;
	bool is_outdated;

	pthread_mutex_lock(&lock);
	if (buffer && event->time >= caught_up_at) {
		caught_up_at = now_ns();
		catch_up();
	}
	if (buffer)
		change = find_mapping(event->pid, event->time, address);
	if (buffer && !change)
		restart = find_latest(event->pid, ~0ULL, address, 1 << FORKED | 1 << EXECUTED);

	if (change && (!change->mapping.object || change->mapping.object->fd < 0))
		change->mapping.object = maps_open_object(&change->mapping, event->pid, false);
	if (change)
		*mapping = change->mapping;
	is_outdated = restart && restart->mapping.time > event->time;
	pthread_mutex_unlock(&lock);

	if (change || is_outdated || !maps_find(mapping, event, address))
		return change;

	mapping->object = maps_open_object(mapping, event->pid, false);
	return true;
}
