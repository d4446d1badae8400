// SPDX-License-Identifier: GPL-2.0
/*
 * Apply instructions to a partly known state. Only those with which compilers move and test
 * integers are computed. Any other makes its results unknown.
 */
#include "machine.h"

static const __u8 argument_registers[NR_ARGUMENTS] = { RDI, RSI, RDX, RCX, R8, R9 };

void machine_enter(struct machine *machine, const struct arguments *arguments)
{
	*machine = (struct machine){};
	for (int i = 0; i < NR_REGISTERS; i++)
		machine->registers[i].origin = ORIGIN_OF_REGISTER(i);

	machine->registers[RSP] = (struct value){ .knowledge = VALUE_ON_STACK };
	for (int i = 0; i < NR_ARGUMENTS; i++) {
		struct value *value = &machine->registers[argument_registers[i]];

		if (arguments->known & _BITUL(i))
			*value = value_known(arguments->values[i], value->origin);
	}
}

struct arguments machine_arguments(const struct machine *machine)
{
	struct arguments arguments = {};

	for (int i = 0; i < NR_ARGUMENTS; i++) {
		struct value value = machine->registers[argument_registers[i]];

		arguments.values[i] = value.number;
		arguments.known |= value_has(value, sizeof(value.number)) << i;
	}
	return arguments;
}

/* In a loop, an instruction's new value is not the one that it made last time. */
static void outdate(struct machine *machine, __u32 origin)
{
	for (int i = 0; i < NR_REGISTERS; i++)
		if (machine->registers[i].origin == origin && !machine->registers[i].knowledge)
			machine->registers[i].origin = 0;
}

/* @result goes to the return register. */
void machine_call(struct machine *machine, const struct operation *op, struct value result)
{
	for (int i = 0; i < NR_REGISTERS; i++) {
		machine->has_escaped |= ARGUMENTS & _BITUL(i) && machine->registers[i].call;
		if (CALLER_SAVED & _BITUL(i))
			machine->registers[i] = (struct value){};
	}

	outdate(machine, op->address);
	storage_forget_exposed(machine);
	machine->flags = (struct flags){};
	machine->registers[RAX] = result;
}

static bool calculate(__u64 *result, ZydisMnemonic mnemonic, __u64 a, __u64 b, unsigned int size)
{
	unsigned int count = b % (size == sizeof(__u64) ? 64 : 32);

	switch (mnemonic) {
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_INC:
		*result = a + b;
		return true;
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_DEC:
		*result = a - b;
		return true;
	case ZYDIS_MNEMONIC_NEG:
		*result = -a;
		return true;
	case ZYDIS_MNEMONIC_NOT:
		*result = ~a;
		return true;
	case ZYDIS_MNEMONIC_AND:
		*result = a & b;
		return true;
	case ZYDIS_MNEMONIC_OR:
		*result = a | b;
		return true;
	case ZYDIS_MNEMONIC_XOR:
		*result = a ^ b;
		return true;
	case ZYDIS_MNEMONIC_SHL:
		*result = a << count;
		return true;
	case ZYDIS_MNEMONIC_SHR:
		*result = number_cut(a, size) >> count;
		return true;
	case ZYDIS_MNEMONIC_SAR:
		*result = number_extend(a, size) >> count;
		return true;
	default:
		return false;
	}
}

/* A mask can decide the result alone, or at least show that it is not the goal. */
static struct value apply_mask(struct value result, const struct operation *op, struct value mask,
			       const struct facts *facts)
{
	unsigned int size = op->operands[0].size;
	__u64 kept = op->mnemonic == ZYDIS_MNEMONIC_AND ? mask.number : ~mask.number;
	__u64 forced = op->mnemonic == ZYDIS_MNEMONIC_AND ? 0 : mask.number;

	if (!value_has(mask, size))
		return result;
	if (!number_cut(kept, size))
		return value_known(forced, op->address);

	result.is_not_goal = !!number_cut((facts->goal ^ forced) & ~kept,
					  size < facts->goal_size ? size : facts->goal_size);
	return result;
}

static void do_arithmetic(struct machine *machine, const struct operation *op, struct value left,
			  struct value right, const struct facts *facts)
{
	struct value result = value_unknown(op, left.call ?: right.call), all = value_known(-1, 0);
	bool is_logic = op->mnemonic == ZYDIS_MNEMONIC_AND || op->mnemonic == ZYDIS_MNEMONIC_OR;
	unsigned int size = op->operands[0].size;
	__u64 number;

