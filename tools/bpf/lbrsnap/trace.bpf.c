// SPDX-License-Identifier: GPL-2.0
/*
 * The BPF programs of "lbrsnap trace".
 *
 * on_hit() and on_entry() are templates, of which hooks.c loads one copy for each link.
 * They read their context only through helpers, so the verifier accepts a copy as any
 * type of tracing program.
 */
#include <stdbool.h>
#include <asm/ptrace.h>
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#include "details.bpf.h"
#include "tasks.bpf.h"

#define placeholder(name) ({						\
	__u64 __value;							\
	asm volatile("%0 = %1" : "=r"(__value) : "i"(PLACEHOLDER_##name)); \
	__value;							\
})

/*
 * STACK_SIZE is the size of a task's kernel stack. CONTEXT_SLACK is a margin for
 * is_part_of(): within one call, the context of one hook can lie above that of another,
 * but by less than this.
 */
#define STACK_SIZE	(16 << 10)
#define CONTEXT_SLACK	512

/*
 * For this long, an address keeps the name that was sent for it. Unloading code and
 * loading its successor takes longer than the first. Naming an address in a module is
 * slow, and the module's tracepoints say when it goes, so those names can last longer.
 */
#define NAME_NS		1000000
#define MODULE_NAME_NS	1000000000

char LICENSE[] SEC("license") = "GPL";

const volatile struct settings settings;
struct counters counters;
struct call no_call;
__u64 module_changes;
bool running;

/*
 * An event is too big for the BPF stack. It lives in a plain array and not in a per-CPU
 * map, because the branches of a map lookup would waste records.
 */
struct scratch scratch[MAX_CPUS];

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 16 << 20);
} events SEC(".maps");

/* These messages are put together after the snapshot, so a lookup wastes no record. */
struct outbox {
	struct nested_event nested;
	char room_for_details[sizeof(struct args) + sizeof(struct user_stack)];
	struct name name;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct outbox);
} outboxes SEC(".maps");

struct sent_name {
	__u64 good_until;
	__u64 module_changes;
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 16384);
	__type(key, __u64);
	__type(value, struct sent_name);
} sent_names SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u64);
	__type(value, struct call);
} calls SEC(".maps");

static __always_inline struct scratch *my_scratch(void)
{
	return &scratch[bpf_get_smp_processor_id() % MAX_CPUS];
}

static __always_inline union description describe(void *ctx)
{
	return (union description){ placeholder(DESCRIPTION) ?: bpf_get_attach_cookie(ctx) };
}

/*
 * Return an address on the current stack, which is where a hook's context lies. The
 * verifier restricts arithmetic on the context pointer, but treats it as a plain number
 * once it has been stored in a map and read back.
 */
static __always_inline __u64 stack_of(void *ctx)
{
	volatile __u64 *stack = &my_scratch()->stack;

	*stack = (__u64)ctx;
	return *stack;
}

static __always_inline void read_result(struct event *event, union description hook, void *ctx)
{
	__u64 value = 0;

	if (hook.result_at)
		bpf_probe_read_kernel(&value, sizeof(value),
				      (void *)stack_of(ctx) + hook.result_at - 1);
	event->target = hook.target;
	event->result = value;

	if (hook.errors == ERRORS_INT || (hook.errors == ERRORS_ANY_WIDTH && !(value >> 32)))
		value = (__s32)value;
	event->error = hook.errors != ERRORS_NONE && -value <= MAX_ERRNO ? -value : 0;
}

static __always_inline bool result_is_wanted(const struct event *event)
{
	return !settings.only_failures || settings.errors[event->error & MAX_ERRNO];
}

/* Only the lowest byte of a bool is defined. */
static __always_inline bool is_failing_zero(const struct event *event, union description hook)
{
	return hook.zero_fails &&
	       !(hook.errors == ERRORS_POINTER ? event->result : (__u8)event->result);
}

/*
 * Fill in the rest of @event. With an early stop, the snapshot is taken only now that
 * the hit is known to be wanted. Otherwise on_hit() has taken it, and @size is its
 * result.
 */
static __always_inline void complete(struct event *event, long size)
{
	struct bpf_pidns_info ids = current_ids();

	if (settings.early)
		size = bpf_get_branch_snapshot(event->records, sizeof(event->records),
					       LBRSNAP_F_EARLY);
	event->nr_records = size > 0 ? size / sizeof(event->records[0]) : 0;

	lbrsnap_get_status(&event->status);
	event->time = bpf_ktime_get_ns();
	if (settings.marked)
		event->boot_time = bpf_ktime_get_boot_ns();
	event->pid = ids.tgid;
	event->tid = ids.pid;
	bpf_get_current_comm(event->comm, sizeof(event->comm));
}

