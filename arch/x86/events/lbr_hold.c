// SPDX-License-Identifier: GPL-2.0
/*
 * The LBR's part of the early stop. It closes the gate of asm/lbr_gate.h as a plain
 * snapshot does, but for longer and with IRQs on.
 */
#include <linux/export.h>
#include <linux/static_call.h>
#include <linux/string.h>

#include <asm/branch_hold.h>
#include <asm/lbr_gate.h>

#include "perf_event.h"

/* BRANCH_STOP_ASM relies on these facts. */
static_assert(offsetof(struct lbr_gate, state) == 0);
static_assert(LBR_GATE_OPEN == 0 && LBR_GATE_CLOSED == 1);
static_assert(offsetof(struct lbr_switch, enable) == 0);
static_assert(!((DEBUGCTLMSR_LBR | ARCH_LBR_CTL_LBREN) & BRANCH_STOPPED));

DEFINE_PER_CPU(u32, lbr_holdable_msr);
DEFINE_PER_CPU(bool, lbr_held_unchanged);
static DEFINE_PER_CPU(u64, last_filter);

/* BRANCH_STOP_ASM uses these and lbr_switch, and the tracepoints of modules have copies of it. */
EXPORT_PER_CPU_SYMBOL_GPL(lbr_holdable_msr);
EXPORT_PER_CPU_SYMBOL_GPL(lbr_gate);

/*
 * The driver calls this when it has enabled or disabled the LBR.
 *
 * A user-only filter needs no early stop, as a hook's branches are in the kernel. Nor does
 * call-stack mode, where each return removes the record of its call. There, a stop and a
 * restart at different call depths would also corrupt the stack.
 */
void x86_lbr_update_holdable(struct cpu_hw_events *cpuc)
{
	bool enabled = this_cpu_read(lbr_gate.enabled);
	bool suits = (cpuc->br_sel & (X86_BR_KERNEL | X86_BR_CALL_STACK)) == X86_BR_KERNEL;

	this_cpu_write(lbr_holdable_msr, enabled && suits ? lbr_switch.msr : 0);

	/* A new software filter changes what a snapshot returns, even if the ring is not wiped. */
	if (enabled && this_cpu_read(last_filter) != cpuc->branch_sample_type) {
		this_cpu_write(last_filter, cpuc->branch_sample_type);
		x86_lbr_invalidate_hold();
	}
}

unsigned int arch_branch_read(struct perf_branch_entry *entries, unsigned int cnt)
{
	return static_call(lbr_read_into)(entries, cnt);
}

/*
 * Copy the code of arch_branch_stop() to @buf, and return its size. That code leaves its
 * results in the registers for the first two arguments of perf_branch_hold_open().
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
