// SPDX-License-Identifier: GPL-2.0
/* Recognise the few x86 instructions that matter to a PMU. */
#include <string.h>

#include "decode.h"

#define ESCAPE	0x0f
#define HLT	0xf4

#define SIB_WITHOUT_INDEX	0x24

static bool is_prefix(uint8_t byte)
{
	switch (byte) {
	case 0x26: case 0x2e: case 0x36: case 0x3e:	/* segments, branch hints, notrack */
	case 0x64 ... 0x67:				/* fs, gs, operand size, address size */
	case 0xf0: case 0xf2: case 0xf3:		/* lock, bnd, rep */
	case 0x40 ... 0x4f:				/* REX */
		return true;
	default:
		return false;
	}
}

/*
 * Store the first three bytes that follow the prefixes in @op, and return the number of
 * prefixes. Bytes past the end of the instruction are 0.
 */
static size_t read_opcode(const uint8_t *code, size_t size, uint8_t op[3])
{
	size_t i = 0;

	while (i + 1 < size && is_prefix(code[i]))
		i++;

	op[0] = code[i];
	op[1] = i + 1 < size ? code[i + 1] : 0;
	op[2] = i + 2 < size ? code[i + 2] : 0;
	return i;
}

static enum branch_kind escaped_branch(uint8_t opcode)
{
	switch (opcode) {
	case 0x80 ... 0x8f:
		return BRANCH_JCC;
	case 0x05: case 0x07:		/* syscall, sysret */
	case 0x34: case 0x35:		/* sysenter, sysexit */
		return BRANCH_FAR;
	default:
		return BRANCH_NONE;
	}
}

static enum branch_kind indirect_branch(uint8_t modrm)
{
	switch (modrm >> 3 & 7) {
	case 2:
		return BRANCH_IND_CALL;
	case 4:
		return BRANCH_IND_JMP;
	case 3: case 5:
		return BRANCH_FAR;
	default:
		return BRANCH_NONE;
	}
}

/* INT is left out on purpose, because QEMU reports it to the model as an interrupt. */
enum branch_kind decode_branch(const uint8_t *code, size_t size)
{
	uint8_t op[3];

	read_opcode(code, size, op);

	switch (op[0]) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:		/* loop, jrcxz */
		return BRANCH_JCC;
	case 0xe9: case 0xeb:
		return BRANCH_REL_JMP;
	case 0xe8:
		return BRANCH_REL_CALL;
	case 0xc2: case 0xc3:
		return BRANCH_RET;
	case 0x9a: case 0xea:		/* far call and jmp */
	case 0xca: case 0xcb: case 0xcf: /* far ret, iret */
		return BRANCH_FAR;
	case 0xff:
		return indirect_branch(op[1]);
	case ESCAPE:
		return escaped_branch(op[1]);
	default:
		return BRANCH_NONE;
	}
}

/* Recognise CMP and TEST, which AMD fuses with a conditional jump that follows them. */
bool decode_is_compare(const uint8_t *code, size_t size)
{
	uint8_t op[3];

	read_opcode(code, size, op);

	switch (op[0]) {
	case 0x38 ... 0x3d:
	case 0x84: case 0x85: case 0xa8: case 0xa9:
		return true;
	case 0x80: case 0x81: case 0x83:
		return (op[1] >> 3 & 7) == 7;
	default:
		return false;
	}
}

/* The middle bits of the byte after the opcode choose among instructions that access memory. */
static bool is_memory_operation(uint8_t modrm, unsigned int operation)
{
	return modrm >> 6 != 3 && (modrm >> 3 & 7) == operation;
}

enum system_insn decode_system_insn(const uint8_t *code, size_t size)
{
	uint8_t op[3];

	read_opcode(code, size, op);
	if (op[0] != ESCAPE)
		return op[0] == HLT ? INSN_HLT : INSN_OTHER;

	switch (op[1]) {
	case 0x30:
		return INSN_WRMSR;
	case 0x32:
		return INSN_RDMSR;
	case 0x33:
		return INSN_RDPMC;
	case 0xa2:
		return INSN_CPUID;
	case 0xae:
		return is_memory_operation(op[2], 4) ? INSN_XSAVE :
		       is_memory_operation(op[2], 5) ? INSN_XRSTOR : INSN_OTHER;
	case 0xc7:
		return is_memory_operation(op[2], 5) ? INSN_XSAVES :
		       is_memory_operation(op[2], 3) ? INSN_XRSTORS : INSN_OTHER;
	default:
		return INSN_OTHER;
	}
}

bool decode_xsave_operand(const uint8_t *code, size_t size, struct operand *operand)
{
	uint8_t op[3];
	size_t prefixes = read_opcode(code, size, op), end = prefixes + sizeof(op);
	bool high_register = prefixes && (code[prefixes - 1] & 0xf1) == 0x41;
	unsigned int mode = op[2] >> 6, base = op[2] & 7;
	bool from_rip = base == 5 && !mode;
	size_t offset_size = mode == 2 || from_rip ? 4 : mode;

	/* This encoding has one more byte, which may name an index register too. */
	if (base == 4 && (end == size || code[end++] != SIB_WITHOUT_INDEX))
		return false;
	if (end + offset_size > size)
		return false;

	*operand = (struct operand){
		.base = from_rip ? OPERAND_RIP : base + 8 * high_register,
		.modrm_at = prefixes + 2, .insn_size = end + offset_size,
	};
	memcpy(&operand->offset, code + end, offset_size);
	if (offset_size == 1)
		operand->offset = (int8_t)operand->offset;
	if (from_rip)
		operand->offset += operand->insn_size;
	return true;
}
