// SPDX-License-Identifier: GPL-2.0
/*
 * Holding the LBR across a tracing hook. Towards the PMI and the rest of the
 * driver it is the hold of a plain snapshot, only longer and with IRQs on.
 */
#include <linux/kprobes.h>
#include <linux/perf_branch_hold.h>
#include <linux/static_call.h>
#include <linux/string.h>

#include <asm/lbr_hold.h>

#include "perf_event.h"

/* What BRANCH_STOP_ASM relies on */
static_assert(offsetof(struct lbr_hold, state) == 0);
static_assert(LBR_HOLD_FREE == 0 && LBR_HOLD_HELD == 1);
static_assert(offsetof(struct lbr_switch, enable) == 0);
static_assert(!((DEBUGCTLMSR_LBR | ARCH_LBR_CTL_LBREN) & BRANCH_STOPPED));

DEFINE_PER_CPU(u32, lbr_holdable_msr);
static DEFINE_PER_CPU(u64, last_filter);

/*
 * perf has enabled or disabled the LBR. A hook cannot hurt a user-only one. In
 * call-stack mode its calls undo themselves, and a stop and a restart at
 * different depths would corrupt the stack.
 */
void x86_lbr_update_holdable(struct cpu_hw_events *cpuc)
{
	bool enabled = this_cpu_read(lbr_hold.enabled);
	bool suits = (cpuc->br_sel & (X86_BR_KERNEL | X86_BR_CALL_STACK)) == X86_BR_KERNEL;

	this_cpu_write(lbr_holdable_msr, enabled && suits ? lbr_switch.msr : 0);

	/* Even with the same records, another filter would read them differently. */
	if (enabled && this_cpu_read(last_filter) != cpuc->branch_sample_type) {
		this_cpu_write(last_filter, cpuc->branch_sample_type);
		perf_branch_hold_invalidate();
	}
}

void notrace arch_branch_restart(bool was_live)
{
	lbr_hold_release(was_live);
}
NOKPROBE_SYMBOL(arch_branch_restart);

unsigned int arch_branch_read(struct perf_branch_entry *entries, unsigned int cnt)
{
	return static_call(lbr_read_into)(entries, cnt);
}

/*
 * Copy arch_branch_stop() to @buf and return its size.
 * It leaves the first two arguments of perf_branch_hold_open() in place.
 */
noinline int arch_branch_emit_stop(u8 *buf)
{
	u8 *start, *end;

	asm volatile(".pushsection .rodata\n"
		     "2:\n" BRANCH_STOP_ASM "3:\n"
		     ".popsection\n"
		     "	leaq	2b(%%rip), %0\n"
		     "	leaq	3b(%%rip), %1\n"
		     : "=r" (start), "=r" (end));

	memcpy(buf, start, end - start);
	return end - start;
}