	if ((left.knowledge == VALUE_ON_STACK || value_has(left, size)) &&
	    value_has(right, op->operands[1].size < size ? op->operands[1].size : size) &&
	    calculate(&number, op->mnemonic, left.number, right.number, size)) {
		result.number = number;
		result.knowledge = left.knowledge;
		result.size = left.size;
	} else if (is_logic) {
		result = apply_mask(result, op, value_has(left, size) ? left : right, facts);
	} else if (op->mnemonic == ZYDIS_MNEMONIC_SHR) {
		result.is_not_goal = (__s32)facts->goal < 0 && size == sizeof(__u32);
	}

	if (op->mnemonic == ZYDIS_MNEMONIC_ADD)
		flags_compare(&machine->flags, op->mnemonic, left, right, size);
	else if (op->mnemonic == ZYDIS_MNEMONIC_SUB)
		flags_compare(&machine->flags, ZYDIS_MNEMONIC_CMP, left, right, size);
	else if (is_logic || op->mnemonic == ZYDIS_MNEMONIC_XOR)
		flags_compare(&machine->flags, ZYDIS_MNEMONIC_TEST, result, all, size);
	else if (op->writes & FLAGS)
		flags_compare(&machine->flags, op->mnemonic, result, all, size);

	/* A loop's counter would be tested as its own earlier value. */
	if (machine->flags.subject == result.origin && !is_logic)
		machine->flags.subject = 0;
	outdate(machine, op->address);
	storage_store(machine, op, result, facts);
}

static struct value extend(const struct operation *op,
			   struct value value, const struct facts *facts)
{
	unsigned int size = op->operands[1].size;
	bool is_signed = op->mnemonic != ZYDIS_MNEMONIC_MOVZX;

	if (value_has(value, size)) {
		value.number = is_signed ? (__u64)number_extend(value.number, size) :
					   number_cut(value.number, size);
		value.size = sizeof(__u64);
	} else if (size < facts->goal_size || value.knowledge) {
		value = value_unknown(op, value.call);
		value.is_not_goal = !is_signed && (__s32)facts->goal < 0;
	}

	return value;
}

/* SETcc and SBB of a register with itself turn a condition into a number. */
static struct value from_condition(const struct machine *machine, const struct operation *op,
				   __u64 if_true)
{
	const struct operation below = { .condition = 2, .reads = FLAGS };
	enum truth truth = flags_test(&machine->flags, op->is_conditional_set ? op : &below);
	struct value value = truth == IS_OPEN ? value_unknown(op, 0) :
			     value_known(truth == IS_TRUE ? if_true : 0, op->address);

	value.call = machine->flags.call;
	return value;
}

static void give_up_on(struct machine *machine, const struct operation *op,
		       const struct facts *facts)
{
	__u32 call = op->reads & FLAGS ? machine->flags.call : 0;

	for (int i = 0; i < NR_REGISTERS && !op->is_helper_call; i++)
		call = call ?: op->reads & _BITUL(i) ? machine->registers[i].call : 0;

	if (op->operands[0].kind == OPERAND_MEMORY && op->operands[0].is_written)
		storage_store(machine, op, value_unknown(op, call), facts);
	if (op->is_helper_call || (op->writes & _BITUL(RDI) && op->writes & _BITUL(RCX)))
		storage_forget_exposed(machine);

	outdate(machine, op->address);
	for (int i = 0; i < NR_REGISTERS; i++) {
		if (op->writes & _BITUL(i) && (i != RSP || op->operands[0].base == RSP))
			machine->registers[i] = value_unknown(op, call);

		/* Two results of one instruction are not the same value. */
		if (op->writes & _BITUL(i) && i != RSP && op->writes & (_BITUL(i) - 1))
			machine->registers[i].origin = op->address + 1;
	}

	if (op->writes & FLAGS)
		machine->flags = (struct flags){ .call = call };
}

static void push_or_pop(struct machine *machine, const struct operation *op,
			struct value value, const struct facts *facts)
{
	struct value *top = &machine->registers[RSP];

