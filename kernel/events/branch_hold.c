// SPDX-License-Identifier: GPL-2.0
/*
 * Which hit has stopped the branch recorder on this CPU, and who may read it meanwhile.
 * linux/perf_branch_hold.h explains the early stop.
 *
 * Every kind of probe runs this code before its own check for recursion, so no probe may
 * be placed on it.
 */
#include <linux/export.h>
#include <linux/irqflags.h>
#include <linux/kprobes.h>
#include <linux/perf_branch_hold.h>
#include <linux/perf_event.h>
#include <linux/preempt.h>
#include <linux/string.h>

#include <asm/branch_restart.h>

DEFINE_PER_CPU(struct perf_branch_hold, perf_branch_holds);
DEFINE_STATIC_KEY_ARRAY_FALSE(perf_branch_hook_keys, PERF_BRANCH_NR_HOOKS);

/* This is the second half of perf_branch_hold(). The recorder has stopped, so it may branch. */
void notrace perf_branch_hold_open(u32 token, unsigned long flags, enum perf_branch_hook hook,
				   const void *owner)
{
	bool outermost;

	/* A task switch would wipe the records, and leave the next task without a recorder. */
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		preempt_disable_notrace();
	outermost = this_cpu_inc_return(perf_branch_holds.depth) == 1;

	if (token && outermost && arch_branch_was_live(token)) {
		this_cpu_write(perf_branch_holds.hook, hook);
		this_cpu_write(perf_branch_holds.level, interrupt_context_level());
		this_cpu_write(perf_branch_holds.owner, owner);
		arch_branch_watch();
		this_cpu_write(perf_branch_holds.stopped, true);
	} else if (token) {
		/* The hit is nested, or the recorder was off. Its programs get plain snapshots. */
		arch_branch_restart(arch_branch_was_live(token));
	}

	raw_local_irq_restore(flags);
}
EXPORT_SYMBOL_GPL(perf_branch_hold_open);
NOKPROBE_SYMBOL(perf_branch_hold_open);

/* Call this before lowering the depth, or a hit in an NMI could take the records for its own. */
static __always_inline void restart_if_stopped(void)
{
	if (likely(this_cpu_read(perf_branch_holds.stopped))) {
		this_cpu_write(perf_branch_holds.stopped, false);
		arch_branch_restart(true);
	}
}

/*
 * After the stop at a function's entry, any branch that follows the restart lies in the middle
 * of the records that its exit reads. In the usual case there is only the return.
 */
void notrace perf_branch_release(void)
{
	unsigned long flags;

	raw_local_irq_save(flags);

	if (likely(this_cpu_read(perf_branch_holds.depth) == 1))
		restart_if_stopped();

	/* Hits end innermost first, so a depth of 0 means that a task switch ended this stop. */
	if (!IS_ENABLED(CONFIG_PREEMPT_RT) || this_cpu_read(perf_branch_holds.depth))
		this_cpu_dec(perf_branch_holds.depth);

	raw_local_irq_restore(flags);
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		preempt_enable_notrace();
}
EXPORT_SYMBOL_GPL(perf_branch_release);
NOKPROBE_SYMBOL(perf_branch_release);

#ifdef CONFIG_PREEMPT_RT
void notrace perf_branch_end_holds(void)
{
	restart_if_stopped();
	this_cpu_write(perf_branch_holds.depth, 0);
}
NOKPROBE_SYMBOL(perf_branch_end_holds);
#endif

/**
 * perf_branch_hold_is_mine - may the caller see the stopped records?
 * @hook: the kind of hook that the caller runs from
 * @owner: the owner that the caller's hit would have given to the stop, or NULL if
 *	every nested hit of this kind raises the depth
 *
 * The records belong to the hit that stopped the recorder. A hit that is nested in it
 * has another context level, another kind of hook, a greater depth or another owner.
 * A hooked return can outlive the programs that asked for its stop, and with them the
 * key that makes nested hits raise the depth. Nobody may read the records then.
 *
 * Return: true if the recorder is stopped for the hit that the caller is part of.
 */
bool perf_branch_hold_is_mine(enum perf_branch_hook hook, const void *owner)
{
	return this_cpu_read(perf_branch_holds.stopped) &&
	       this_cpu_read(perf_branch_holds.depth) == 1 &&
	       this_cpu_read(perf_branch_holds.hook) == hook &&
	       static_key_enabled(&perf_branch_hook_keys[hook]) &&
	       this_cpu_read(perf_branch_holds.level) == interrupt_context_level() &&
	       (!owner || this_cpu_read(perf_branch_holds.owner) == owner);
}

/* IRQs are on during an early stop, so perf may have wiped the records or changed the filter. */
bool perf_branch_hold_is_valid(void)
{
	return arch_branch_unchanged();
}

/* This is perf_branch_snapshot() for a caller that has passed perf_branch_hold_is_mine(). */
unsigned int perf_branch_hold_read(struct perf_branch_entry *entries, unsigned int cnt)
{
	unsigned int nr = 0;
	unsigned long flags;

	/* With PREEMPT_RT, a task switch may have ended the stop since that test. */
	local_irq_save(flags);
	if (cnt && arch_branch_unchanged() &&
	    (!IS_ENABLED(CONFIG_PREEMPT_RT) || this_cpu_read(perf_branch_holds.stopped)))
		nr = arch_branch_read(entries, cnt);
	local_irq_restore(flags);

	if (nr < cnt)
		memset(entries + nr, 0, (cnt - nr) * sizeof(*entries));

	return nr;
}
