// SPDX-License-Identifier: GPL-2.0
/* Forget parts of a state, so that the many ways through a function lead to few states. */
#include <string.h>

#include "machine.h"

/* Forget the registers that are not in the mask @live, because nothing will read them. */
void state_keep_live(struct machine *machine, unsigned int live)
{
	for (int i = 0; i < NR_REGISTERS; i++)
		if (i != RSP && !(live & _BITUL(i)))
			machine->registers[i] = (struct value){};
	if (!(live & FLAGS))
		machine->flags = (struct flags){};
}

/* Loop counters and sizes do not matter to the result. In need, only the goal itself does. */
static bool matters(struct value value, const struct facts *facts, bool is_drastic)
{
	if (value.knowledge != VALUE_KNOWN)
		return value.call && !(is_drastic && value.is_not_goal);

	return value_is_goal(value, facts) ||
	       (!is_drastic && (value.call || (__u32)value.number + MAX_ERRNO <= MAX_ERRNO));
}

void state_blur(struct machine *machine, const struct facts *facts, bool is_drastic)
{
	for (int i = 0; i < NR_REGISTERS; i++) {
		struct value *value = &machine->registers[i];

		if (!matters(*value, facts, is_drastic) &&
		    !(value->knowledge == VALUE_ON_STACK && (i == RSP || i == RBP)))
			*value = (struct value){ .is_not_goal = !value_may_be_goal(*value, facts) };
	}

	for (int i = 0; i < NR_CELLS; i++)
		if (!matters(machine->cells[i].value, facts, is_drastic))
			machine->cells[i] = (struct cell){};
}

/* Return false if the two are not the same number. */
static bool merge_value(struct value *into, struct value other)
{
	if (into->knowledge != other.knowledge || into->number != other.number ||
	    into->size != other.size ||
	    (into->knowledge == VALUE_UNKNOWN && into->origin != other.origin))
		return false;

	into->is_not_goal &= other.is_not_goal;
	return true;
}

static bool merge_cell(struct cell *into, const struct machine *other)
{
	for (int i = 0; i < NR_CELLS; i++)
		if (other->cells[i].offset == into->offset)
			return merge_value(&into->value, other->cells[i].value);

	return false;
}

/* Keep what holds in both states at the operation @index. Return true if @into has changed. */
bool state_merge(struct machine *into, const struct machine *other, size_t index)
{
	struct machine before = *into;

	for (int i = 0; i < NR_REGISTERS; i++)
		if (!merge_value(&into->registers[i], other->registers[i]))
			into->registers[i] = (struct value){ .origin = ORIGIN_OF_MERGE(index, i) };

	for (int i = 0; i < NR_CELLS; i++)
		if (!merge_cell(&into->cells[i], other))
			into->cells[i] = (struct cell){};

	if (memcmp(&into->flags, &other->flags, sizeof(into->flags)))
		into->flags = (struct flags){};
	if (!merge_value(&into->stored, other->stored))
		into->stored = (struct value){};
	if (other->exposed < into->exposed)
		into->exposed = other->exposed;

	return memcmp(&before, into, sizeof(before));
}