	if (top->knowledge != VALUE_ON_STACK) {
		give_up_on(machine, op, facts);
	} else if (op->mnemonic == ZYDIS_MNEMONIC_PUSH) {
		top->number -= SLOT_SIZE;
		storage_forget(machine, top->number, top->number + SLOT_SIZE);
		machine->has_escaped |= !!value.call;
	} else {
		top->number += SLOT_SIZE;
		storage_store(machine, op, value_unknown(op, 0), facts);
	}
}

/* Return true if either side of the conditional move @op may be the result that is sought. */
bool machine_moves_goal(const struct machine *machine, const struct operation *op,
			const struct facts *facts)
{
	for (int i = 0; i < 2; i++) {
		struct value value = storage_load(machine, op, &op->operands[i], facts);

		if (value_is_goal(value, facts) || (value.call && value_may_be_goal(value, facts)))
			return true;
	}

	return false;
}

/* Apply a conditional move, which @moves or not. */
void machine_move(struct machine *machine, const struct operation *op, bool moves,
		  const struct facts *facts)
{
	storage_store(machine, op, storage_load(machine, op, &op->operands[moves], facts), facts);
}

/* Apply an instruction that does not branch. */
void machine_execute(struct machine *machine, const struct operation *op, const struct facts *facts)
{
	struct value left = storage_load(machine, op, &op->operands[0], facts);
	struct value right = storage_load(machine, op, &op->operands[1], facts);
	enum truth truth = op->is_conditional_move ? flags_test(&machine->flags, op) : IS_OPEN;
	bool is_self = op->operands[0].kind == OPERAND_REGISTER &&
		       op->operands[1].kind == OPERAND_REGISTER &&
		       op->operands[0].base == op->operands[1].base &&
		       op->operands[0].is_opaque == op->operands[1].is_opaque;

	if (truth != IS_OPEN) {
		machine_move(machine, op, truth, facts);
		return;
	}
	if (op->is_conditional_set || (op->mnemonic == ZYDIS_MNEMONIC_SBB && is_self)) {
		storage_store(machine, op,
			      from_condition(machine, op, op->is_conditional_set ? 1 : -1), facts);
		if (op->writes & FLAGS)
			machine->flags = (struct flags){ .call = machine->flags.call };
		return;
	}

	switch (op->mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
		break;
	case ZYDIS_MNEMONIC_MOV:
		if (right.origin == (__u32)op->address)
			outdate(machine, op->address);
		storage_store(machine, op, right, facts);
		break;
	case ZYDIS_MNEMONIC_CDQE:
	case ZYDIS_MNEMONIC_MOVSX:
	case ZYDIS_MNEMONIC_MOVSXD:
	case ZYDIS_MNEMONIC_MOVZX:
		outdate(machine, op->address);
		storage_store(machine, op, extend(op, right, facts), facts);
		break;
	case ZYDIS_MNEMONIC_LEA:
		right = storage_address(machine, &op->operands[1]);
		right.origin = op->address;
		outdate(machine, op->address);
		storage_store(machine, op, right, facts);
		break;
	case ZYDIS_MNEMONIC_BT:
	case ZYDIS_MNEMONIC_CMP:
	case ZYDIS_MNEMONIC_TEST:
		/* What was just loaded is in no register, so there is nothing to learn about. */
		left.origin = left.origin == (__u32)op->address ? 0 : left.origin;
		flags_compare(&machine->flags, op->mnemonic, left,
			      is_self && op->mnemonic == ZYDIS_MNEMONIC_TEST ? value_known(-1, 0) :
									       right,
			      op->operands[0].size);
		break;
	case ZYDIS_MNEMONIC_PUSH:
	case ZYDIS_MNEMONIC_POP:
		push_or_pop(machine, op, left, facts);
		break;
	case ZYDIS_MNEMONIC_DEC:
	case ZYDIS_MNEMONIC_INC:
	case ZYDIS_MNEMONIC_NEG:
	case ZYDIS_MNEMONIC_NOT:
		do_arithmetic(machine, op, left, value_known(1, 0), facts);
		break;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_AND:
	case ZYDIS_MNEMONIC_OR:
	case ZYDIS_MNEMONIC_SAR:
	case ZYDIS_MNEMONIC_SHL:
	case ZYDIS_MNEMONIC_SHR:
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_XOR:
		if (op->clears && is_self)
			right = value_known(0, 0);
		do_arithmetic(machine, op, op->clears ? value_known(0, 0) : left, right, facts);
		break;
	default:
		give_up_on(machine, op, facts);
	}
}
