// SPDX-License-Identifier: GPL-2.0
/*
 * A snapshot stops the LBR, lets the vendor's driver read the records into the caller's
 * buffer, and starts the LBR again. asm/lbr_gate.h explains how it keeps a PMI from
 * interfering.
 */
#include <linux/irqflags.h>
#include <linux/perf_branch_snapshot.h>
#include <linux/static_call.h>
#include <linux/string.h>

#include <asm/lbr_gate.h>
#include <asm/msr.h>

#include "perf_event.h"

DEFINE_PER_CPU(struct lbr_gate, lbr_gate);
struct lbr_switch lbr_switch __ro_after_init;
EXPORT_SYMBOL_GPL(lbr_switch);
DEFINE_STATIC_CALL_NULL(lbr_read_into, lbr_reader_t);

/* Is the caller in the PMI handler, on a CPU whose PMI clears the enable bit? */
static __always_inline bool lbr_in_freezing_pmi(void)
{
	return lbr_switch.cleared_by_pmi && !this_cpu_read(cpu_hw_events.enabled);
}

/*
 * A snapshot runs in the kernel. If the hardware records only user branches, as it does for
 * "perf record --call-graph lbr", stopping it meanwhile makes it miss nothing.
 */
static bool lbr_ignores_kernel(void)
{
	return lbr_switch.has_filter && !lbr_switch.lent && !this_cpu_read(lbr_gate.for_guest) &&
	       !(this_cpu_read(cpu_hw_events.br_sel) & X86_BR_KERNEL);
}

/* The PMI handler asks this. If it is true, the records do not lead to the sampled address. */
bool lbr_gate_voids_sample(void)
{
	const u64 thawed = DEBUGCTLMSR_LBR | DEBUGCTLMSR_FREEZE_LBRS_ON_PMI;

	if (this_cpu_read(lbr_gate.state) != LBR_GATE_OPEN)
		return !lbr_ignores_kernel();

	/*
	 * An overflow freezes the LBR some time before its PMI is delivered. A snapshot
	 * that sets the enable bit in between undoes the freeze, and the handler would
	 * read a ring that is still moving.
	 */
	return lbr_switch.cleared_by_pmi && this_cpu_read(lbr_gate.restarted) &&
	       (native_rdmsrq(MSR_IA32_DEBUGCTLMSR) & thawed) == thawed;
}

/*
 * Something other than perf has cleared the enable bit. The records may be of any age,
 * so they are wiped before new ones follow them. Returns true if the caller should set
 * the bit again.
 */
static noinline notrace bool lbr_recover(void)
{
	const u64 no_pmi = GLOBAL_STATUS_COND_CHG | GLOBAL_STATUS_ASIF | GLOBAL_STATUS_LBRS_FROZEN;

	/* If an overflow has cleared the bit, its PMI is on the way and needs the records. */
	if (lbr_switch.cleared_by_pmi && (native_rdmsrq(MSR_CORE_PERF_GLOBAL_STATUS) & ~no_pmi))
		return false;

	x86_pmu.lbr_reset();
	return true;
}

/*
 * Until the write that clears the bit, every taken branch overwrites one of the
 * caller's records. So that part uses native and raw accessors, which make no
 * calls, and its tests take no branch in the usual case.
 *
 * The stop and the restart are in one stack frame, so that an LBR in
 * call-stack mode sees neither the calls in between nor their returns.
 */
static notrace int x86_lbr_snapshot(struct perf_branch_entry *entries, unsigned int cnt)
{
	u32 msr = lbr_switch.msr;
	u64 enable = lbr_switch.enable;
	unsigned int nr = 0;
	unsigned long flags;
	u64 ctl;

	raw_local_irq_save(flags);

	if (unlikely(!cnt || !this_cpu_read(lbr_gate.enabled) ||
		     this_cpu_read(lbr_gate.state) != LBR_GATE_OPEN))
		goto out;

	this_cpu_write(lbr_gate.state, LBR_GATE_CLOSED);

	ctl = native_rdmsrq(msr);
	native_wrmsrq(msr, ctl & ~enable);

	/*
	 * The records are also good if a PMI had cleared the bit. They then lead up to
	 * that PMI, as they do on CPUs that freeze the LBR with a status bit.
	 */
	if (likely(ctl & enable) || this_cpu_read(lbr_gate.deferred) ||
	    lbr_in_freezing_pmi()) {
		/* The instruction decoder uses RCU, so lockdep must know that IRQs are off. */
		if (!raw_irqs_disabled_flags(flags))
			trace_hardirqs_off();

		nr = static_call(lbr_read_into)(entries, cnt);

		if (!raw_irqs_disabled_flags(flags))
			trace_hardirqs_on();
	} else if (lbr_recover()) {
		ctl |= enable;
	}

	lbr_gate_open(ctl & enable);
out:
	raw_local_irq_restore(flags);

	if (nr < cnt)
		memset(entries + nr, 0, (cnt - nr) * sizeof(*entries));

	return nr;
}

static bool lbr_enable_bit_set(void)
{
	return native_rdmsrq(lbr_switch.msr) & lbr_switch.enable;
}

static enum perf_branch_reason lbr_reason(struct cpu_hw_events *cpuc)
{
	if (!cpuc->lbr_users)
		return PERF_BRANCH_UNARMED;
	if ((cpuc->intel_ctrl_guest_mask & BIT_ULL(INTEL_PMC_IDX_FIXED_VLBR)) ||
	    this_cpu_read(lbr_gate.for_guest))
		return PERF_BRANCH_GUEST;
	if (this_cpu_read(lbr_gate.state) != LBR_GATE_OPEN)
		return PERF_BRANCH_NESTED;
	if (this_cpu_read(lbr_gate.enabled) && (lbr_enable_bit_set() || lbr_in_freezing_pmi()))
		return PERF_BRANCH_OK;

	return PERF_BRANCH_PAUSED;
}

static void x86_lbr_status(struct perf_branch_status *status)
{
	struct cpu_hw_events *cpuc = this_cpu_ptr(&cpu_hw_events);

	status->reason = lbr_reason(cpuc);
	status->depth = x86_pmu.lbr_nr;
	if (cpuc->lbr_users)
		status->filter = cpuc->branch_sample_type;
}

void __init x86_lbr_snapshot_init(struct lbr_switch sw, lbr_reader_t *reader)
{
	/* Xen PV reaches its PMU only through the paravirt accessors. */
	if (cpu_feature_enabled(X86_FEATURE_XENPV))
		return;

	lbr_switch = sw;
	static_call_update(lbr_read_into, reader);
	perf_branch_snapshot_register(x86_lbr_snapshot, x86_lbr_status);
}
