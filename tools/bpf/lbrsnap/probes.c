// SPDX-License-Identifier: GPL-2.0
/* Load the BPF programs, and receive their events. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "capture.h"
#include "explain.h"
#include "options.h"
#include "trace.skel.h"

/* The most threads that --inside can track in a reported function at one time */
#define MAX_CALLS	8192

/* probes_consume() returns after this many events, so that a flood cannot starve its caller. */
#define BATCH_SIZE	256

static struct trace_bpf *bpf;
static struct ring_buffer *ring;
static event_handler_t *handle_event;
static unsigned int left_in_batch;

bool probes_stop_early(void)
{
	return bpf->rodata->settings.early;
}

static void set_settings(struct settings *settings, bool early)
{
	settings->max_events = options->count;
	settings->event = details_layout();
	settings->early = early;
	settings->marked = options->marked;
	settings->name_from = kernel_names_code() ? symbols_end_of_vmlinux() : 0;
	settings->only_failures = options->only_failures;
	settings->inside = options->inside.nr > 0;
	for (int i = 0; i <= MAX_ERRNO; i++)
		settings->errors[i] = options->errors[i];
}

static bool needs_layouts(void)
{
	return details_layout().size != sizeof(struct event);
}

static void leave_out_unused(bool follows)
{
	bool has_modules = !access("/proc/modules", F_OK);

	bpf_map__set_max_entries(bpf->maps.calls, options->inside.nr ? MAX_CALLS : 1);
	bpf_map__set_max_entries(bpf->maps.layouts, needs_layouts() ? nr_targets : 1);
	bpf_program__set_autoload(bpf->progs.on_entry, options->inside.nr);
	bpf_program__set_autoload(bpf->progs.on_free, follows || options->inside.nr);
	bpf_program__set_autoload(bpf->progs.on_step,
				  options->user_targets.nr && !kernel_has_series() &&
				  symbols_find_name("arch_uprobe_post_xol"));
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
int probes_load(pid_t command_pid, bool early, event_handler_t *handler)
{
	int err;

	if (libbpf_num_possible_cpus() > MAX_CPUS) {
		complain("this machine can have over %d CPUs. Boot with nr_cpus=%d.", MAX_CPUS,
			 MAX_CPUS);
		return -1;
	}

	bpf = checked(trace_bpf__open());
	set_settings(&bpf->rodata->settings, early);
	tasks_choose(bpf->obj, &bpf->rodata->tasks, command_pid);
	leave_out_unused(command_pid);

	err = trace_bpf__load(bpf);
	err = err ?: tasks_add_pids(bpf->obj);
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

static void store_layout(const struct target *target)
{
	struct context_layout layout = {};
	__u32 index = target - targets;

	if (details_layout().args_at)
		layout = params_of(target)->layout;
	layout.above_at = hook_above_offset(target);
	layout.has_caller_on_top = target->program && target->hook != HOOK_URETPROBE;
	layout.is_at_entry = options->entry;

	/* This cannot fail, because the array has a slot for each target. */
	bpf_map_update_elem(bpf_map__fd(bpf->maps.layouts), &index, &layout, BPF_ANY);
}

static void note_attached(struct target *target, enum hook hook)
{
	target->hook = hook;
	target->is_attached = true;
	if (needs_layouts())
		store_layout(target);
}

/* Attach one link to all of @list. Return 0 or a negative error number. */
int probes_attach_at(struct target **list, size_t nr, enum hook hook)
{
	int err = hook_attach(bpf->progs.on_hit, list, nr, hook);

	if (!err && options->inside.nr && hook_is_exit(hook)) {
		err = hook_attach(bpf->progs.on_entry, list, nr, hook_at_entry(hook));
		if (err)
			hook_detach_last();
	}

	for (size_t i = 0; !err && i < nr; i++)
		note_attached(list[i], hook);
	return err;
}

int probes_attach_in_file(struct target *target, const __u64 *offsets, size_t nr, enum hook hook)
{
	int err = hook_attach_in_file(bpf->progs.on_hit, target, offsets, nr, hook);

	if (!err)
		note_attached(target, hook);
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

size_t probes_count_followed(void)
{
	return tasks_count_followed(bpf->obj);
}

__u64 probes_count_lost(void)
{
	return bpf->bss->counters.lost + bpf->bss->counters.missed + hooks_count_skipped();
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
	tasks_report_unfollowed(bpf->bss->nr_unfollowed);
	if (unwatched)
		complain("did not look inside %llu calls, as they or their callees were too many",
			 unwatched);

	return counters->lost || missed || dropped > 0 || bpf->bss->nr_unfollowed;
}

void probes_unload(void)
{
	hooks_detach();
	ring_buffer__free(ring);
	trace_bpf__destroy(bpf);
	ring = NULL;
	bpf = NULL;
}
