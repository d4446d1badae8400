// SPDX-License-Identifier: GPL-2.0
/* Reduce a decoded instruction to what following values through it takes. */
#include <string.h>

#include "operation.h"

/* Inline assembly calls these, and expects them to change only the registers named here. */
static const struct {
	const char *prefix;
	unsigned int writes;
} helpers[] = {
	{ "__get_user_", _BITUL(RAX) | _BITUL(RDX) },
	{ "__put_user_", _BITUL(RCX) | _BITUL(RBX) },
	{ "rep_movs_", _BITUL(RAX) | _BITUL(RCX) | _BITUL(RSI) | _BITUL(RDI) },
	{ "rep_stos_", _BITUL(RCX) | _BITUL(RDI) },
	{ "__sw_hweight", _BITUL(RAX) },
	{ "__raw_callee_save_", _BITUL(RAX) },
	{ "preempt_schedule_thunk", 0 },
	{ "preempt_schedule_notrace_thunk", 0 },
};

static struct operand reduce(const ZydisDecodedOperand *from)
{
	struct operand to = { .size = from->size / 8, .base = -1, .index = -1 };

	to.is_written = from->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
	switch (from->type) {
	case ZYDIS_OPERAND_TYPE_REGISTER:
		to.base = register_number(from->reg.value);
		to.kind = to.base < 0 ? OPERAND_OTHER : OPERAND_REGISTER;
		to.is_opaque = from->reg.value >= ZYDIS_REGISTER_AH &&
			       from->reg.value <= ZYDIS_REGISTER_BH;
		break;
	case ZYDIS_OPERAND_TYPE_IMMEDIATE:
		to.kind = OPERAND_IMMEDIATE;
		to.number = from->imm.value.s;
		break;
	case ZYDIS_OPERAND_TYPE_MEMORY:
		to.kind = OPERAND_MEMORY;
		to.number = from->mem.disp.value;
		to.base = register_number(from->mem.base);
		to.index = register_number(from->mem.index);
		to.scale = from->mem.scale;
		to.is_opaque = from->mem.segment == ZYDIS_REGISTER_GS ||
			       from->mem.base == ZYDIS_REGISTER_RIP;
		break;
	default:
		break;
	}

	return to;
}

static void describe_call(struct operation *op, const char *name)
{
	op->reads |= ARGUMENTS;
	op->writes = CALLER_SAVED | FLAGS;

	for (size_t i = 0; i < ARRAY_SIZE(helpers); i++) {
		if (starts_with(name, helpers[i].prefix)) {
			op->flow = FLOW_NEXT;
			op->is_helper_call = true;
			op->writes = helpers[i].writes | FLAGS;
		}
	}
	op->overwrites = op->writes;
}

/* Return true if the code at @target only jumps on to where a register points. */
static bool is_indirect_thunk(const struct symbol *symbol, __u64 target)
{
	struct instruction insn;

	if (symbol)
		return starts_with(symbol->name, "__x86_indirect_");

	instruction_decode(&insn, target);
	return insn.decoded.mnemonic == ZYDIS_MNEMONIC_JMP && !insn.target;
}

/* Look through the padding that tracks call depth, and the trampoline of a static call. */
static const struct symbol *find_target(struct operation *op)
{
	const struct symbol *symbol = op->target ? symbols_find(op->target) : NULL;
	struct instruction insn;

	if (symbol && starts_with(symbol->name, "__SCT__")) {
		instruction_decode(&insn, op->target);
		op->target = insn.target;
		symbol = symbols_find(op->target);
	}
	if (symbol && starts_with(symbol->name, "__pfx_")) {
		op->target = symbol->end;
		symbol = symbols_find(op->target);
	}
	return symbol;
}

static void describe_branch(struct operation *op)
{
	const struct symbol *symbol = find_target(op);
	bool is_indirect = !op->target || is_indirect_thunk(symbol, op->target);

	if (op->mnemonic == ZYDIS_MNEMONIC_CALL)
		describe_call(op, symbol ? symbol->name : "");
	else if (op->mnemonic == ZYDIS_MNEMONIC_JMP)
		op->flow = is_indirect ? FLOW_TAIL_CALL : flow_on_arrival(op->target);

	if (is_indirect && op->flow != FLOW_BRANCH)
		op->target = 0;
}

void operation_decode(struct operation *op, __u64 address)
{
	const ZydisAccessedFlags *flags;
	struct instruction insn;

	instruction_decode(&insn, address);
	flags = insn.decoded.cpu_flags;
	*op = (struct operation){
		.address = address,
		.next = insn.next,
		.target = insn.target,
		.mnemonic = insn.decoded.mnemonic,
		.flow = insn.flow,
		.reads = instruction_reads(&insn, 0) | (flags && flags->tested ? FLAGS : 0),
		.writes = instruction_writes(&insn) | (instruction_sets_flags(&insn) ? FLAGS : 0),
		.condition = insn.decoded.opcode & 0xf,
		.is_conditional_move = insn.decoded.meta.category == ZYDIS_CATEGORY_CMOV,
		.is_conditional_set = insn.decoded.meta.category == ZYDIS_CATEGORY_SETCC,
		.clears = instruction_clears(&insn),
	};

	for (int i = 0; i < 2 && i < insn.decoded.operand_count; i++)
		op->operands[i] = reduce(&insn.operands[i]);

	op->overwrites = op->writes;
	if (op->operands[0].kind == OPERAND_REGISTER &&
	    (op->is_conditional_move || op->operands[0].size < sizeof(__u32)))
		op->overwrites &= ~_BITUL(op->operands[0].base);

	if (op->mnemonic == ZYDIS_MNEMONIC_CALL || op->mnemonic == ZYDIS_MNEMONIC_JMP)
		describe_branch(op);
	if (op->flow == FLOW_RETURN)
		op->reads |= _BITUL(RAX);
	if (op->flow == FLOW_TAIL_CALL)
		op->reads |= ARGUMENTS;
}
