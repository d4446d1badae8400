// SPDX-License-Identifier: GPL-2.0
/* Load the BPF programs of "lbrsnap why", and put the pieces of each failed call together. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "capture.h"
#include "options.h"
#include "why.skel.h"

/* recorder_consume() returns after this many reports, so that a flood cannot starve its caller. */
#define BATCH_SIZE		256

/*
 * Most commands end within this time. Their failures can wait until the probes are gone, which
 * slow the tool down as they do every task.
 */
#define PATIENCE_NS		5000000000

#define NODE_SIZE		64
#define MAX_NODE_BYTES		(2ULL << 30)

/* The chunks of one call arrive in a row, but those from other CPUs may come in between. */
#define MAX_ARRIVING		256

/*
 * Each trap from user space soon calls one of these. Which comes first depends on the CPU, on the
 * kernel's version and on what the compiler has inlined.
 */
static const char * const trap_handlers[] = {
	"do_error_trap", "fixup_umip_exception", "fixup_iopl_exception", "fixup_vdso_exception",
	"gp_user_force_sig_segv", "unhandled_signal", "force_sig",
};

static const char * const interrupt_handlers[] = { "irq_enter_rcu" };
static const char * const interrupt_tracepoints[] = {
	"local_timer_entry", "irq_handler_entry", "call_function_entry", "irq_work_entry",
	"call_function_single_entry", "reschedule_entry", "nmi_handler",
};

static struct arriving {
	__u64 task;
	__u32 nr_chunks;
	__u8 *pieces;
	size_t size;
} arriving[MAX_ARRIVING];

static struct why_bpf *bpf;
static struct ring_buffer *ring;
static struct recording recording;
static unsigned int left_in_batch;
static int links[4] = { -1, -1, -1, -1 };
static struct bpf_link **crash_links;
static size_t nr_crash_links;
static __u64 wait_until;

static struct arriving *arriving_for(__u64 task)
{
	static unsigned int next_victim;
	struct arriving *call = NULL;

	for (struct arriving *other = arriving; other < arriving + MAX_ARRIVING; other++) {
		if (other->task == task)
			return other;
		call = call ?: other->task ? NULL : other;
	}

	call = call ?: &arriving[next_victim++ % MAX_ARRIVING];
	free(call->pieces);
	*call = (struct arriving){ .task = task };
	return call;
}

static void take_chunk(const struct chunk *chunk)
{
	struct arriving *call = arriving_for(chunk->task);

	if (!chunk->number) {
		call->nr_chunks = 0;
		call->size = 0;
	}

	call->pieces = grow(call->pieces, call->nr_chunks++, CHUNK_ROOM);
	memcpy(call->pieces + call->size, chunk->pieces, chunk->used);
	call->size += chunk->used;
}

static void take_failure(const struct failure *sent)
{
	struct arriving *call = arriving_for(sent->task);
	struct failure failure = *sent;

	if (failure.nr_chunks != call->nr_chunks) {
		failure.shortfall = failure.nr_chunks ? SHORTFALL_ALL : failure.shortfall;
		call->size = 0;
	}

	recording.on_failure(&failure, call->pieces, call->size);
	free(call->pieces);
	*call = (struct arriving){};
}

static int on_report(void *ctx __unused, void *report, size_t size __unused)
{
	if (*(__u32 *)report == REPORT_CHUNK)
		take_chunk(report);
	else if (*(__u32 *)report == REPORT_DELIVERY)
		crash_take(report, recording.filter, recording.on_crash);
	else
		take_failure(report);

	return --left_in_batch ? 0 : -EAGAIN;
}

/* Installed headers may lack sessions, which came with Linux 6.10. */
static int attach_type(void)
{
	int session = kernel_enum_value("bpf_attach_type", "BPF_TRACE_KPROBE_SESSION");

	return session < 0 ? BPF_TRACE_KPROBE_MULTI : session;
}

static void set_settings(struct why_settings *settings, bool watches)
{
	bool reads = recording.filter & PERF_SAMPLE_BRANCH_KERNEL;
	const struct symbol *scheduler = symbols_find_name(TASK_SWITCH);

	if (scheduler) {
		settings->scheduler = scheduler->start;
		settings->scheduler_size = scheduler->end - scheduler->start;
	}

	settings->reads_at_functions = reads && watches;
	settings->reads_at_exit = reads && !watches;
	settings->crash_reading = !recording.filter ? READS_NOTHING :
				  reads ? READS_EARLY : READS_LATE;
	settings->has_session = attach_type() != BPF_TRACE_KPROBE_MULTI;
	settings->wants_complaints = options->command && (!options->json || options->output);
	for (int i = 1; i <= MAX_ERRNO; i++)
		settings->errors[i] = options_want_error(i);

	memset(settings->syscalls, !options->targets.nr, sizeof(settings->syscalls));
	for (size_t i = 0; i < options->targets.nr; i++)
		syscalls_choose(settings->syscalls, options->targets.items[i]);
}

