/* SPDX-License-Identifier: GPL-2.0 */
/* Classify one LbrExtV2 record for a snapshot. */
#ifndef _X86_EVENTS_AMD_LBR_RECORD_H
#define _X86_EVENTS_AMD_LBR_RECORD_H

#include <asm/fred.h>

#include "../lbr_peek.h"

/*
 * This gives the bit-fields of a predicted branch for the top three bits of its target
 * register: valid, speculative and erroneous. It is 0 unless the branch was executed.
 */
static const u32 amd_lbr_entry_bits[8] = {
	[4] = LBR_ENTRY_PREDICTED | PERF_BR_NON_SPEC_CORRECT_PATH << LBR_ENTRY_SPEC_SHIFT,
	[6] = LBR_ENTRY_PREDICTED | PERF_BR_SPEC_CORRECT_PATH << LBR_ENTRY_SPEC_SHIFT,
};

static inline bool amd_lbr_in_entry_text(unsigned long ip)
{
	return ip >= (unsigned long)__entry_text_start && ip < (unsigned long)__entry_text_end;
}

/* FRED delivers every event to one of two addresses, which are not in the entry text. */
static inline bool amd_lbr_is_fred_entry(unsigned long ip)
{
#ifdef CONFIG_X86_FRED
	return ip == (unsigned long)asm_fred_entrypoint_user ||
	       ip == (unsigned long)asm_fred_entrypoint_kernel;
#else
	return false;
#endif
}

/*
 * A record's source may be an instruction that is no branch. Either the CPU fused it with
 * the jump after it, or it was interrupted. branch_type_fused() always assumes the first,
 * and so blames an interrupt on the next branch in the text.
 *
 * The target tells the two apart. An interrupt leads into the entry code, and the only
 * fused branches that lead there are the entry code's own conditional jumps.
 */
static inline bool amd_lbr_interrupted(u64 from, u64 to, int fused_type)
{
	if (amd_lbr_is_fred_entry(to))
		return true;

	return amd_lbr_in_entry_text(to) &&
	       !((fused_type & X86_BR_JCC) && amd_lbr_in_entry_text(from));
}

/*
 * The entries of amd_lbr_opcodes[] describe the first byte of an instruction. The low bits
 * are the length of an instruction that can be fused, without its REX prefix and its address.
 */
#define AMD_OP_LENGTH	0x07
#define AMD_OP_MODRM	0x10	/* a ModRM byte follows, which may announce an address */
#define AMD_OP_REX	0x20
#define AMD_OP_BRANCH	0x40

static const u8 amd_lbr_opcodes[256] = {
	/* ADD, OR, AND, SUB, XOR and CMP each have four forms with ModRM, and two with RAX. */
	[0x00 ... 0x03] = AMD_OP_MODRM | 2, [0x04] = 2, [0x05] = 5,
	[0x08 ... 0x0b] = AMD_OP_MODRM | 2, [0x0c] = 2, [0x0d] = 5,
	[0x20 ... 0x23] = AMD_OP_MODRM | 2, [0x24] = 2, [0x25] = 5,
	[0x28 ... 0x2b] = AMD_OP_MODRM | 2, [0x2c] = 2, [0x2d] = 5,
	[0x30 ... 0x33] = AMD_OP_MODRM | 2, [0x34] = 2, [0x35] = 5,
	[0x38 ... 0x3b] = AMD_OP_MODRM | 2, [0x3c] = 2, [0x3d] = 5,
	[0x80] = AMD_OP_MODRM | 3, [0x81] = AMD_OP_MODRM | 6, [0x83] = AMD_OP_MODRM | 3,
	[0x84 ... 0x85] = AMD_OP_MODRM | 2, [0xa8] = 2, [0xa9] = 5,	/* TEST */
	[0x40 ... 0x4f] = IS_ENABLED(CONFIG_X86_64) ? AMD_OP_REX : 0,
	[0x70 ... 0x7f] = AMD_OP_BRANCH, [0xc3] = AMD_OP_BRANCH,
	[0xe8 ... 0xe9] = AMD_OP_BRANCH, [0xeb] = AMD_OP_BRANCH,
};

