/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Fetch and classify one LBR record, for the readers in lbr.c.
 *
 * A snapshot pays for this once per record with IRQs off, so it is all inline
 * and @snapshot is always a constant.
 */
#ifndef _X86_EVENTS_INTEL_LBR_RECORD_H
#define _X86_EVENTS_INTEL_LBR_RECORD_H

#include <linux/uaccess.h>

#include <asm/msr.h>
#include <asm/sections.h>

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

/* A paravirt call per register would double the cost of a snapshot. */
static __always_inline u64 lbr_rdmsr(u32 msr, bool snapshot)
{
	u64 val;

	if (snapshot)
		return native_rdmsrq(msr);

	rdmsrq(msr, val);
	return val;
}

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

static __always_inline bool lbr_wants_any(int br_sel)
{
	return (br_sel & X86_BR_ANY) == X86_BR_ANY;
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
 * User space can put any address in FROM by jumping to it, so reading there
 * must be free of side effects. kernel_text_address() proves that, but walks
 * several trees for module and JITed code. For a snapshot it is enough that
 * the 64-bit module area maps nothing but RAM. Samples keep the strict test,
 * which also drops sources in code that has been freed.
 */
static __always_inline bool lbr_may_peek(u64 from, bool snapshot)
{
	if (__is_kernel_text(from))
		return true;

	return snapshot && IS_ENABLED(CONFIG_X86_64) &&
	       from >= MODULES_VADDR && from < MODULES_END;
}

/*
 * What the instruction decoder would say about the commonest branches, from
 * their first bytes. X86_BR_NONE means "ask the decoder".
 */
static __always_inline int lbr_peek_type(unsigned long from)
{
	u64 text;

	__get_kernel_nofault(&text, from, u64, unreadable);

	if ((u8)text == 0xc3)
		return X86_BR_RET;
	if ((u8)text == 0xe8)
		return (u32)(text >> 8) ? X86_BR_CALL : X86_BR_ZERO_CALL;
	if ((text & 0xf0) == 0x70 || (text & 0xf0ff) == 0x800f)
		return X86_BR_JCC;
	if ((u8)text == 0xe9 || (u8)text == 0xeb)
		return X86_BR_JMP;
	if (IS_ENABLED(CONFIG_X86_64) && (u16)text == 0xcf48)
		return X86_BR_IRET;
unreadable:
	return X86_BR_NONE;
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