/*
 * Code outside vmlinux may be gone by the time that the tool reads an event, so send the
 * name of @address ahead of it. Return 0, or 1 if the ring buffer is full.
 */
static __noinline int send_name(struct name *name, __u64 address, __u64 now)
{
	static const char format[] = "%pS";
	struct sent_name sent = { now + NAME_NS, module_changes }, *earlier;
	__u64 length;

	earlier = bpf_map_lookup_elem(&sent_names, &address);
	if (earlier && now < earlier->good_until && earlier->module_changes == sent.module_changes)
		return 0;

	name->message = MESSAGE_NAME;
	name->address = address;
	length = bpf_snprintf(name->text, sizeof(name->text), format, &address, sizeof(address));
	barrier_var(length);
	if (length < 2 || length > sizeof(name->text))
		return 1;
	if (bpf_ringbuf_output(&events, name, __builtin_offsetof(struct name, text) + length, 0))
		return 1;

	if (name->text[length - 2] == ']')
		sent.good_until = now + MODULE_NAME_NS;
	bpf_map_update_elem(&sent_names, &address, &sent, BPF_ANY);
	return 0;
}

static __always_inline int name_address(struct outbox *outbox, __u64 address, __u64 now)
{
	return address < settings.name_from ? 0 : send_name(&outbox->name, address, now);
}

/* Send the names of the stack's addresses too. Return false if the ring buffer is full. */
static __always_inline bool read_stack(struct outbox *outbox, const struct event *event, void *ctx)
{
	const struct context_layout *layout = layout_of(event->target);
	struct nested_event *nested = &outbox->nested;

	nested->above[0] = 0;
	nested->above[1] = 0;
	if (layout && layout->above_at)
		bpf_probe_read_kernel(nested->above, sizeof(nested->above),
				      (void *)stack_of(ctx) + layout->above_at);
	bpf_get_stack(ctx, nested->frames, sizeof(nested->frames), 0);

	for (int i = 0; settings.name_from && i < MAX_FRAMES + 1; i++)
		if (name_address(outbox, i < MAX_FRAMES ? nested->frames[i] : nested->above[1],
				 event->time))
			return false;

	return true;
}

/* Send @event after the names of its addresses. Return false if the ring buffer is full. */
static __always_inline bool send(struct outbox *outbox, struct event *event, void *ctx)
{
	void *message = &outbox->nested;

	for (int i = 0; settings.name_from && i < 2 * MAX_RECORDS; i++) {
		const struct perf_branch_entry *record = &event->records[i / 2];

		if (name_address(outbox, i % 2 ? record->to : record->from, event->time))
			return false;
	}

	if (settings.event.size == sizeof(*event))
		return !bpf_ringbuf_output(&events, event, sizeof(*event), 0);

	if (settings.event.is_nested && !read_stack(outbox, event, ctx))
		return false;
	if (settings.event.args_at)
		read_args(message + settings.event.args_at, event->target, stack_of(ctx));
	if (settings.event.user_stack_at)
		read_user_stack(message + settings.event.user_stack_at, event->target, ctx,
				stack_of(ctx));

	bpf_probe_read_kernel(message, sizeof(*event), event);
	return !bpf_ringbuf_output(&events, message, settings.event.size, 0);
}

/*
 * Return true if this hit is on the same stack as @call. Hard and soft interrupts run
 * on another stack, and a function that fails there was not called by the traced
 * function.
 */
static __always_inline bool is_part_of(const struct call *call, void *ctx)
{
	return call->stack + CONTEXT_SLACK - stack_of(ctx) < STACK_SIZE;
}

/*
 * Account for the return of the innermost call. Return true if it is a failure that may
 * explain its caller's.
 */
static __always_inline bool leave(struct call *call, struct nested_event *nested,
				  const struct event *event, enum errors errors)
{
	__u32 first = call->first[--call->depth % MAX_DEPTH];
	bool may_explain = call->depth && event->error && result_is_wanted(event);

	nested->number = call->nr_failures;
	nested->first = call->has_gap ? nested->number : first;

	/*
	 * A function that returns success or an unwanted error has dealt with its callees'
	 * failures, which can be forgotten. Other results, such as NULL, do not show that.
	 */
	if (may_explain)
		call->nr_failures++;
	else if (event->error || errors == ERRORS_INT || errors == ERRORS_LONG)
		call->nr_failures = first;

	return may_explain;
}

