// SPDX-License-Identifier: GPL-2.0
/*
 * Apply instructions to a partly known state. Only the instructions with which compilers
 * move and test an error number are computed. Any other makes its results unknown.
 */
#include <linux/const.h>

#include "machine.h"

#define ARGUMENTS	(_BITUL(RDI) | _BITUL(RSI) | _BITUL(RDX) | _BITUL(RCX) | \
			 _BITUL(R8) | _BITUL(R9))
#define CALLER_SAVED	(ARGUMENTS | _BITUL(RAX) | _BITUL(R10) | _BITUL(R11))

/* The low four bits of a conditional instruction's opcode. Each odd code negates the one before. */
enum condition { OVERFLOW, BELOW = 2, EQUAL = 4, BELOW_EQUAL = 6, SIGN = 8, PARITY = 10, LESS = 12,
		 LESS_EQUAL = 14 };

static const struct value unknown;

static bool is_known(struct value value)
{
	return value.origin >= CONSTANT;
}

static unsigned int holding_result(const struct machine *machine)
{
	unsigned int mask = 0;

	for (int i = 0; i < NR_REGISTERS; i++)
		mask |= (machine->registers[i].origin == CALLEE) << i;
	return mask;
}

bool machine_has_callees_result(const struct machine *machine)
{
	return holding_result(machine) || machine->spill.origin == CALLEE || machine->has_escaped;
}

static void forget_spill(struct machine *machine)
{
	machine->spill = unknown;
	machine->spill_base = 0;
	machine->spill_offset = 0;
}

static void forget_flags(struct machine *machine)
{
	machine->knows_flags = false;
	machine->flags_are_callees = false;
	machine->conditions = 0;
}

static void forget(struct machine *machine, unsigned int mask)
{
	for (int i = 0; i < NR_REGISTERS; i++)
		if (mask & 1 << i)
			machine->registers[i] = unknown;
}

/* Go up into the caller, which sees only the return register and its own earlier values. */
void machine_return(struct machine *machine)
{
	for (int i = RAX + 1; i < NR_REGISTERS; i++)
		machine->registers[i] = (struct value){ 0, EARLIER };
	forget(machine, CALLER_SAVED & ~_BITUL(RAX));
	forget_spill(machine);
	forget_flags(machine);
}

void machine_call(struct machine *machine)
{
	machine->has_escaped |= !!(holding_result(machine) & ARGUMENTS);
	forget(machine, CALLER_SAVED);
	forget_flags(machine);
}

static __u64 cut(__u64 number, unsigned int bits)
{
	return bits < 64 ? number & ((1ULL << bits) - 1) : number;
}

static __s64 extend(__u64 number, unsigned int bits)
{
	return (__s64)(number << (64 - bits)) >> (64 - bits);
}

static bool is_high_byte(ZydisRegister reg)
{
	return reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_BH;
}

/* Return RSP or RBP if @operand may be a slot on the stack, or else 0. */
static int stack_base(const ZydisDecodedOperand *operand)
{
	int base = operand->type == ZYDIS_OPERAND_TYPE_MEMORY && !operand->mem.index ?
		   register_number(operand->mem.base) : 0;

	return base == RSP || base == RBP ? base : 0;
}

static bool is_spill(const struct machine *machine, const ZydisDecodedOperand *operand)
{
	return machine->spill_base && stack_base(operand) == machine->spill_base &&
	       operand->mem.disp.value == machine->spill_offset;
}

static struct value load(const struct machine *machine, const ZydisDecodedOperand *operand)
{
	struct value value = unknown;

	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return (struct value){ operand->imm.value.u, CONSTANT };

	if (is_spill(machine, operand))
		value = machine->spill;
	else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		 register_number(operand->reg.value) >= 0 && !is_high_byte(operand->reg.value))
		value = machine->registers[register_number(operand->reg.value)];

	value.number = cut(value.number, operand->size);
	return value;
}

static void store_in_memory(struct machine *machine, const ZydisDecodedOperand *operand,
			    struct value value)
{
	if (is_spill(machine, operand))
		forget_spill(machine);
	if (value.origin != CALLEE)
		return;

	/* RBP points to the stack only in a kernel with frame pointers. */
	machine->has_escaped |= stack_base(operand) != RSP || machine->spill_base;
	if (stack_base(operand)) {
		machine->spill = value;
		machine->spill_base = stack_base(operand);
		machine->spill_offset = operand->mem.disp.value;
	}
}

static void store(struct machine *machine, const ZydisDecodedOperand *operand, struct value value)
{
	int number;

	value.number = is_known(value) ? cut(value.number, operand->size) : 0;
	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER) {
		store_in_memory(machine, operand, value);
		return;
	}

	/* Other constants would only multiply the states, as they cannot be an error or a flag. */
	if (value.origin == CONSTANT && (__u32)value.number + MAX_ERRNO > MAX_ERRNO + 1)
		value = unknown;

	number = register_number(operand->reg.value);
	if (number < 0 || operand->size < 32) {
		machine->has_escaped |= value.origin == CALLEE;
		value = unknown;
	}
	if (number >= 0)
		machine->registers[number] = value;
}

static void set_flags(struct machine *machine, __s64 result, bool carry, bool overflow)
{
	bool zero = !result, sign = result < 0, less = sign != overflow;

	machine->knows_flags = true;
	machine->flags_are_callees = false;
	machine->conditions = overflow << OVERFLOW | carry << BELOW | zero << EQUAL |
			      (carry || zero) << BELOW_EQUAL | sign << SIGN | less << LESS |
			      (less || zero) << LESS_EQUAL;
}

