/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The early stop: a tracing hook stops the branch recorder as it is entered, so
 * that the branches on the way to its programs overwrite no records. The code
 * calls an early stop a hold. See Documentation/bpf/branch_snapshot_early.rst.
 *
 *   traced code     hook                       program        recorder
 *   -----------     ----                       -------        --------
 *   ... ----------> perf_branch_hold()                        stops
 *                   find and call programs --> filter
 *                                              read (or not)  is read
 *                   perf_branch_release() <--- return         restarts
 *   ... <---------- return
 *
 * One pass through a hook is a hit. The stopped records are the history of that
 * hit alone, but other hits can occur within it: from an interrupt, or from a
 * probe on a helper that the program calls. Such hits nest, and only the
 * outermost one touches the hardware. This header and kernel/events/branch_hold.c
 * alone decide which hit owns the records.
 *
 * Preemption is off during an early stop, and IRQs are on. With PREEMPT_RT the
 * programs may take sleeping locks, so preemption stays on there, and a task
 * switch ends the stop ahead of time.
 *
 * Two things must be true for a hook to stop the recorder:
 *
 * - The static key for its kind of hook is on. The key enables the checks for
 *   nested hits, so it is on for as long as an early stop of that kind can be open.
 * - Something that is attached has demanded the stop. A trampoline or tracepoint
 *   with such a demand is patched to stop the recorder. All kprobes share a few
 *   handlers, which look their address up in linux/perf_branch_sites.h.
 */
#ifndef _LINUX_PERF_BRANCH_HOLD_H
#define _LINUX_PERF_BRANCH_HOLD_H

#include <linux/jump_label.h>
#include <linux/percpu.h>
#include <linux/preempt.h>
#include <linux/types.h>

struct perf_branch_entry;
struct perf_event;
struct trace_event_call;

enum perf_branch_hook {
	PERF_BRANCH_HOOK_NONE,
	PERF_BRANCH_HOOK_TRAMPOLINE,
	PERF_BRANCH_HOOK_TRACEPOINT,
	PERF_BRANCH_HOOK_KPROBE,	/* and fprobe */
	PERF_BRANCH_NR_HOOKS,
};

#ifdef CONFIG_PERF_BRANCH_HOLD
/*
 * The architecture supplies these functions. All but the first are called with
 * IRQs off.
 *
 * arch_branch_stop(&flags)	Disables IRQs, and stops the recorder if that is
 *				possible. It is inline and takes no branch. It
 *				returns a token, or 0 if it did not stop.
 * arch_branch_was_live(token)	Tells whether the recorder ran until that stop.
 * arch_branch_watch()		Starts to watch the stopped records for changes.
 * arch_branch_unchanged()	Tells whether the driver has left the records and
 *				their filter alone since then.
 * arch_branch_read(entries, n)	Reads up to n records from the stopped recorder.
 * arch_branch_restart(live)	Undoes a stop. It is inline, in asm/branch_restart.h.
 * arch_branch_emit_stop(buf)	Copies the code of arch_branch_stop() for a JIT.
 */
#include <asm/branch_hold.h>

/**
 * struct perf_branch_hold - the early stop on one CPU
 * @depth: the number of open hits, which is 1 in the outermost
 * @stopped: the outermost hit has stopped the recorder. The fields below are
 *	valid only while this is set.
 * @hook: the kind of that hit's hook, an enum perf_branch_hook
 * @level: that hit's interrupt_context_level()
 * @owner: an address that tells that hit from others of its kind, such as its
 *	tracepoint. It is needed where nested hits do not raise @depth.
 */
struct perf_branch_hold {
	unsigned int	depth;
	bool		stopped;
	u8		hook;
	u8		level;
	const void	*owner;
};

DECLARE_PER_CPU(struct perf_branch_hold, perf_branch_holds);

extern struct static_key_false perf_branch_hook_keys[PERF_BRANCH_NR_HOOKS];

#define perf_branch_hook_wanted(hook)	static_branch_unlikely(&perf_branch_hook_keys[hook])

static inline void perf_branch_hook_get(enum perf_branch_hook hook)
{
	static_branch_inc(&perf_branch_hook_keys[hook]);
}

/* The caller must have waited for the end of the early stops that it asked for. */
static inline void perf_branch_hook_put(enum perf_branch_hook hook)
{
	static_branch_dec(&perf_branch_hook_keys[hook]);
}

