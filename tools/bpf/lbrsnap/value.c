// SPDX-License-Identifier: GPL-2.0
/* Values that are known in part, or not at all. */
#include "machine.h"

__u64 number_cut(__u64 number, unsigned int size)
{
	return size < sizeof(number) ? number & ((1ULL << 8 * size) - 1) : number;
}

__s64 number_extend(__u64 number, unsigned int size)
{
	unsigned int unused_bits = size && size < sizeof(number) ? 64 - 8 * size : 0;

	return (__s64)(number << unused_bits) >> unused_bits;
}

struct value value_known(__u64 number, __u32 origin)
{
	return (struct value){ number, origin, .knowledge = VALUE_KNOWN, .size = sizeof(number) };
}

/* Return true if the low @size bytes of @value are known. */
bool value_has(struct value value, unsigned int size)
{
	return value.knowledge == VALUE_KNOWN && value.size >= size;
}

bool value_is_goal(struct value value, const struct facts *facts)
{
	return value_has(value, facts->goal_size) &&
	       !number_cut(value.number ^ facts->goal, facts->goal_size);
}

bool value_may_be_goal(struct value value, const struct facts *facts)
{
	unsigned int size = value.size < facts->goal_size ? value.size : facts->goal_size;

	if (value.knowledge == VALUE_KNOWN)
		return !number_cut(value.number ^ facts->goal, size);

	return value.knowledge == VALUE_UNKNOWN && !value.is_not_goal;
}

/* Return true if @value is what the storer has returned. */
bool value_is_result(struct value value, const struct facts *facts)
{
	return value_has(value, facts->storer_size) &&
	       !number_cut(value.number ^ facts->storer->result, facts->storer_size);
}

struct value value_unknown(const struct operation *op, __u32 call)
{
	return (struct value){ .origin = op->address, .call = call };
}
