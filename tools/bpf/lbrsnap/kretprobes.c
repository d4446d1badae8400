// SPDX-License-Identifier: GPL-2.0
/*
 * Define kretprobes that have room for many calls at a time.
 *
 * A kretprobe from perf_event_open() tracks only ten calls, or two for each CPU, which
 * any function that sleeps exceeds. Only tracefs can ask for more. Its definitions outlive
 * the process that made them, so a child process removes them when the tool has ended.
 * If both are killed together, the next run removes them.
 */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <bpf/libbpf.h>

#include "capture.h"
#include "options.h"

/* The kernel allows no more calls than this. All kretprobes together may take this memory. */
#define MAX_ROOM	4096
#define MAX_BYTES	(256 << 20)

/* After the tool was killed, the kernel may take this long to release a probe. */
#define RELEASE_TRIES	600
#define RELEASE_US	100000

/* A definition that is unused after this time is not that of a tool which is still starting. */
#define ORPHAN_NS	60000000000ULL

static char *group;
static unsigned int nr_defined;
static int sweeper = -1;	/* a socket, which gets one byte before each definition */
static pid_t sweeper_pid;

static void __attribute__((noreturn)) sweep(int socket)
{
	unsigned int nr = 0;
	char byte;

	/* Keep out of the way of the signals that are meant for the tool. */
	setsid();
	prctl(PR_SET_NAME, "lbr-sweeper");
	signal(SIGTERM, SIG_IGN);
	dup2(socket, STDIN_FILENO);
	closefrom(STDOUT_FILENO);

	while (read(STDIN_FILENO, &byte, 1) == 1)
		nr++;

	while (nr--) {
		char *command = format("-:%s/return%u\n", group, nr);

		for (int i = 0; i < RELEASE_TRIES; i++) {
			if (tracefs_append("kprobe_events", command) != -EBUSY)
				break;
			usleep(RELEASE_US);
		}
		free(command);
	}
	_exit(0);
}

/* The kernel refuses to remove a definition that is in use. */
static void remove_orphans(void)
{
	char *text = tracefs_read("kprobe_events");

	for (char *rest = text; rest;) {
		char *line = strsep(&rest, "\n"), *command;
		unsigned long long made_at;

		line[strcspn(line, " ")] = '\0';
		if (sscanf(line, "r%*u:" PROGRAM_NAME "_%*u_%llx/", &made_at) != 1 ||
		    now_ns() - made_at < ORPHAN_NS)
			continue;

		command = format("-%s\n", strchr(line, ':'));
		tracefs_append("kprobe_events", command);
		free(command);
	}
	free(text);
}

static bool start_sweeper(void)
{
	int ends[2];

	remove_orphans();
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return false;

	/* The PID alone could be that of another lbrsnap in another PID namespace. */
	free(group);
	group = format(PROGRAM_NAME "_%d_%llx", getpid(), now_ns());
	sweeper_pid = fork();
	if (!sweeper_pid)
		sweep(ends[0]);

	close(ends[0]);
	if (sweeper_pid < 0)
		close(ends[1]);
	else
		sweeper = ends[1];
	return sweeper >= 0;
}

/* Each call takes an entry of about 64 bytes, and a pointer on every CPU. */
static size_t choose_room(void)
{
	size_t cpus = libbpf_num_possible_cpus(), least = 2 * cpus + 10, nr = 0, room;

	for (size_t i = 0; i < nr_targets; i++)
		nr += options->kprobe || !targets[i].signature.btf_id;

	room = MAX_BYTES / (64 + cpus * sizeof(void *)) / (nr ?: 1);
	room = room < least ? least : room;
	return room < MAX_ROOM ? room : MAX_ROOM;
}

bool kretprobes_have_full_room(void)
{
	return choose_room() == MAX_ROOM;
}

/* Return the new trace event's ID as text that the caller must free, or NULL. */
char *kretprobe_define(const struct target *target)
{
	char *command, *file, *id;

	if ((sweeper < 0 && !start_sweeper()) || send(sweeper, "", 1, MSG_NOSIGNAL) != 1)
		return NULL;

	command = format("r%zu:%s/return%u %#llx\n", choose_room(), group, nr_defined,
			 target->address);
	file = format("events/%s/return%u/id", group, nr_defined++);
	id = tracefs_append("kprobe_events", command) ? NULL : tracefs_read(file);

	free(file);
	free(command);
	return id;
}

/* Call this when the probes' perf events are closed. */
void kretprobes_remove(void)
{
	if (sweeper < 0)
		return;

	close(sweeper);
	waitpid(sweeper_pid, NULL, 0);
	sweeper = -1;
	nr_defined = 0;
}
