// SPDX-License-Identifier: GPL-2.0
/*
 * --marked: print the path of each call that a bpftrace script marks.
 *
 * bpftrace before 0.26 cannot take a snapshot. So the tool takes one at every call, keeps the
 * latest, and passes the script's output on. A mark in that output gives the probe, the thread
 * and the time, and the tool prints the path of that call in its place.
 */
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

#include "capture.h"
#include "options.h"
#include "print.h"

#define MAX_KEPT	32768

/* If the script's program runs first, its mark may overtake the tool's event. */
#define PATIENCE_NS	200000000

struct mark {
	const char *type, *name;
	__u32 tid;
	__u64 time;
};

static void *kept;
static __u64 nr_kept, nr_lost, lost_until;
static int script_output = -1;
static bool has_seen_mark;

static struct event *kept_at(__u64 position)
{
	return kept + position % MAX_KEPT * details_layout().size;
}

void marks_keep(const struct event *event)
{
	loaded_catch_up(event);
	memcpy(kept_at(nr_kept++), event, details_layout().size);
}

/* A target's name may have a category in front, or the suffix of a compiler's variant. */
static bool is_marked_target(const struct target *target, const struct mark *mark)
{
	const char *colon = strrchr(target->name, ':'), *name = colon ? colon + 1 : target->name;
	bool is_exit = strstr(mark->type, "ret") || !strcmp(mark->type, "fexit");

	return target->is_attached && name_matches(mark->name, name) &&
	       !target->address == !!strstr(mark->type, "tracepoint") &&
	       (!target->address || is_exit == !options->entry);
}

/*
 * The script is attached after the tool. On a trampoline and on a kprobe the later program
 * runs first, and ftrace runs kprobes before trampolines. Returns undo that order, and a
 * tracepoint runs its programs as they came.
 */
static bool script_runs_first(const struct target *target, const struct mark *mark)
{
	bool is_fentry = !strcmp(mark->type, "fentry") || !strcmp(mark->type, "kfunc");

	if (is_fentry)
		return target->hook == HOOK_FENTRY || target->hook == HOOK_FENTRY_MULTI;

	return target->address && strcmp(mark->type, "kretprobe");
}

/* Return the thread's call that is next to the mark, on the side on which the tool's hook runs. */
static const struct event *find_call(const struct mark *mark, bool is_later)
{
	const struct event *later = NULL;

	for (__u64 at = nr_kept; at-- && nr_kept - at <= MAX_KEPT;) {
		const struct event *event = kept_at(at);

		if (event->tid != mark->tid || !is_marked_target(&targets[event->target], mark))
			continue;
		if (event->boot_time <= mark->time)
			return is_later ? later : event;
		later = event;
	}

	/* The right call may have been overwritten, unless one from before the mark is left. */
	return is_later && (nr_kept <= MAX_KEPT || kept_at(nr_kept)->boot_time < mark->time) ?
	       later : NULL;
}

static const struct event *wait_for_call(const struct mark *mark, bool is_later)
{
	struct pollfd events = { .fd = probes_fd(), .events = POLLIN };
	__u64 deadline = mark->time + PATIENCE_NS, losses;
	const struct event *event;
	bool is_over, has_more;

	do {
		is_over = clock_ns(CLOCK_BOOTTIME) > deadline;
		has_more = probes_consume();
		event = find_call(mark, is_later);
	} while (has_more ? kept_at(nr_kept - 1)->boot_time < deadline :
			    !event && is_later && !is_over && poll(&events, 1, 10) >= 0);

	/* After a loss, the call next to the mark may be another one. */
	losses = probes_count_lost();
	lost_until = losses == nr_lost ? lost_until : clock_ns(CLOCK_BOOTTIME);
	nr_lost = losses;
	return event && event->boot_time > lost_until && mark->time > lost_until ? event : NULL;
}

static void show_marked(const struct mark *mark)
{
	const struct target *target = targets;
	const struct event *event;

	while (target < targets + nr_targets && !is_marked_target(target, mark))
		target++;
	if (target == targets + nr_targets) {
		complain("the script marks %s:%s, which is not traced. %s", mark->type, mark->name,
			 "Name it as FUNCTION, and use --entry only for a probe at the entry.");
		return;
	}

	event = wait_for_call(mark, script_runs_first(target, mark));
	if (event)
		show_hit(&(struct hit){ .event = event, .outer = &targets[event->target] });
	else
		complain("no path for the call of %s in thread %u: it was lost, or not traced",
			 mark->name, mark->tid);
}

/* A mark is a line of the form "lbrsnap TYPE:...:NAME TID NSECS". */
static void take_line(const char *line, size_t length)
{
	char *text = checked(strndup(line, length)), *probe = NULL;
	struct mark mark;

	if (sscanf(text, "lbrsnap %ms %u %llu", &probe, &mark.tid, &mark.time) == 3 &&
	    strchr(probe, ':')) {
		mark.name = strrchr(probe, ':') + 1;
		mark.type = strtok(probe, ":") ?: "";
		has_seen_mark = true;
		show_marked(&mark);
	} else {
		fwrite(line, 1, length, stdout);
	}

	free(probe);
	free(text);
}

/* Return a descriptor to poll for both the events and the script's output, which is @fd. */
int marks_start(int fd)
{
	int both = epoll_create1(EPOLL_CLOEXEC);

	kept = checked(calloc(MAX_KEPT, details_layout().size));
	script_output = fd;
	fcntl(fd, F_SETFL, O_NONBLOCK);
	epoll_ctl(both, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = EPOLLIN });
	epoll_ctl(both, EPOLL_CTL_ADD, probes_fd(), &(struct epoll_event){ .events = EPOLLIN });
	return both;
}

/* This stands in for probes_consume(). */
bool marks_consume(void)
{
	static char buffer[4096];
	static size_t used;
	ssize_t got = read(script_output, buffer + used, sizeof(buffer) - used);
	char *line = buffer, *end;

	used += got > 0 ? got : 0;
	for (; (end = memchr(line, '\n', buffer + used - line)); line = end + 1)
		take_line(line, end + 1 - line);

	/* A line that fills the buffer, or that has no end, is no mark. */
	if (line == buffer && (used == sizeof(buffer) || !got))
		line += fwrite(buffer, 1, used, stdout);

	used -= line - buffer;
	memmove(buffer, line, used);
	return got > 0 || probes_consume();
}

void marks_conclude(void)
{
	if (!has_seen_mark)
		complain("the script marked no call. lbrsnap(8) shows how, under --marked.");
}
