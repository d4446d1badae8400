/* SPDX-License-Identifier: GPL-2.0 */
/* Cheap ways to read an LBR register, to store a record, and to tell its branch's type */
#ifndef _X86_EVENTS_LBR_PEEK_H
#define _X86_EVENTS_LBR_PEEK_H

#include <linux/perf_event.h>
#include <linux/uaccess.h>

#include <asm/msr.h>
#include <asm/sections.h>

/* These are positions in the word of bit-fields that ends struct perf_branch_entry. */
#define LBR_ENTRY_PREDICTED	BIT(1)
#define LBR_ENTRY_ABORT		BIT(3)
#define LBR_ENTRY_CYCLES_SHIFT	4
#define LBR_ENTRY_CYCLES	GENMASK(19, 4)
#define LBR_ENTRY_TYPE		GENMASK(23, 20)
#define LBR_ENTRY_SPEC_SHIFT	24

/* Setting the bit-fields one by one would take more instructions than the rest of a record. */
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

/* Snapshots read natively, as a paravirt call for each register would double their cost. */
static __always_inline u64 lbr_rdmsr(u32 msr, bool snapshot)
{
	u64 val;

	if (snapshot)
		return native_rdmsrq(msr);

	rdmsrq(msr, val);
	return val;
}

static __always_inline bool lbr_wants_any(int br_sel)
{
	return (br_sel & X86_BR_ANY) == X86_BR_ANY;
}

/*
 * May the driver read the instruction at a record's source?
 *
 * User space can put any address in a record by jumping to it, so reading there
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
 * Recognise the commonest branches by their first bytes, which is much cheaper than
 * the instruction decoder. X86_BR_NONE means that the caller must ask the decoder.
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
	/* The decoder does not know that FRED's ERETS and ERETU are branches. */
	if (IS_ENABLED(CONFIG_X86_FRED) && ((u32)text & ~1U) == 0xca010ff2)
		return X86_BR_IRET;
unreadable:
	return X86_BR_NONE;
}

#endif /* _X86_EVENTS_LBR_PEEK_H */
