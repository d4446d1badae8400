/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Fetch and classify one LBR record, for the readers in lbr.c.
 *
 * A snapshot pays for this once per record with IRQs off, so it is all inline
 * and @snapshot is always a constant.
 */
#ifndef _X86_EVENTS_INTEL_LBR_RECORD_H
#define _X86_EVENTS_INTEL_LBR_RECORD_H

#include "../lbr_peek.h"

#define LBR_INFO_TABLE_SHIFT	56
#define LBR_INFO_TABLE_SIZE	256

/* In the word of bit-fields that ends struct perf_branch_entry */
#define LBR_ENTRY_CYCLES_SHIFT	4
#define LBR_ENTRY_CYCLES	GENMASK(19, 4)
#define LBR_ENTRY_TYPE		GENMASK(23, 20)

/* Outside the range of LBR_INFO's type field */
#define LBR_NO_HW_TYPE		16

/* Architectural LBR's source address if that ring is not being recorded */
#define LBR_FROM_HIDDEN		(~0ULL)

/* Set one by one, the bit-fields take more instructions than all the rest. */
static __always_inline u64 *lbr_entry_bits(struct perf_branch_entry *br)
{
	BUILD_BUG_ON(sizeof(*br) != 3 * sizeof(u64));

	return (u64 *)br + 2;
}

static __always_inline void
lbr_store_entry(struct perf_branch_entry *br, u64 from, u64 to, u64 bits)
{
	br->from = from;
	br->to = to;
	*lbr_entry_bits(br) = bits;
}

/*
 * All bit-fields but the cycle count follow from the top byte of LBR_INFO.
 * @table has them, with all ones for a count that is valid.
 */
static __always_inline u32 lbr_decode_info(const u32 *table, u64 info)
{
	return table[info >> LBR_INFO_TABLE_SHIFT] &
	       ((u32)info << LBR_ENTRY_CYCLES_SHIFT | ~(u32)LBR_ENTRY_CYCLES);
}

/*
 * Hardware selects the ring of the target exactly. That is all that a snapshot
 * of every kernel branch needs. A user-only one must also hide kernel sources.
 */
static __always_inline bool lbr_hw_filter_suffices(int br_sel)
{
	const int wanted = X86_BR_ANY | X86_BR_KERNEL;

	return (br_sel & (wanted | X86_BR_ANYTX)) == wanted && x86_pmu.lbr_sel_map;
}

/* Can software have anything to drop from, or add to, what was recorded? */
static __always_inline bool lbr_needs_filter(int br_sel, bool snapshot)
{
	if (br_sel & X86_BR_TYPE_SAVE)
		return true;
	if (snapshot && lbr_hw_filter_suffices(br_sel))
		return false;

	return (br_sel & X86_BR_ALL) != X86_BR_ALL;
}

/*
 * branch_type(), but avoiding the decoder where the filter's verdict is clear
 * without it.
 *
 * An interrupt in the kernel, or a branch in text that is gone, has no type,
 * and samples drop it. A snapshot of all branches keeps it, as a bare ring,
 * because it explains a jump in the history.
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

		/* These are the only ways into the kernel. */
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
