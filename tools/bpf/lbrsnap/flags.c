// SPDX-License-Identifier: GPL-2.0
/* Work out the CPU's flags, and learn about a value from the way that a test of it went. */
#include "machine.h"

/* The low four bits of a conditional instruction's opcode. Each odd code negates the one before. */
enum condition { OVERFLOW, BELOW = 2, EQUAL = 4, BELOW_EQUAL = 6, SIGN = 8, LESS = 12,
		 LESS_EQUAL = 14 };

#define OF_RESULT	(_BITUL(EQUAL) | _BITUL(SIGN))
#define ALL		(OF_RESULT | _BITUL(OVERFLOW) | _BITUL(BELOW) | _BITUL(BELOW_EQUAL) | \
			 _BITUL(LESS) | _BITUL(LESS_EQUAL))

static void compute(struct flags *flags, __u64 a, __u64 b)
{
	bool carry = false, zero, sign, less;
	__u64 result, overflow = 0;

	a = number_cut(a, flags->size);
	b = number_cut(b, flags->size);
	flags->known = ALL;

	switch (flags->mnemonic) {
	case ZYDIS_MNEMONIC_ADD:
		result = number_cut(a + b, flags->size);
		carry = result < a;
		overflow = (a ^ result) & (b ^ result);
		break;
	case ZYDIS_MNEMONIC_CMP:
		result = a - b;
		carry = a < b;
		overflow = (a ^ b) & (a ^ result);
		break;
	case ZYDIS_MNEMONIC_BT:
		result = 0;
		carry = a >> b % (8 * flags->size) & 1;
		flags->known = _BITUL(BELOW);
		break;
	case ZYDIS_MNEMONIC_TEST:
		result = a & b;
		break;
	default:
		result = a;
		flags->known = OF_RESULT;
	}

	overflow = number_extend(overflow, flags->size) < 0;
	zero = !number_cut(result, flags->size);
	sign = number_extend(result, flags->size) < 0;
	less = sign != overflow;
	flags->holding = flags->known & (overflow << OVERFLOW | carry << BELOW | zero << EQUAL |
					 sign << SIGN | (carry || zero) << BELOW_EQUAL |
					 less << LESS | (less || zero) << LESS_EQUAL);
}

/*
 * Set the flags as ADD, BT, CMP or TEST would. For any other @mnemonic, @left is the result,
 * from which only the zero and sign flags follow.
 */
void flags_compare(struct flags *flags, ZydisMnemonic mnemonic, struct value left,
		   struct value right, unsigned int size)
{
	bool has_left = value_has(left, size), has_right = value_has(right, size);

	*flags = (struct flags){ .call = left.call ?: right.call,
				 .mnemonic = mnemonic,
				 .size = size };
	if (has_left && has_right) {
		compute(flags, left.number, right.number);
	} else if (has_left || has_right) {
		flags->subject = has_right ? left.origin : right.origin;
		flags->number = number_cut(has_right ? right.number : left.number, size);
		flags->is_swapped = has_left;
	}

	if (mnemonic == ZYDIS_MNEMONIC_TEST && (has_left || has_right) && !flags->known &&
	    !flags->number)
		compute(flags, 0, 0);
}

/* Return whether the condition of a conditional jump, move or set holds. */
enum truth flags_test(const struct flags *flags, const struct operation *op)
{
	unsigned int even = op->condition & ~1;

	/* The jumps that test RCX read no flags. */
	if (!(op->reads & FLAGS) || !(flags->known & _BITUL(even)))
		return IS_OPEN;

	return (flags->holding >> even ^ op->condition) & 1;
}

static void learn(struct value *value, const struct flags *flags, bool is_equal, bool is_not_goal)
{
	if (value->origin != flags->subject || value->knowledge != VALUE_UNKNOWN)
		return;

	if (is_equal) {
		value->knowledge = VALUE_KNOWN;
		value->number = flags->mnemonic == ZYDIS_MNEMONIC_CMP ? flags->number : 0;
		value->size = flags->size;
		value->is_not_goal = false;
	} else {
		value->is_not_goal |= is_not_goal;
	}
}

/* Take it that @op's condition @holds, which was open. */
void flags_assume(struct machine *machine, const struct operation *op, bool holds,
		  const struct facts *facts)
{
	struct flags *flags = &machine->flags, if_goal = *flags;
	unsigned int even = op->condition & ~1;
	bool even_holds = holds ^ (op->condition & 1), is_equal, is_not_goal;

	if (!(op->reads & FLAGS))
		return;

	flags->known |= _BITUL(even);
	flags->holding |= even_holds << even;
	if (!flags->subject)
		return;

	is_equal = even == EQUAL && even_holds &&
		   (flags->mnemonic == ZYDIS_MNEMONIC_CMP ||
		    (flags->mnemonic == ZYDIS_MNEMONIC_TEST &&
		     !number_cut(~flags->number, flags->size)));
	compute(&if_goal, flags->is_swapped ? flags->number : facts->goal,
		flags->is_swapped ? facts->goal : flags->number);
	is_not_goal = flags_test(&if_goal, op) == !holds;

	for (int i = 0; i < NR_REGISTERS; i++)
		learn(&machine->registers[i], flags, is_equal, is_not_goal);
	for (int i = 0; i < NR_CELLS; i++)
		learn(&machine->cells[i].value, flags, is_equal, is_not_goal);
}
