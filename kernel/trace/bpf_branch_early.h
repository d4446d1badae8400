/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Branch holds for BPF programs on tracepoints.
 *
 * An ordinary tracepoint holds around all of its probes while an early program
 * is attached. On one whose probes may sleep, and for the event of one system
 * call, the hold covers only the programs of one link or one event.
 *
 * Other tracepoints can be hit within a hold without opening one, so their
 * programs count themselves as nested.
 */
#ifndef _TRACE_BPF_BRANCH_EARLY_H
#define _TRACE_BPF_BRANCH_EARLY_H

#include <linux/bpf_branch_early.h>
#include <linux/trace_events.h>
#include <linux/tracepoint.h>

/* perf_branch_nest(), unless the hold is that of @site itself */
static inline bool bpf_branch_enter_tracepoint(const void *site)
{
#ifdef CONFIG_PERF_BRANCH_HOLD
	if (this_cpu_read(perf_branch_holds.site) == site)
		return false;
#endif
	return perf_branch_nest();
}

static inline bool bpf_branch_early_on_tracepoint(const struct bpf_prog *prog)
{
	return IS_ENABLED(CONFIG_PERF_BRANCH_HOLD) &&
	       prog->aux->branch_hook == PERF_BRANCH_HOOK_TRACEPOINT;
}

/* The tracepoint that must hold for @prog to be attached to @call, if any */
static inline struct tracepoint *
bpf_branch_holder(const struct bpf_prog *prog, struct trace_event_call *call)
{
	if (!bpf_branch_early_on_tracepoint(prog) || !(call->flags & TRACE_EVENT_FL_TRACEPOINT))
		return NULL;

	return tracepoint_is_faultable(call->tp) ? NULL : call->tp;
}

/* Does a program want a hold, and can all of them run under one? */
static __always_inline bool bpf_branch_array_wants_hold(const struct bpf_prog_array *array)
{
	const struct bpf_prog_array_item *item = array->items;
	const struct bpf_prog *prog;
	bool early = false, sleepable = false;

	for (; (prog = READ_ONCE(item->prog)); item++) {
		/* The placeholder for a deleted program has no aux. */
		if (unlikely(!prog->len))
			continue;
		early |= bpf_branch_early_on_tracepoint(prog);
		sleepable |= prog->sleepable;
	}

	return early && !sleepable;
}

#endif /* _TRACE_BPF_BRANCH_EARLY_H */