void perf_branch_hold_open(u32 token, unsigned long flags, enum perf_branch_hook hook,
			   const void *owner);
void perf_branch_release(void);
void perf_branch_end_holds(void);

static __always_inline void perf_branch_hold(enum perf_branch_hook hook, const void *owner)
{
	unsigned long flags;
	u32 token = arch_branch_stop(&flags);

	perf_branch_hold_open(token, flags, hook, owner);
}

/* The scheduler calls this with IRQs off, before it switches the current task out. */
static __always_inline void perf_branch_hold_sched_out(void)
{
	if (IS_ENABLED(CONFIG_PREEMPT_RT) && unlikely(this_cpu_read(perf_branch_holds.depth)))
		perf_branch_end_holds();
}

/* The per-CPU address of the byte that perf_branch_stopped() tests, for JITed code */
#define PERF_BRANCH_STOPPED_FLAG	((__force unsigned long)&perf_branch_holds.stopped)

/* Has some hit stopped the recorder? It need not be the caller's. */
static __always_inline bool perf_branch_stopped(void)
{
	return this_cpu_read(perf_branch_holds.stopped);
}

/* Has a caller further up stopped the recorder for @owner already? */
static __always_inline bool perf_branch_stopped_for(const void *owner)
{
	return unlikely(perf_branch_stopped()) && this_cpu_read(perf_branch_holds.owner) == owner;
}

/*
 * A hit that needs no early stop calls this. If it lies within another hit's stop, this
 * raises the depth, so that its programs cannot take that hit's records for their own.
 * It then returns true, and the caller must call perf_branch_release().
 */
static __always_inline bool perf_branch_nest(void)
{
	/*
	 * With PREEMPT_RT, a task switch may end the stop just after this test. That is
	 * harmless, because perf_branch_release() still undoes the increment below.
	 */
	if (!perf_branch_stopped())
		return false;

	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		preempt_disable_notrace();
	this_cpu_inc(perf_branch_holds.depth);
	return true;
}

/* As perf_branch_nest(), for code that also runs within the early stop of @owner itself */
static __always_inline bool perf_branch_nest_unless(const void *owner)
{
	if (this_cpu_read(perf_branch_holds.owner) == owner)
		return false;

	return perf_branch_nest();
}

bool perf_branch_hold_is_mine(enum perf_branch_hook hook, const void *owner);
bool perf_branch_hold_is_valid(void);
unsigned int perf_branch_hold_read(struct perf_branch_entry *entries, unsigned int cnt);

/* These are in kernel/trace/branch_hold.c. */
void trace_event_demand_hold(struct trace_event_call *call, int delta);
void perf_event_hold_get(struct perf_event *event);
void perf_event_hold_put(struct perf_event *event);
#else
static __always_inline bool perf_branch_hook_wanted(enum perf_branch_hook hook) { return false; }
static inline void perf_branch_hold(enum perf_branch_hook hook, const void *owner) { }
static inline void perf_branch_release(void) { }
static inline void perf_branch_hold_sched_out(void) { }
static inline bool perf_branch_stopped(void) { return false; }
static inline bool perf_branch_stopped_for(const void *owner) { return false; }
static inline bool perf_branch_nest(void) { return false; }
static inline bool perf_branch_nest_unless(const void *owner) { return false; }
static inline void trace_event_demand_hold(struct trace_event_call *call, int delta) { }
static inline void perf_event_hold_get(struct perf_event *event) { }
static inline void perf_event_hold_put(struct perf_event *event) { }
#endif /* CONFIG_PERF_BRANCH_HOLD */

/*
 * Run the statement @body as a hit of @hook. If @stop is true, the recorder is stopped
 * for it. Otherwise it only counts as nested in any other hit's stop.
 *
 * Callers test perf_branch_hook_wanted() first, and repeat the body for the other case.
 * That way a kernel with no early stops pays one NOP, and no test after the body. Where
 * this macro would make a caller save more registers, the caller moves it to a function
 * of its own, which wastes one more record.
 *
 * If this ends its function, the release is a tail call, and the way out wastes one record.
 */
#define perf_branch_held(hook, stop, body)		\
do {							\
	bool __held = true;				\
							\
	if (likely(stop))				\
		perf_branch_hold(hook, NULL);		\
	else						\
		__held = perf_branch_nest();		\
	body;						\
	if (__held)					\
		perf_branch_release();			\
} while (0)

#endif /* _LINUX_PERF_BRANCH_HOLD_H */
