// SPDX-License-Identifier: GPL-2.0
/*
 * Branch snapshots from the Intel LBR: stop it, read it into the caller's
 * buffer, start it again. asm/lbr_hold.h has the protocol against the PMI.
 */
#include <linux/irqflags.h>
#include <linux/perf_branch_snapshot.h>
#include <linux/string.h>

#include <asm/lbr_hold.h>
#include <asm/msr.h>

#include "../perf_event.h"

DEFINE_PER_CPU(struct lbr_hold, lbr_hold);

/* From perfmon v4 on, a PMI freezes the LBR through GLOBAL_STATUS instead. */
static __always_inline bool pmi_clears_enable_bit(void)
{
	return x86_pmu.version < 4;
}

/* Is the enable bit clear only because this is the PMI handler? */
static __always_inline bool lbr_in_freezing_pmi(void)
{
	return pmi_clears_enable_bit() && !this_cpu_read(cpu_hw_events.enabled);
}

/* Would the LBR give the current PMI records that do not lead to its sample? */
bool lbr_hold_voids_sample(void)
{
	const u64 thawed = DEBUGCTLMSR_LBR | DEBUGCTLMSR_FREEZE_LBRS_ON_PMI;

	if (this_cpu_read(lbr_hold.state) != LBR_HOLD_FREE)
		return true;

	/*
	 * A PMI freezes the LBR some time before it is delivered. A restart in
	 * between undoes the freeze, and the handler would read a moving ring.
	 */
	return pmi_clears_enable_bit() && this_cpu_read(lbr_hold.restarted) &&
	       (native_rdmsrq(MSR_IA32_DEBUGCTLMSR) & thawed) == thawed;
}

/*
 * Up to the write that clears @enable, every taken branch costs the caller a
 * record. Hence the native and raw accessors, and tests that do not jump.
 *
 * The stop and the restart are in one stack frame, so that an LBR in
 * call-stack mode sees neither half of the calls in between.
 */
static __always_inline int
lbr_snapshot(struct perf_branch_entry *entries, unsigned int cnt, u32 msr, u64 enable)
{
	unsigned int nr = 0;
	unsigned long flags;
	u64 ctl;

	raw_local_irq_save(flags);

	if (unlikely(!cnt || !this_cpu_read(lbr_hold.enabled) ||
		     this_cpu_read(lbr_hold.state) != LBR_HOLD_FREE))
		goto out;

	this_cpu_write(lbr_hold.state, LBR_HOLD_HELD);

	ctl = native_rdmsrq(msr);
	native_wrmsrq(msr, ctl & ~enable);

	/*
	 * If a PMI had already stopped the LBR, the records lead up to that PMI,
	 * as they do where it freezes the LBR without clearing the bit. If a #DB
	 * or a VM exit stopped it, they may be of any age.
	 */
	if (likely(ctl & enable) || this_cpu_read(lbr_hold.deferred) ||
	    lbr_in_freezing_pmi()) {
		/* The instruction decoder enters RCU, so lockdep must know. */
		if (!raw_irqs_disabled_flags(flags))
			trace_hardirqs_off();

		nr = intel_pmu_lbr_read_into(entries, cnt);

		if (!raw_irqs_disabled_flags(flags))
			trace_hardirqs_on();
	}

	lbr_hold_release(msr, enable, ctl & enable);
out:
	raw_local_irq_restore(flags);

	if (nr < cnt)
		memset(entries + nr, 0, (cnt - nr) * sizeof(*entries));

	return nr;
}

static notrace int intel_lbr_snapshot(struct perf_branch_entry *entries, unsigned int cnt)
{
	return lbr_snapshot(entries, cnt, MSR_IA32_DEBUGCTLMSR, DEBUGCTLMSR_LBR);
}

static notrace int intel_arch_lbr_snapshot(struct perf_branch_entry *entries, unsigned int cnt)
{
	return lbr_snapshot(entries, cnt, MSR_ARCH_LBR_CTL, ARCH_LBR_CTL_LBREN);
}

static bool lbr_enable_bit_set(void)
{
	if (cpu_feature_enabled(X86_FEATURE_ARCH_LBR))
		return native_rdmsrq(MSR_ARCH_LBR_CTL) & ARCH_LBR_CTL_LBREN;

	return native_rdmsrq(MSR_IA32_DEBUGCTLMSR) & DEBUGCTLMSR_LBR;
}

static enum perf_branch_reason lbr_reason(struct cpu_hw_events *cpuc)
{
	if (!cpuc->lbr_users)
		return PERF_BRANCH_UNARMED;
	if (cpuc->intel_ctrl_guest_mask & BIT_ULL(INTEL_PMC_IDX_FIXED_VLBR))
		return PERF_BRANCH_GUEST;
	if (this_cpu_read(lbr_hold.state) != LBR_HOLD_FREE)
		return PERF_BRANCH_NESTED;
	if (this_cpu_read(lbr_hold.enabled) && (lbr_enable_bit_set() || lbr_in_freezing_pmi()))
		return PERF_BRANCH_OK;

	return PERF_BRANCH_PAUSED;
}

static void intel_lbr_status(struct perf_branch_status *status)
{
	struct cpu_hw_events *cpuc = this_cpu_ptr(&cpu_hw_events);

	status->reason = lbr_reason(cpuc);
	status->depth = x86_pmu.lbr_nr;
	if (cpuc->lbr_users)
		status->filter = cpuc->branch_sample_type;
}

void __init intel_pmu_lbr_snapshot_init(void)
{
	/* Xen PV reaches its PMU only through the paravirt accessors. */
	if (cpu_feature_enabled(X86_FEATURE_XENPV))
		return;

	if (boot_cpu_has(X86_FEATURE_ARCH_LBR))
		perf_branch_snapshot_register(intel_arch_lbr_snapshot, intel_lbr_status);
	else
		perf_branch_snapshot_register(intel_lbr_snapshot, intel_lbr_status);
}
