// SPDX-License-Identifier: GPL-2.0
/* Load the BPF programs, and receive their events. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "lbrsnap.h"
#include "trace.skel.h"

#define INITIAL_PID_NS	0xeffffffc

/*
 * MAX_FOLLOWED limits the threads of the command and its descendants. MAX_CALLS limits
 * the threads that --inside can track in a reported function at one time.
 */
#define MAX_FOLLOWED	250000
#define MAX_CALLS	8192

/* probes_consume() returns after this many events, so that a flood cannot starve its caller. */
#define BATCH_SIZE	256

static struct trace_bpf *bpf;
static struct ring_buffer *ring;
static event_handler_t *handle_event;
static unsigned int left_in_batch;

bool probes_stop_early(void)
{
	return !options.no_early && kernel_stops_early();
}

static void set_comm(struct settings *settings, const char *name)
{
	char *wanted = (char *)settings->comm, *fold = (char *)settings->comm_case;

	/* The kernel truncates task names, so truncate the wanted name to the same length. */
	for (int i = 0; i < COMM_SIZE - 1 && name[i]; i++) {
		fold[i] = isalpha((unsigned char)name[i]) ? 'a' ^ 'A' : 0;
		wanted[i] = name[i] | fold[i];
	}
	settings->by_comm = true;
}

static void set_settings(struct settings *settings, pid_t command_pid)
{
	struct stat ns;

	/*
	 * bpf_get_ns_current_pid_tgid() works only for tasks of the given PID
	 * namespace. Do not use it in the initial one, where the tasks of all other
	 * namespaces have PIDs too.
	 */
	if (!stat("/proc/self/ns/pid", &ns) && ns.st_ino != INITIAL_PID_NS) {
		settings->pid_ns_dev = ns.st_dev;
		settings->pid_ns_ino = ns.st_ino;
	}

	settings->own_pid = options.verb == TRACE ? getpid() : 0;
	settings->command_pid = command_pid;
	settings->max_events = options.count;
	settings->early = probes_stop_early();
	settings->name_from = kernel_names_code() ? symbols_end_of_vmlinux() : 0;
	settings->by_pid = options.nr_pids > 0;
	settings->by_error = options.by_error;
	settings->inside = options.inside.nr > 0;
	for (int i = 0; i <= MAX_ERRNO; i++)
		settings->errors[i] = options.errors[i];
	if (options.comm)
		set_comm(settings, options.comm);
}

/*
 * The hash maps are preallocated, as older kernels want for tracing programs. Each
 * entry costs memory whether it is used or not, so size the maps for this run.
 */
static void size_maps(bool follows)
{
	char *text = read_file(NULL, "/proc/sys/kernel/threads-max");
	int threads = text && atoi(text) < MAX_FOLLOWED ? atoi(text) : MAX_FOLLOWED;
	bool has_modules = !access("/proc/modules", F_OK);

	free(text);
	bpf_map__set_max_entries(bpf->maps.followed, follows ? threads : 1);
	bpf_map__set_max_entries(bpf->maps.calls, options.inside.nr ? MAX_CALLS : 1);
	bpf_map__set_max_entries(bpf->maps.pids, options.nr_pids ?: 1);

	bpf_program__set_autoload(bpf->progs.on_entry, options.inside.nr);
	bpf_program__set_autoload(bpf->progs.on_exec, follows);
	bpf_program__set_autoload(bpf->progs.on_fork, follows);
	bpf_program__set_autoload(bpf->progs.on_exiting, follows);
	bpf_program__set_autoload(bpf->progs.on_free, follows || options.inside.nr);
	bpf_program__set_autoload(bpf->progs.on_module_load, has_modules);
	bpf_program__set_autoload(bpf->progs.on_module_free, has_modules);
}

static int on_message(void *ctx __unused, void *message, size_t size __unused)
{
	if (*(__u32 *)message == MESSAGE_NAME)
		loaded_note_name(message);
	else
		handle_event(message);

	return --left_in_batch ? 0 : -EAGAIN;
}

