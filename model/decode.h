/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MODEL_DECODE_H
#define MODEL_DECODE_H

#include <stddef.h>

#include "branch.h"

#define MAX_INSN_SIZE	15

/*
 * The instructions that the model intercepts, either to supply their result or to
 * apply their effect to the PMU.
 */
enum system_insn {
	INSN_OTHER,
	INSN_CPUID,
	INSN_RDMSR,
	INSN_WRMSR,
	INSN_RDPMC,
	INSN_HLT,
	INSN_XSAVE,
	INSN_XRSTOR,
	INSN_XSAVES,
	INSN_XRSTORS,
};

static inline bool is_missing_in_qemu(enum system_insn insn)
{
	return insn == INSN_RDPMC || insn == INSN_XSAVES || insn == INSN_XRSTORS;
}

/* A memory operand that is a register plus a constant. Registers have x86's own numbers. */
#define OPERAND_RIP	16

struct operand {
	int32_t offset;
	uint8_t base;
	uint8_t modrm_at;	/* the position of the byte that names the register */
	uint8_t insn_size;
};

/* For these two functions, @code must be one whole instruction of @size bytes. */
enum branch_kind decode_branch(const uint8_t *code, size_t size);
bool decode_is_compare(const uint8_t *code, size_t size);

/*
 * These read at most @size bytes. QEMU does not know XSAVES, so it cannot say where
 * that instruction ends.
 */
enum system_insn decode_system_insn(const uint8_t *code, size_t size);
/* Decode the operand of an XSAVE or XRSTOR of any kind. Returns false for a complex one. */
bool decode_xsave_operand(const uint8_t *code, size_t size, struct operand *operand);

#endif