/* Return the number of bytes that the address takes after the ModRM byte at the start of @text. */
static __always_inline unsigned int amd_lbr_address_length(u64 text)
{
	unsigned int mod = text >> 6 & 3, base = text & 7, sib = base == 4;

	if (mod == 3)
		return 0;
	if (sib)
		base = text >> 8 & 7;

	return sib + (mod == 1 ? 1 : mod == 2 || base == 5 ? 4 : 0);
}

/*
 * A 16-bit operation starts with a prefix, which also halves an immediate of four bytes. Return
 * the entry of such an instruction, with its prefixes in the length, and advance @text to its
 * opcode. Return 0 for any other instruction.
 */
static __always_inline unsigned int amd_lbr_16bit_opcode(u64 *text)
{
	unsigned int op, prefixes = 1;

	if ((u8)*text != 0x66)
		return 0;

	/* REX.W would override the prefix, so only a REX prefix without it may follow. */
	if (IS_ENABLED(CONFIG_X86_64) && (*text & 0xf800) == 0x4000)
		prefixes++;

	*text >>= 8 * prefixes;
	op = amd_lbr_opcodes[(u8)*text];
	if (!(op & AMD_OP_LENGTH))
		return 0;

	return op + prefixes - ((op & AMD_OP_LENGTH) > 4 ? 2 : 0);
}

/*
 * Return how far past @from the branch of a record lies, which is 0 unless it was fused. This
 * knows the commonest instructions. For the others it returns -1, and the caller must decode.
 */
static __always_inline int amd_lbr_peek_offset(unsigned long from, unsigned long to)
{
	unsigned int op, length = 0;
	u64 text;
	u16 jump;

	__get_kernel_nofault(&text, from, u64, unknown);
	op = amd_lbr_opcodes[(u8)text];
	if (op & AMD_OP_BRANCH)
		return 0;
	if ((text & 0xf0ff) == 0x800f)
		return 0;

	if (op & AMD_OP_REX) {
		text >>= 8;
		op = amd_lbr_opcodes[(u8)text];
		length = 1;
	}
	if (unlikely(!(op & AMD_OP_LENGTH))) {
		op = length ? 0 : amd_lbr_16bit_opcode(&text);
		if (!op)
			return -1;
	}

	length += op & AMD_OP_LENGTH;
	if (op & AMD_OP_MODRM)
		length += amd_lbr_address_length(text >> 8);

	__get_kernel_nofault(&jump, from + length, u16, unknown);
	if ((jump & 0xf0) != 0x70 && (jump & 0xf0ff) != 0x800f)
		return -1;

	if (likely(!amd_lbr_interrupted(from, to, X86_BR_JCC)))
		return length;
unknown:
	return -1;
}

/*
 * This is branch_type_fused() for snapshots. A snapshot of all branches also keeps the
 * records that have no type, because they show how the history moved to other code. The
 * result for those is only the privilege level of the target.
 */
static inline int amd_lbr_snapshot_type(u64 from, u64 to, int br_sel, int *offset)
{
	int to_plm = kernel_ip(to) ? X86_BR_KERNEL : X86_BR_USER;
	int type = lbr_may_peek(from, true) ? lbr_peek_type(from) : X86_BR_NONE;

	*offset = 0;
	if (type)
		return type | to_plm;

	type = branch_type_fused(from, to, 0, offset);
	if (*offset && amd_lbr_interrupted(from, to, type))
		type = branch_type(from, to, 0);
	else if (type)
		return type;

	*offset = 0;
	return lbr_wants_any(br_sel) ? type | to_plm : type;
}

#endif /* _X86_EVENTS_AMD_LBR_RECORD_H */
