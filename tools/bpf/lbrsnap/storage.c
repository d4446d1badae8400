// SPDX-License-Identifier: GPL-2.0
/*
 * Load and store an instruction's operands in a partly known state. Of memory, only some slots
 * on the stack and the system call's arguments are known.
 */
#include <asm/ptrace.h>
#include <stddef.h>

#include "machine.h"

struct value storage_address(const struct machine *machine, const struct operand *operand)
{
	const struct value zero = value_known(0, 0);
	struct value base = operand->base < 0 ? zero : machine->registers[operand->base];
	struct value index = operand->index < 0 ? zero : machine->registers[operand->index];
	struct value sum = { .call = base.call ?: index.call };

	if (operand->is_opaque || !base.knowledge || index.knowledge != VALUE_KNOWN)
		return sum;

	sum.knowledge = base.knowledge;
	sum.size = base.size < index.size ? base.size : index.size;
	sum.number = base.number + index.number * operand->scale + operand->number;
	return sum;
}

static struct value load_argument(__u64 address, const struct operation *op,
				  const struct failure *failure)
{
	static const __u8 offsets[2][NR_ARGUMENTS] = {
		{ offsetof(struct pt_regs, rdi), offsetof(struct pt_regs, rsi),
		  offsetof(struct pt_regs, rdx), offsetof(struct pt_regs, r10),
		  offsetof(struct pt_regs, r8), offsetof(struct pt_regs, r9) },
		{ offsetof(struct pt_regs, rbx), offsetof(struct pt_regs, rcx),
		  offsetof(struct pt_regs, rdx), offsetof(struct pt_regs, rsi),
		  offsetof(struct pt_regs, rdi), offsetof(struct pt_regs, rbp) },
	};

	for (int i = 0; failure && i < NR_ARGUMENTS; i++)
		if (address == failure->registers + offsets[failure->is_32_bit][i])
			return value_known(failure->arguments[i], op->address);

	return value_unknown(op, 0);
}

static struct value load_slot(const struct machine *machine, __s64 offset,
			      const struct operation *op)
{
	for (int i = 0; offset && i < NR_CELLS; i++)
		if (machine->cells[i].offset == offset)
			return machine->cells[i].value;

	return value_unknown(op, 0);
}

struct value storage_load(const struct machine *machine, const struct operation *op,
			  const struct operand *operand, const struct facts *facts)
{
	struct value value;

	switch (operand->kind) {
	case OPERAND_IMMEDIATE:
		return value_known(operand->number, op->address);
	case OPERAND_REGISTER:
		value = machine->registers[operand->base];
		if (!operand->is_opaque)
			return value;
		return value_has(value, 2) ? value_known(value.number >> 8, op->address) :
					     value_unknown(op, value.call);
	case OPERAND_MEMORY:
		value = storage_address(machine, operand);
		if (value.knowledge == VALUE_ON_STACK)
			return load_slot(machine, value.number, op);
		if (value_has(value, sizeof(__u64)))
			return load_argument(value.number, op, facts->failure);
		return value_unknown(op, 0);
	default:
		return value_unknown(op, 0);
	}
}

void storage_forget(struct machine *machine, __s64 low, __s64 high)
{
	for (struct cell *cell = machine->cells; cell < machine->cells + NR_CELLS; cell++)
		if (cell->offset + (cell->value.size ?: 1) > low && cell->offset < high)
			*cell = (struct cell){};
}

/* Once a slot's address is taken, any callee may change it and what lies above it. */
void storage_forget_exposed(struct machine *machine)
{
	for (int i = 0; machine->exposed && i < NR_CELLS; i++)
		machine->has_escaped |= machine->cells[i].offset >= machine->exposed &&
					machine->cells[i].value.call;
	if (machine->exposed)
		storage_forget(machine, machine->exposed, 0);
}

static void store_slot(struct machine *machine, __s64 offset, unsigned int size,
		       struct value value, const struct facts *facts)
{
	struct cell *room = NULL;

	storage_forget(machine, offset, offset + size);
	if (offset >= 0 || size > SLOT_SIZE || (!value.knowledge && !value.call))
		return;

	/* Where room is short, a value that may be the result takes the place of another. */
	for (struct cell *cell = machine->cells; cell < machine->cells + NR_CELLS; cell++) {
		if (!cell->offset) {
			room = cell;
			break;
		}
		if ((value.call || value_is_goal(value, facts)) && !cell->value.call &&
		    !value_is_goal(cell->value, facts))
			room = cell;
	}

	if (room)
		*room = (struct cell){ value, offset };
	machine->has_escaped |= !room && value.call;
}

static void store_register(struct machine *machine, const struct operand *operand,
			   struct value value)
{
	struct value *old = &machine->registers[operand->base];

	if (operand->is_opaque) {
		value = (struct value){ .call = value.call };
	} else if (operand->size == sizeof(__u32) && value_has(value, sizeof(__u32))) {
		value.size = sizeof(__u64);
	} else if (operand->size < sizeof(__u32) && value_has(value, operand->size) &&
		   value_has(*old, sizeof(__u32))) {
		value.number |= old->number ^ number_cut(old->number, operand->size);
		value.size = old->size;
	}

	if (value.knowledge == VALUE_ON_STACK && operand->base != RSP &&
	    (__s64)value.number < machine->exposed &&
	    (operand->base != RBP || (__s64)value.number != -SLOT_SIZE))
		machine->exposed = value.number;
	*old = value;
}

void storage_store(struct machine *machine, const struct operation *op,
		   struct value value, const struct facts *facts)
{
	const struct operand *operand = op->operands;
	struct value address;

	if (value.knowledge == VALUE_KNOWN) {
		value.size = value.size < operand->size ? value.size : operand->size;
		value.number = number_cut(value.number, value.size);
	}

	if (operand->kind == OPERAND_REGISTER) {
		store_register(machine, operand, value);
		return;
	}

	address = storage_address(machine, operand);
	if (operand->kind == OPERAND_MEMORY && address.knowledge == VALUE_ON_STACK) {
		store_slot(machine, address.number, operand->size, value, facts);
		return;
	}

	machine->has_escaped |= !!value.call;
	if (facts->storer && value_is_goal(value, facts))
		machine->stored = value;
}