static int free_all_chunks(void)
{
	int map = bpf_map__fd(bpf->maps.free_chunks), err = 0;

	for (__u32 i = NR_CHUNKS; !err && i--;)
		err = bpf_map_update_elem(map, NULL, &i, BPF_ANY);
	return err;
}

static int link_functions(const struct bpf_program *program, const __u64 *functions, size_t nr,
			  __u32 flags)
{
	LIBBPF_OPTS(bpf_link_create_opts, opts);

	opts.kprobe_multi.flags = flags;
	opts.kprobe_multi.cnt = nr;
	opts.kprobe_multi.addrs = (const unsigned long *)functions;
	return bpf_link_create(bpf_program__fd(program), 0,
			       bpf_program__expected_attach_type(program), &opts);
}

/*
 * A session hooks a function's exit only for the tasks that are being recorded. Without one,
 * the later link runs first, and the entry must see the return address before it is replaced.
 */
static int attach_functions(const __u64 *functions, size_t nr)
{
	if (attach_type() == BPF_TRACE_KPROBE_MULTI) {
		links[1] = link_functions(bpf->progs.on_function, functions, nr,
					  BPF_F_KPROBE_MULTI_RETURN);
		if (links[1] < 0)
			return links[1];
	}

	links[0] = link_functions(bpf->progs.on_function, functions, nr, 0);
	return links[0] < 0 ? links[0] : 0;
}

static void keep_link(struct bpf_link *link)
{
	crash_links = grow(crash_links, nr_crash_links, sizeof(*crash_links));
	crash_links[nr_crash_links++] = link;
}

/* Probes of one kind share their early stop. Return the link of all watched handlers, or -1. */
static int attach_handlers(const struct bpf_program *program, const char * const *names,
			   size_t nr_names, bool watches)
{
	__u64 functions[ARRAY_SIZE(trap_handlers)];
	size_t nr = 0;

	for (size_t i = 0; i < nr_names; i++) {
		const struct symbol *symbol = symbols_find_name(names[i]);

		if (symbol && function_is_watched(symbol->start))
			functions[nr++] = symbol->start;
		else if (symbol && !watches)
			keep_link(bpf_program__attach_kprobe(program, false, symbol->name));
	}

	return nr ? link_functions(program, functions, nr, 0) : -1;
}

/*
 * Without a probe on a handler, a crash merely has fewer branches, and a kernel that lacks one
 * of the tracepoints lacks that interrupt too. So a refusal is no error.
 */
static void attach_passages(bool watches)
{
	links[2] = attach_handlers(bpf->progs.on_passage_by_trap, trap_handlers,
				   ARRAY_SIZE(trap_handlers), watches);

	/* Otherwise no passages are joined, so interrupts do not matter. */
	if (bpf->rodata->settings.crash_reading != READS_EARLY)
		return;

	links[3] = attach_handlers(bpf->progs.on_passage_by_interrupt, interrupt_handlers,
				   ARRAY_SIZE(interrupt_handlers), watches);
	for (size_t i = 0; i < ARRAY_SIZE(interrupt_tracepoints); i++)
		keep_link(bpf_program__attach_raw_tracepoint(bpf->progs.on_missed_passage,
							     interrupt_tracepoints[i]));
}

static void choose_crash_programs(bool watches)
{
	struct bpf_program *programs[] = {
		bpf->progs.on_passage_by_call, bpf->progs.on_passage_by_fault,
		bpf->progs.on_passage_by_trap, bpf->progs.on_signal, bpf->progs.on_new_program,
		bpf->progs.on_passage_by_interrupt, bpf->progs.on_missed_passage,
	};

	for (size_t i = 0; i < ARRAY_SIZE(programs); i++)
		bpf_program__set_autoload(programs[i], recording.on_crash);
	if (watches) {
		bpf_program__set_expected_attach_type(bpf->progs.on_passage_by_trap,
						      BPF_TRACE_KPROBE_MULTI);
		bpf_program__set_expected_attach_type(bpf->progs.on_passage_by_interrupt,
						      BPF_TRACE_KPROBE_MULTI);
	}
	if (!recording.on_crash) {
		bpf_map__set_max_entries(bpf->maps.all_passages, 1);
		bpf_map__set_max_entries(bpf->maps.caught, 1);
	}
}

/*
 * Before Linux 6.14, a link has two nodes for each function and CPU, and each CPU may have a
 * ring with room for pointers to them all.
 */
static bool can_afford(size_t nr_functions)
{
	__u64 nr_cpus = libbpf_num_possible_cpus(), nr_nodes = 2 * nr_functions * nr_cpus;

	return kernel_has_struct("fprobe_hlist") ||
	       nr_nodes * (NODE_SIZE + 2 * nr_cpus * sizeof(void *)) <= MAX_NODE_BYTES;
}

