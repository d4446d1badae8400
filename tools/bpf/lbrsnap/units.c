// SPDX-License-Identifier: GPL-2.0
/*
 * Find the compilation unit that has an address. Before version 0.191, libdw can do that
 * only with .debug_aranges, which Clang does not write.
 */
#include <stdlib.h>

#include "debuginfo.h"

struct unit_range {
	Dwarf_Addr start, end;
	Dwarf_Die unit;
};

static int by_start(const void *a, const void *b)
{
	const struct unit_range *x = a, *y = b;

	return (x->start > y->start) - (x->start < y->start);
}

void units_index(struct units *units, Dwarf *dwarf)
{
	struct unit_range range;
	Dwarf_CU *at = NULL;
	Dwarf_Addr base;

	while (!dwarf_get_units(dwarf, at, &at, NULL, NULL, &range.unit, NULL)) {
		for (ptrdiff_t next = 0;;) {
			next = dwarf_ranges(&range.unit, next, &base, &range.start, &range.end);
			if (next <= 0)
				break;
			if (range.start >= range.end)
				continue;
			units->ranges = grow(units->ranges, units->nr, sizeof(range));
			units->ranges[units->nr++] = range;
		}
	}

	if (units->nr)
		qsort(units->ranges, units->nr, sizeof(range), by_start);
}

static int by_containing(const void *address, const void *element)
{
	const struct unit_range *range = element;

	return (*(const __u64 *)address >= range->end) - (*(const __u64 *)address < range->start);
}

Dwarf_Die *units_find(const struct units *units, __u64 address)
{
	struct unit_range *range = units->nr ?
		bsearch(&address, units->ranges, units->nr, sizeof(*range), by_containing) : NULL;

	return range ? &range->unit : NULL;
}
