/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The gate decides who may set the LBR's enable bit: perf, or a snapshot.
 *
 * A snapshot stops the LBR but not the counters, so a counter's overflow
 * interrupt (PMI) can arrive at any of its instructions. The PMI's handler
 * would then start the LBR again while the snapshot is reading it. The snapshot
 * therefore closes the gate, and the handler leaves the bit alone.
 *
 *   snapshot                gate       a PMI here
 *   --------                ----       ----------
 *                           OPEN       samples the LBR and restarts it
 *   clear the enable bit    CLOSED     takes an empty stack and leaves the
 *   read the records        CLOSED       restart to the snapshot
 *   set the enable bit      OPENING    takes an empty stack and restarts
 *                           OPEN
 *
 * Setting the bit needs a state of its own. Under CLOSED, a PMI just after the
 * write would leave the LBR off; under OPEN, one just before it would sample
 * records that do not lead to the sampled address.
 *
 * All of the state is per CPU and only NMIs and probes nest, so program order is
 * all the ordering that is needed.
 */
#ifndef _ASM_X86_LBR_GATE_H
#define _ASM_X86_LBR_GATE_H

#include <linux/percpu.h>
#include <linux/static_call_types.h>

#include <asm/msr.h>

struct perf_branch_entry;

/**
 * struct lbr_switch - how this machine's LBR is started and stopped
 * @enable: the mask of the enable bit
 * @msr: the register that has the bit, or 0 if the machine takes no snapshots
 * @cleared_by_pmi: the CPU freezes the LBR at a PMI by clearing the bit. Later
 *	CPUs set a status bit instead.
 * @has_filter: the hardware can leave out the branches of a privilege level
 * @lent: a hypervisor lends the LBR to this kernel, and may take the records
 *	and the filter away whenever the bit is clear
 */
struct lbr_switch {
	u32	enable;
	u32	msr;
	bool	cleared_by_pmi;
	bool	has_filter;
	bool	lent;
};

extern struct lbr_switch lbr_switch;

/* Store up to @max records of the stopped LBR, and return their number. @max is not zero. */
typedef unsigned int (lbr_reader_t)(struct perf_branch_entry *entries, unsigned int max);
DECLARE_STATIC_CALL(lbr_read_into, lbr_reader_t);

void x86_lbr_snapshot_init(struct lbr_switch sw, lbr_reader_t *reader);

enum lbr_gate_state {
	LBR_GATE_OPEN,
	LBR_GATE_CLOSED,
	LBR_GATE_OPENING,
};

/**
 * struct lbr_gate - one CPU's state of the LBR enable bit
 * @state: an enum lbr_gate_state. Only the code that closed the gate changes it.
 * @enabled: perf wants the LBR to record for the host
 * @deferred: perf tried to set the bit while the gate was closed
 * @restarted: the bit was last set by an opening of the gate, and not by perf
 * @for_guest: the gate is closed because this CPU is running a KVM guest
 * @select: the filter that perf has written to MSR_LBR_SELECT
 */
struct lbr_gate {
	u8	state;
	bool	enabled;
	bool	deferred;
	bool	restarted;
	bool	for_guest;
	u16	select;
};

DECLARE_PER_CPU(struct lbr_gate, lbr_gate);

/* The driver is about to start the LBR. Returns false if it must leave the enable bit alone. */
static inline bool lbr_gate_note_enable(void)
{
	this_cpu_write(lbr_gate.enabled, true);
	this_cpu_write(lbr_gate.restarted, false);

	if (this_cpu_read(lbr_gate.state) != LBR_GATE_CLOSED)
		return true;

	this_cpu_write(lbr_gate.deferred, true);
	return false;
}

static inline void lbr_gate_note_disable(void)
{
	this_cpu_write(lbr_gate.enabled, false);
}

/*
 * A hypervisor can clear the filter of a lent LBR at any time until the bit is set.
 * So the filter is written before the bit, for the usual case, and again after it,
 * in case the vCPU was scheduled out between the two.
 */
static __always_inline void lbr_set_enable_bit(void)
{
	u32 msr = lbr_switch.msr;
	/* The register's other bits may have changed: a PMI can stop BTS, for example. */
	u64 ctl = native_rdmsrq(msr) | lbr_switch.enable;

	if (likely(!lbr_switch.lent)) {
		native_wrmsrq(msr, ctl);
	} else {
		u16 select = this_cpu_read(lbr_gate.select);

		native_wrmsrq(MSR_LBR_SELECT, select);
		native_wrmsrq(msr, ctl);
		native_wrmsrq(MSR_LBR_SELECT, select);
	}
}

/*
 * Open the gate, with IRQs off. This sets the enable bit if it @was_set when the gate
 * closed, or if perf has tried to set it since, unless perf now wants it clear.
 */
static __always_inline void lbr_gate_open(bool was_set)
{
	this_cpu_write(lbr_gate.state, LBR_GATE_OPENING);

	if (likely((was_set || this_cpu_read(lbr_gate.deferred)) &&
		   this_cpu_read(lbr_gate.enabled))) {
		lbr_set_enable_bit();
		this_cpu_write(lbr_gate.restarted, true);
	}

	this_cpu_write(lbr_gate.deferred, false);
	this_cpu_write(lbr_gate.state, LBR_GATE_OPEN);
}

bool lbr_gate_voids_sample(void);

#endif /* _ASM_X86_LBR_GATE_H */