/* Pass 0 as @command_pid to trace all tasks. Call probes_unload() even if this fails. */
int probes_load(pid_t command_pid, event_handler_t *handler)
{
	__u8 yes = 1;
	int err;

	if (libbpf_num_possible_cpus() > MAX_CPUS) {
		complain("this machine can have over %d CPUs. Boot with nr_cpus=%d.", MAX_CPUS,
			 MAX_CPUS);
		return -1;
	}

	bpf = checked(trace_bpf__open());
	set_settings(&bpf->rodata->settings, command_pid);
	size_maps(command_pid);

	err = trace_bpf__load(bpf);
	for (size_t i = 0; !err && i < options.nr_pids; i++)
		err = bpf_map_update_elem(bpf_map__fd(bpf->maps.pids), &options.pids[i], &yes, 0);
	err = err ?: trace_bpf__attach(bpf);
	if (!err) {
		handle_event = handler;
		ring = ring_buffer__new(bpf_map__fd(bpf->maps.events), on_message, NULL, NULL);
		err = ring ? 0 : -errno;
	}

	if (err)
		complain("cannot load the tracer: %s. LIBBPF_LOG_LEVEL=debug says more.",
			 strerror(-err));
	return err;
}

/* Attach one link to all of @list. Return 0 or a negative error number. */
int probes_attach_at(struct target **list, size_t nr, enum hook hook)
{
	int err = hook_attach(bpf->progs.on_hit, list, nr, hook);

	if (!err && options.inside.nr && hook_is_exit(hook)) {
		err = hook_attach(bpf->progs.on_entry, list, nr, hook_at_entry(hook));
		if (err)
			hook_detach_last();
	}

	for (size_t i = 0; !err && i < nr; i++) {
		list[i]->hook = hook;
		list[i]->is_attached = true;
	}
	return err;
}

void probes_run(bool running)
{
	bpf->bss->running = running;
}

int probes_fd(void)
{
	return ring_buffer__epoll_fd(ring);
}

/* Pass a batch of events to the handler. Return true if more may be waiting. */
bool probes_consume(void)
{
	left_in_batch = BATCH_SIZE;
	return ring_buffer__consume(ring) == -EAGAIN;
}

/* Count the threads of the command and its descendants that have not begun to exit. */
size_t probes_count_followed(void)
{
	int map = bpf_map__fd(bpf->maps.followed);
	size_t nr = 0;
	__u8 is_alive;
	__u64 task;

	for (int end = bpf_map_get_next_key(map, NULL, &task); !end;
	     end = bpf_map_get_next_key(map, &task, &task))
		nr += !bpf_map_lookup_elem(map, &task, &is_alive) && is_alive;

	return nr;
}

/* Warn of each kind of loss. Return true if a counted loss may have hidden a wanted call. */
bool probes_report_losses(void)
{
	const struct counters *counters = &bpf->bss->counters;
	__u64 missed = counters->missed + hooks_count_skipped();
	__u64 unwatched = counters->unwatched + inside_count_forgotten();
	long long dropped = hooks_count_dropped();

	if (counters->lost)
		complain("lost %llu calls, which came faster than they could be printed",
			 counters->lost);
	if (missed)
		complain("missed %llu calls that interrupted another one", missed);
	if (dropped > 0)
		complain("kretprobes dropped %lld calls, of any task, as too many were under way",
			 dropped);
	if (dropped < 0)
		complain("kretprobes may have dropped calls. To give them more room, %s",
			 "mount tracefs, run as root, and trace fewer functions.");
	if (counters->unfollowed)
		complain("did not follow %llu threads: %d at a time is the most",
			 counters->unfollowed, MAX_FOLLOWED);
	if (unwatched)
		complain("did not look inside %llu calls, as they or their callees were too many",
			 unwatched);

	return counters->lost || missed || dropped > 0 || counters->unfollowed;
}

void probes_unload(void)
{
	hooks_detach();
	ring_buffer__free(ring);
	trace_bpf__destroy(bpf);
	ring = NULL;
	bpf = NULL;
}