/* Set the @nr @functions to watch, which may be none. Return 0, or -1 after a complaint. */
static int choose_functions(const __u64 **functions, size_t *nr)
{
	const char *obstacle = "That needs Linux 5.18 and CONFIG_FPROBE.";

	if (kernel_has_kprobe_multi()) {
		*functions = watched_choose(nr);
		if (!*nr) {
			complain("why needs tracefs: mount -t tracefs none /sys/kernel/tracing");
			return -1;
		}
		if (can_afford(*nr))
			return 0;

		obstacle = "With so many CPUs, that takes gigabytes before Linux 6.14.";
		watched_forget();
	}

	complain("this kernel cannot watch all functions, so deep causes stay open. %s", obstacle);
	*nr = 0;
	return 0;
}

static int load_programs(pid_t command_pid, bool watches)
{
	bool is_raw = !watches || !kernel_has_struct("task_struct");
	int err;

	bpf->rodata->settings.has_task_registers = !is_raw;
	bpf_program__set_autoload(bpf->progs.on_enter, !is_raw);
	bpf_program__set_autoload(bpf->progs.on_exit, !is_raw);
	bpf_program__set_autoload(bpf->progs.on_raw_enter, is_raw);
	bpf_program__set_autoload(bpf->progs.on_raw_exit, is_raw);
	tasks_choose(bpf->obj, &bpf->rodata->tasks, command_pid);
	bpf_program__set_autoload(bpf->progs.on_function, watches);
	bpf_program__set_expected_attach_type(bpf->progs.on_function, attach_type());
	choose_crash_programs(watches);

	err = why_bpf__load(bpf);
	err = err ?: tasks_add_pids(bpf->obj);
	err = err ?: free_all_chunks();
	err = err ?: why_bpf__attach(bpf);
	if (!err) {
		ring = ring_buffer__new(bpf_map__fd(bpf->maps.reports), on_report, NULL, NULL);
		err = ring ? 0 : -errno;
	}

	if (err)
		complain("cannot load the tracer: %s. LIBBPF_LOG_LEVEL=debug says more.",
			 strerror(-err));
	return err;
}

/* Call recorder_unload() even if this fails. */
int recorder_load(const struct recording *wanted)
{
	const __u64 *functions = NULL;
	size_t nr = 0;
	int err;

	if (choose_functions(&functions, &nr))
		return -1;

	recording = *wanted;
	bpf = checked(why_bpf__open());
	set_settings(&bpf->rodata->settings, nr);
	if (load_programs(recording.command_pid, nr))
		return -1;

	if (recording.on_crash)
		attach_passages(nr);
	err = nr ? attach_functions(functions, nr) : 0;
	if (err)
		complain("cannot attach to the kernel's %zu functions: %s. %s", nr, strerror(-err),
			 "If a module has just been unloaded, try again.");
	return err;
}

void recorder_run(bool running)
{
	bpf->bss->running = running;
	bpf->bss->is_waiting = running && options->command && !options->count &&
			       !command_may_unload_modules();
	wait_until = now_ns() + PATIENCE_NS;

	for (size_t i = ARRAY_SIZE(links); !running && i--; links[i] = -1)
		close(links[i]);
}

int recorder_fd(void)
{
	return ring_buffer__epoll_fd(ring);
}

/* Pass a batch of failures to the handler. Return true if more may be waiting. */
bool recorder_consume(void)
{
	bpf->bss->is_waiting &= now_ns() < wait_until;
	if (bpf->bss->is_waiting)
		return false;

	left_in_batch = BATCH_SIZE;
	return ring_buffer__consume(ring) == -EAGAIN;
}

size_t recorder_count_followed(void)
{
	return tasks_count_followed(bpf->obj);
}

/* Warn of each kind of loss. Return true if one may have hidden a failure. */
bool recorder_report_losses(void)
{
	struct bpf_prog_info info = {};
	__u32 size = sizeof(info);

	bpf_obj_get_info_by_fd(bpf_program__fd(bpf->links.on_exit ? bpf->progs.on_exit :
								    bpf->progs.on_raw_exit),
			       &info, &size);
	if (info.recursion_misses)
		complain("missed the ends of %llu calls, of any task, that interrupted another",
			 info.recursion_misses);
	if (bpf->bss->nr_lost)
		complain("lost %llu failures, which came faster than they could be explained",
			 bpf->bss->nr_lost);
	if (bpf->bss->nr_unrecorded)
		complain("did not record %llu calls: %d at a time is the most",
			 bpf->bss->nr_unrecorded, MAX_UNDER_WAY);
	tasks_report_unfollowed(bpf->bss->nr_unfollowed);

	return info.recursion_misses || bpf->bss->nr_lost || bpf->bss->nr_unfollowed;
}

void recorder_unload(void)
{
	if (bpf && ring)
		recorder_run(false);
	while (nr_crash_links)
		bpf_link__destroy(crash_links[--nr_crash_links]);
	free(crash_links);
	ring_buffer__free(ring);
	why_bpf__destroy(bpf);
}
