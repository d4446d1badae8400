// SPDX-License-Identifier: GPL-2.0
/*
 * Early stops of the branch recorder for tracepoint and kprobe events. Both a BPF
 * program on such an event and the event's own samples can ask for one.
 */
#include <linux/perf_branch_counterless.h>
#include <linux/perf_branch_hold.h>
#include <linux/syscalls.h>
#include <linux/trace_events.h>
#include <linux/tracepoint.h>
#include <linux/workqueue.h>

#include "trace_probe.h"

/* A tracepoint whose probes may sleep cannot run them all with preemption off. */
static enum perf_branch_hook hook_of(struct trace_event_call *call)
{
	if (call && (call->flags & TRACE_EVENT_FL_KPROBE))
		return PERF_BRANCH_HOOK_KPROBE;
	if (call && (call->flags & TRACE_EVENT_FL_TRACEPOINT) && !tracepoint_is_faultable(call->tp))
		return PERF_BRANCH_HOOK_TRACEPOINT;

	return PERF_BRANCH_HOOK_NONE;
}

/**
 * trace_event_demand_hold - make an event's hook stop the recorder, or undo that
 * @call: the event. One whose hook has no early stop is not affected.
 * @delta: 1 or -1
 *
 * The caller must have a reference from perf_branch_hook_get(). This may patch
 * text, so the caller must not have locked a perf context.
 */
void trace_event_demand_hold(struct trace_event_call *call, int delta)
{
	enum perf_branch_hook hook = hook_of(call);

	if (hook == PERF_BRANCH_HOOK_TRACEPOINT) {
		tracepoint_demand_hold(call->tp, delta);
		return;
	}

	/* The probe of a system call's event reads the demand itself. */
	mutex_lock(&event_mutex);
	WRITE_ONCE(call->hold_demand, call->hold_demand + delta);
	if (hook == PERF_BRANCH_HOOK_KPROBE)
		trace_kprobe_update_hold(call);
	mutex_unlock(&event_mutex);
}

/*
 * Inherited events use their parent's request. User-only events need no early stop, as
 * the hook's branches are in the kernel.
 */
static enum perf_branch_hook wanted_by(struct perf_event *event)
{
	if (event->parent || !is_sampling_event(event) ||
	    !(event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_KERNEL))
		return PERF_BRANCH_HOOK_NONE;

	return hook_of(event->tp_event);
}

void perf_event_hold_get(struct perf_event *event)
{
	enum perf_branch_hook hook = wanted_by(event);

	if (!hook)
		return;

	perf_branch_hook_get(hook);
	trace_event_demand_hold(event->tp_event, 1);
}

/* For each kind of hook, the number of closed events that have yet to put its key */
static atomic_t nr_closed[PERF_BRANCH_NR_HOOKS];

static void put_keys_after(enum perf_branch_hook hook, void (*wait_for_hits)(void))
{
	int nr = atomic_xchg(&nr_closed[hook], 0);

	if (nr)
		wait_for_hits();
	while (nr--)
		perf_branch_hook_put(hook);
}

/*
 * A key must stay on until the early stops that are still open have ended, which takes
 * a grace period. A profiler closes hundreds of events in a row, so one worker waits for
 * all of them, and the profiler does not wait at all.
 */
static void put_keys(struct work_struct *work)
{
	put_keys_after(PERF_BRANCH_HOOK_TRACEPOINT, tracepoint_synchronize_unregister);
	put_keys_after(PERF_BRANCH_HOOK_KPROBE, synchronize_rcu_tasks);
}

static DECLARE_WORK(put_keys_work, put_keys);

void perf_event_hold_put(struct perf_event *event)
{
	enum perf_branch_hook hook = wanted_by(event);

	if (!hook)
		return;

	trace_event_demand_hold(event->tp_event, -1);
	atomic_inc(&nr_closed[hook]);
	queue_work(system_long_wq, &put_keys_work);
}

/* This replaces the weak function in kernel/events/branch_counterless.c. */
int perf_event_read_held_branches(struct perf_event *event, struct perf_branch_entry *entries,
				  unsigned int cnt)
{
	struct trace_event_call *call = event->tp_event;
	enum perf_branch_hook hook = hook_of(call);
	const void *owner = hook == PERF_BRANCH_HOOK_TRACEPOINT ? call->tp : NULL;

	/*
	 * A system call event asks for no early stop, but a BPF program may have. A system
	 * call never starts within another hit, so any such stop is for this one.
	 */
	if (call && is_syscall_trace_event(call))
		hook = PERF_BRANCH_HOOK_TRACEPOINT;

	if (!hook || !perf_branch_hold_is_mine(hook, owner))
		return -ENOENT;

	return perf_branch_hold_read(entries, cnt);
}