/* Return whether the condition of a conditional jump or move holds. */
enum truth machine_test(const struct machine *machine, const struct instruction *insn)
{
	unsigned int code = insn->decoded.opcode & 0xf, even = code & ~1;

	/* The opcodes from 0xe0 on are jumps that test RCX. */
	if (!machine->knows_flags || even == PARITY || insn->decoded.opcode >= 0xe0)
		return IS_OPEN;

	return (machine->conditions >> even ^ code) & 1;
}

/* Return false if the result is not computed, because an operand is unknown. */
static bool calculate(struct machine *machine, const struct instruction *insn)
{
	const ZydisDecodedOperand *to = &insn->operands[0];
	struct value left = load(machine, to), right = load(machine, &insn->operands[1]);
	__u64 a = cut(left.number, to->size), b = cut(right.number, to->size), result;
	bool stores = to->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE, carry = false;
	bool from_callee = left.origin == CALLEE || right.origin == CALLEE;
	__u64 overflow = 0;

	/* Leave a loop's counter unknown, or each round would be a state of its own. */
	if (!is_known(left) || !is_known(right) || (stores && !from_callee))
		return false;

	switch (insn->decoded.mnemonic) {
	case ZYDIS_MNEMONIC_ADD:
		result = cut(a + b, to->size);
		carry = result < a;
		overflow = (a ^ result) & (b ^ result);
		break;
	case ZYDIS_MNEMONIC_CMP:
	case ZYDIS_MNEMONIC_SUB:
		result = a - b;
		carry = a < b;
		overflow = (a ^ b) & (a ^ result);
		break;
	case ZYDIS_MNEMONIC_OR:
		result = a | b;
		break;
	default:
		result = a & b;
	}

	set_flags(machine, extend(result, to->size), carry, extend(overflow, to->size) < 0);
	machine->flags_are_callees = from_callee;
	if (stores)
		store(machine, to, (struct value){ result, CALLEE });
	return true;
}

static bool load_address(struct machine *machine, const struct instruction *insn)
{
	const ZydisDecodedOperand *from = &insn->operands[1];
	int base = register_number(from->mem.base);

	if (base < 0 || from->mem.index || machine->registers[base].origin != CALLEE)
		return false;

	store(machine, &insn->operands[0],
	      (struct value){ machine->registers[base].number + from->mem.disp.value, CALLEE });
	return true;
}

static bool compute(struct machine *machine, const struct instruction *insn)
{
	const ZydisDecodedOperand *to = &insn->operands[0], *from = &insn->operands[1];
	struct value value;

	switch (insn->decoded.mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVZX:
		store(machine, to, load(machine, from));
		return true;
	case ZYDIS_MNEMONIC_MOVSX:
	case ZYDIS_MNEMONIC_MOVSXD:
	case ZYDIS_MNEMONIC_CDQE:
		value = load(machine, from);
		value.number = extend(value.number, from->size);
		store(machine, to, value);
		return true;
	case ZYDIS_MNEMONIC_XOR:
		if (!instruction_clears(insn))
			return false;
		store(machine, to, (struct value){ 0, CONSTANT });
		set_flags(machine, 0, false, false);
		return true;
	case ZYDIS_MNEMONIC_LEA:
		return load_address(machine, insn);
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_AND:
	case ZYDIS_MNEMONIC_CMP:
	case ZYDIS_MNEMONIC_OR:
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_TEST:
		return calculate(machine, insn);
	default:
		return false;
	}
}

static void give_up_on(struct machine *machine, const struct instruction *insn)
{
	bool reads_result = instruction_reads(insn, 0) & holding_result(machine);

	/* Instructions such as SETE and SBB turn a test of the result into a value. */
	if (machine->flags_are_callees && (insn->decoded.meta.category == ZYDIS_CATEGORY_SETCC ||
					   insn->decoded.mnemonic == ZYDIS_MNEMONIC_SBB ||
					   insn->decoded.mnemonic == ZYDIS_MNEMONIC_ADC))
		reads_result = true;

	for (int i = 0; i < insn->decoded.operand_count; i++) {
		const ZydisDecodedOperand *operand = &insn->operands[i];

		reads_result |= is_spill(machine, operand);
		if (is_spill(machine, operand) &&
		    operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			forget_spill(machine);
	}

	machine->has_escaped |= reads_result && insn->decoded.mnemonic != ZYDIS_MNEMONIC_CMP &&
				insn->decoded.mnemonic != ZYDIS_MNEMONIC_TEST;
	forget(machine, instruction_writes(insn));
	if (instruction_sets_flags(insn))
		forget_flags(machine);
}

/* Apply an instruction that does not branch. @truth says whether a conditional move moves. */
void machine_execute(struct machine *machine, const struct instruction *insn, enum truth truth)
{
	const ZydisDecodedOperand *operands = insn->operands;

	if (insn->decoded.meta.category == ZYDIS_CATEGORY_CMOV)
		store(machine, operands, load(machine, &operands[truth == IS_TRUE]));
	else if (!compute(machine, insn))
		give_up_on(machine, insn);

	if (machine->spill_base && instruction_writes(insn) & 1 << machine->spill_base) {
		machine->has_escaped = true;
		forget_spill(machine);
	}
}
