// SPDX-License-Identifier: GPL-2.0
/* lbrsnap trace: attach, run the command, print what arrives. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "lbrsnap.h"
#include "trace.skel.h"

struct session {
	struct function function;
	struct symbols symbols;
	struct command command;
	struct trace_bpf *bpf;
	unsigned long long calls;
	unsigned long long calls_with_records;
};

static int size_scratch(struct trace_bpf *bpf)
{
	int cpus = libbpf_num_possible_cpus(), slots = 1;

	if (cpus < 0)
		return cpus;

	/* A mask bounds the index without a branch. */
	while (slots < cpus)
		slots *= 2;
	bpf->rodata->cpu_mask = slots - 1;

	return bpf_map__set_value_size(bpf->maps.data_scratch, slots * sizeof(struct scratch));
}

static int name_command(struct trace_bpf *bpf, pid_t pid)
{
	struct stat ns = {};

	/* A kernel without PID namespaces has no such file. */
	if (stat("/proc/self/ns/pid", &ns) && errno != ENOENT)
		return -errno;

	bpf->rodata->command_pid = pid;
	bpf->rodata->pid_ns_dev = ns.st_dev;
	bpf->rodata->pid_ns_ino = ns.st_ino;
	return 0;
}

static int attach(struct session *session)
{
	const char *name = session->function.name;
	struct trace_bpf *bpf = trace_bpf__open();
	int err;

	session->bpf = bpf;
	err = bpf ? size_scratch(bpf) : -errno;
	err = err ?: bpf_program__set_attach_target(bpf->progs.on_return, 0, name);
	err = err ?: name_command(bpf, session->command.pid);
	if (!err)
		bpf->rodata->nr_args = session->function.nr_args;
	err = err ?: trace_bpf__load(bpf);
	err = err ?: trace_bpf__attach(bpf);

	if (err == -EPERM)
		complain("not allowed to load a tracing program. Run as root.");
	else if (err)
		complain("cannot trace %s: %s. If it is notrace or renamed, try its caller.",
			 name, strerror(-err));
	return err;
}

static int on_event(void *ctx, void *data, size_t size __attribute__((unused)))
{
	const struct event *event = data;
	struct session *session = ctx;

	session->calls++;
	session->calls_with_records += !!event->nr_records;
	report_call(event, &session->function, &session->symbols);
	return 0;
}

static int follow_command(struct session *session)
{
	struct ring_buffer *ring;
	struct pollfd fds[2];
	int err;

	ring = ring_buffer__new(bpf_map__fd(session->bpf->maps.events), on_event, session, NULL);
	err = ring ? command_start(&session->command) : -1;

	fds[0] = (struct pollfd){ .fd = session->command.pidfd, .events = POLLIN };
	fds[1] = (struct pollfd){ .fd = ring ? ring_buffer__epoll_fd(ring) : -1, .events = POLLIN };

	while (!err && !fds[0].revents) {
		if (poll(fds, 2, -1) < 0 && errno != EINTR)
			err = -1;
		/* Descendants that are still running must not keep us here. */
		if (fds[0].revents)
			trace_bpf__detach(session->bpf);
		if (ring_buffer__consume(ring) < 0 || fflush(stdout))
			err = -1;
	}

	if (err)
		complain("cannot pass events on: %s", strerror(errno));
	ring_buffer__free(ring);
	return err;
}

static int summarise(const struct session *session)
{
	int prog_fd = bpf_program__fd(session->bpf->progs.on_return);
	__u64 missed = session->bpf->bss->missed;
	struct bpf_prog_info info = {};
	__u32 size = sizeof(info);

	if (session->bpf->bss->lost)
		complain("lost %llu calls, which came faster than they could be printed",
			 session->bpf->bss->lost);
	else if (!session->calls)
		complain("the command did not call %s", session->function.name);

	if (session->bpf->bss->unfollowed)
		complain("did not follow %llu threads: %d at a time is the most",
			 session->bpf->bss->unfollowed, MAX_FOLLOWED);

	if (!bpf_prog_get_info_by_fd(prog_fd, &info, &size))
		missed += info.recursion_misses;
	if (missed)
		complain("missed %llu calls that interrupted another one", missed);

	if (session->calls && !session->calls_with_records) {
		complain("no call came with any branches");
		return -1;
	}

	return 0;
}

int trace(const char *function_name, char **argv)
{
	struct session session = {};
	int err, status;

	/* Each failure gets one line of our own instead. */
	if (!getenv("LIBBPF_LOG_LEVEL"))
		libbpf_set_print(NULL);

	err = command_prepare(&session.command, argv);
	err = err ?: function_find(&session.function, function_name);
	err = err ?: attach(&session);
	/* Only now do our program and its trampoline have symbols. */
	err = err ?: symbols_load(&session.symbols);
	err = err ?: follow_command(&session);
	err = err ?: summarise(&session);

	trace_bpf__destroy(session.bpf);
	status = command_finish(&session.command);
	symbols_free(&session.symbols);
	free(session.function.name);

	return err ? EXIT_TOOL_FAILED : status;
}