static __always_inline void handle_hit(struct event *event, long size, void *ctx)
{
	union description hook = describe(ctx);
	__u64 task = bpf_get_current_task();
	bool to_send = false, reports, sent = true;
	struct call *call = NULL;
	struct outbox *outbox;
	__u32 zero = 0;

	if (settings.inside)
		call = bpf_map_lookup_elem(&calls, &task);
	if (call && !is_part_of(call, ctx))
		call = NULL;
	if (!call && !(hook.reports && task_is_wanted()))
		return;

	outbox = bpf_map_lookup_elem(&outboxes, &zero);
	if (!outbox)
		return;

	read_result(event, hook, ctx);
	reports = hook.reports && (result_is_wanted(event) || is_failing_zero(event, hook));
	outbox->nested.task = task;
	outbox->nested.reports = reports;
	outbox->nested.first = 0;
	outbox->nested.number = 0;
	if (call)
		to_send = leave(call, &outbox->nested, event, hook.errors);

	if (to_send || reports) {
		complete(event, size);
		sent = send(outbox, event, ctx);
	}

	if (reports)
		__sync_fetch_and_add(sent ? &counters.sent : &counters.lost, 1);
	if (call && reports && sent && call->has_gap)
		__sync_fetch_and_add(&counters.unwatched, 1);
	if (call && !sent)
		call->has_gap = true;
	if (call && !call->depth)
		bpf_map_delete_elem(&calls, &task);
}

static __always_inline bool is_tracing(void)
{
	return running && (!settings.max_events || counters.sent < settings.max_events);
}

SEC("raw_tp")
int on_hit(void *ctx)
{
	struct scratch *mine = my_scratch();
	/*
	 * Older kernels let this program run again in the middle of itself. The nested
	 * run must not overwrite the outer one's records, so it gets a buffer size of
	 * 0. The size is computed with a mask, because a branch would waste a record.
	 */
	__u32 busy = mine->busy, room = sizeof(mine->event.records) & (busy - 1);
	long size = 0;

	/*
	 * Without an early stop, each taken branch overwrites the oldest record, so
	 * take the snapshot before any test. The test of settings.early costs nothing,
	 * because the verifier knows its value and removes it.
	 */
	mine->busy = 1;
	if (!settings.early)
		size = bpf_get_branch_snapshot(mine->event.records, room, 0);
	if (busy) {
		__sync_fetch_and_add(&counters.missed, 1);
		return placeholder(VERDICT);
	}

	if (is_tracing())
		handle_hit(&mine->event, size, ctx);

	mine->busy = 0;
	return placeholder(VERDICT);
}

static __always_inline void handle_entry(void *ctx)
{
	__u64 task = bpf_get_current_task();
	struct call *call = bpf_map_lookup_elem(&calls, &task);

	if (!call && describe(ctx).reports && task_is_wanted()) {
		if (bpf_map_update_elem(&calls, &task, &no_call, BPF_NOEXIST))
			__sync_fetch_and_add(&counters.unwatched, 1);
		call = bpf_map_lookup_elem(&calls, &task);
		if (call)
			call->stack = stack_of(ctx);
	}

	if (!call || !is_part_of(call, ctx))
		return;

	call->has_gap |= call->depth >= MAX_DEPTH;
	call->first[call->depth++ % MAX_DEPTH] = call->nr_failures;
}

/*
 * With --inside, this program runs at the entry of each target and counts the depth of
 * calls. That is how on_hit() tells a callee's failure from that of an earlier call.
 */
SEC("raw_tp")
int on_entry(void *ctx)
{
	struct scratch *mine = my_scratch();

	if (mine->busy)
		return placeholder(VERDICT);
	mine->busy = 1;

	/*
	 * This call reads nothing. A hook stops the LBR early only for a program that
	 * passes the flag, and without that stop this program would waste the caller's
	 * records.
	 */
	if (settings.early)
		bpf_get_branch_snapshot(mine->event.records, 0, LBRSNAP_F_EARLY);
	if (is_tracing())
		handle_entry(ctx);

	mine->busy = 0;
	return placeholder(VERDICT);
}

/*
 * A uprobe steps over its instruction with a debug trap, and that turns Intel's LBR off. A
 * kernel without the series does not turn it on again, but its helper does.
 */
SEC("kprobe/arch_uprobe_post_xol")
int on_step(void *ctx __attribute__((unused)))
{
	bpf_get_branch_snapshot(my_scratch()->event.records, 0, 0);
	return 1;
}

SEC("raw_tp/sched_process_free")
int on_free(__u64 *args)
{
	__u64 task = args[0];

	unfollow(task);
	bpf_map_delete_elem(&calls, &task);
	return 0;
}

SEC("raw_tp/module_load")
int on_module_load(void *ctx __attribute__((unused)))
{
	__sync_fetch_and_add(&module_changes, 1);
	return 0;
}

SEC("raw_tp/module_free")
int on_module_free(void *ctx __attribute__((unused)))
{
	__sync_fetch_and_add(&module_changes, 1);
	return 0;
}
