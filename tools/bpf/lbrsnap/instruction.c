// SPDX-License-Identifier: GPL-2.0
/* Decode the running kernel's instructions, and see through its thunks. */
#include <string.h>

#include "instruction.h"

#define ARITHMETIC_FLAGS	(ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_SF | \
				 ZYDIS_CPUFLAG_OF)

static const char *name_at(__u64 address)
{
	const struct symbol *symbol = symbols_find(address);

	return symbol && symbol->start == address ? symbol->name : NULL;
}

/* Return what a jump to @target amounts to: a return, a tail call, or just a jump. */
enum flow flow_on_arrival(__u64 target)
{
	const struct symbol *symbol = symbols_find(target);

	if (!symbol || (symbol->start != target && !starts_with(symbol->name, "__pfx_")))
		return FLOW_JUMP;
	if (strstr(symbol->name, "return_thunk") || !strcmp(symbol->name, "__x86_return_skl"))
		return FLOW_RETURN;

	return strstr(symbol->name, ".cold") ? FLOW_JUMP : FLOW_TAIL_CALL;
}

static enum flow flow_of_call(__u64 target)
{
	const char *name = name_at(target) ?: "";

	if (!strcmp(name, "__stack_chk_fail") || ends_with(name, "fortify_panic") ||
	    !strcmp(name, "panic"))
		return FLOW_DEAD_END;

	/* These thunks let inline assembly call a function, and keep all registers. */
	if (starts_with(name, "preempt_schedule") && ends_with(name, "_thunk"))
		return FLOW_NEXT;

	return FLOW_CALL;
}

/* WARN() goes on after its trap, and BUG() looks the same unless the function ends there. */
static enum flow flow_of_trap(const struct instruction *insn)
{
	const __u8 int3 = 0xcc;
	__u8 following = int3;

	text_read(&following, 1, insn->next);
	return following == int3 || name_at(insn->next) ? FLOW_DEAD_END : FLOW_NEXT;
}

static enum flow flow_of(const struct instruction *insn)
{
	switch (insn->decoded.meta.category) {
	case ZYDIS_CATEGORY_CALL:
		return flow_of_call(insn->target);
	case ZYDIS_CATEGORY_UNCOND_BR:
		return insn->target ? FLOW_JUMP : FLOW_UNKNOWN;
	case ZYDIS_CATEGORY_COND_BR:
		return FLOW_BRANCH;
	case ZYDIS_CATEGORY_RET:
		return FLOW_RETURN;
	case ZYDIS_CATEGORY_INTERRUPT:
		return FLOW_UNKNOWN;
	default:
		return insn->decoded.mnemonic == ZYDIS_MNEMONIC_UD2 ? flow_of_trap(insn) :
								      FLOW_NEXT;
	}
}

void instruction_decode(struct instruction *insn, __u64 address)
{
	__u8 bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
	size_t size = text_read(bytes, sizeof(bytes), address);
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes, size, &insn->decoded,
					       insn->operands))) {
		*insn = (struct instruction){ .flow = FLOW_UNKNOWN };
		return;
	}

	insn->next = address + insn->decoded.length;
	insn->target = insn->decoded.raw.imm[0].is_relative ?
		       insn->next + insn->decoded.raw.imm[0].value.s : 0;
	insn->flow = flow_of(insn);
}

/* Return the number of the general register that contains @reg, or -1. */
int register_number(ZydisRegister reg)
{
	reg = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
	return ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_GPR64 ? ZydisRegisterGetId(reg) : -1;
}

/* Return true for the idioms, such as xor %eax, %eax, that name a register but ignore its value. */
bool instruction_clears(const struct instruction *insn)
{
	const ZydisDecodedOperand *to = &insn->operands[0], *from = &insn->operands[1];

	switch (insn->decoded.mnemonic) {
	case ZYDIS_MNEMONIC_XOR:
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_SBB:
		return to->type == ZYDIS_OPERAND_TYPE_REGISTER && from->type == to->type &&
		       to->reg.value == from->reg.value;
	case ZYDIS_MNEMONIC_OR:
		return from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && from->imm.value.s == -1;
	default:
		return false;
	}
}

static unsigned int bit_of(ZydisRegister reg)
{
	int number = register_number(reg);

	return number < 0 ? 0 : 1 << number;
}

/* Return a mask of the registers of which @insn reads at least @min_bits. */
unsigned int instruction_reads(const struct instruction *insn, unsigned int min_bits)
{
	unsigned int mask = 0;

	if (insn->decoded.mnemonic == ZYDIS_MNEMONIC_NOP || instruction_clears(insn))
		return 0;

	for (int i = 0; i < insn->decoded.operand_count; i++) {
		const ZydisDecodedOperand *operand = &insn->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
			mask |= bit_of(operand->mem.base) | bit_of(operand->mem.index);
		else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
			 operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ &&
			 operand->size >= min_bits)
			mask |= bit_of(operand->reg.value);
	}

	return mask;
}

/* Return a mask of the registers that @insn may change. */
unsigned int instruction_writes(const struct instruction *insn)
{
	unsigned int mask = 0;

	for (int i = 0; i < insn->decoded.operand_count; i++) {
		const ZydisDecodedOperand *operand = &insn->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			mask |= bit_of(operand->reg.value);
	}

	return mask;
}

bool instruction_sets_flags(const struct instruction *insn)
{
	const ZydisAccessedFlags *flags = insn->decoded.cpu_flags;

	return flags && (flags->modified | flags->set_0 | flags->set_1 | flags->undefined) &
			ARITHMETIC_FLAGS;
}
