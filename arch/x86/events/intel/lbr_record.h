/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Fetch and classify one LBR record, for the readers in lbr.c.
 *
 * A snapshot runs this code for each record with IRQs off. So it is all inline,
 * and the argument @snapshot, which is false for samples, is always a constant.
 */
#ifndef _X86_EVENTS_INTEL_LBR_RECORD_H
#define _X86_EVENTS_INTEL_LBR_RECORD_H

#include "../lbr_peek.h"

#define LBR_INFO_TABLE_SHIFT	56
#define LBR_INFO_TABLE_SIZE	256

/* The hardware gave no branch type. This is outside the range of LBR_INFO's type field. */
#define LBR_NO_HW_TYPE		16

/* The architectural LBR stores this for a source in a privilege level that it does not record. */
#define LBR_FROM_HIDDEN		(~0ULL)

/*
 * @table is indexed by the top byte of LBR_INFO, which determines all bit-fields but the
 * cycle count. In each of its entries, the cycle field is a mask for that count: all ones
 * if the count is valid, and otherwise zero.
 */
static __always_inline u32 lbr_decode_info(const u32 *table, u64 info)
{
	return table[info >> LBR_INFO_TABLE_SHIFT] &
	       ((u32)info << LBR_ENTRY_CYCLES_SHIFT | ~(u32)LBR_ENTRY_CYCLES);
}

/*
 * The hardware filters exactly by the privilege level of a branch's target. A snapshot of
 * all kernel branches needs no more. A user-only one must also hide kernel sources.
 */
static __always_inline bool lbr_hw_filter_suffices(int br_sel)
{
	const int wanted = X86_BR_ANY | X86_BR_KERNEL;

	return (br_sel & (wanted | X86_BR_ANYTX)) == wanted && x86_pmu.lbr_sel_map;
}

/* Must software look at each record, to drop it or to add its type? */
static __always_inline bool lbr_needs_filter(int br_sel, bool snapshot)
{
	if (br_sel & X86_BR_TYPE_SAVE)
		return true;
	if (snapshot && lbr_hw_filter_suffices(br_sel))
		return false;

	return (br_sel & X86_BR_ALL) != X86_BR_ALL;
}

/*
 * This stands in for branch_type(), and avoids the instruction decoder where the
 * filter's verdict is clear without it.
 *
 * An interrupt in the kernel, or a branch in text that is gone, has no type,
 * and samples drop it. A snapshot of all branches keeps it, because it shows how
 * the history moved to other code. The result is then only the privilege level of its target.
 */
static __always_inline int
lbr_branch_type(u64 from, u64 to, bool abort, int br_sel, bool snapshot)
{
	int to_plm = kernel_ip(to) ? X86_BR_KERNEL : X86_BR_USER;
	bool keep_all = snapshot && lbr_wants_any(br_sel);
	int type;

	if (likely(to && !abort)) {
		if (lbr_may_peek(from, snapshot)) {
			type = lbr_peek_type(from);
			if (type)
				return type | to_plm;
		}

		if (from == LBR_FROM_HIDDEN)
			return X86_BR_NONE;

		/* A branch into the kernel is of one of these types, and the filter wants none. */
		if (!kernel_ip(from) && kernel_ip(to) &&
		    !(br_sel & (X86_BR_SYSCALL | X86_BR_INT | X86_BR_IRQ)))
			return X86_BR_NONE;

		if (keep_all && !(br_sel & X86_BR_TYPE_SAVE))
			return to_plm;
	}

	type = branch_type(from, to, abort);

	return keep_all ? type | to_plm : type;
}

#endif /* _X86_EVENTS_INTEL_LBR_RECORD_H */
