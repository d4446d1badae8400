// SPDX-License-Identifier: GPL-2.0
/* Use debug info to find what a function calls, and where a function was inlined. */
#include <dwarf.h>
#include <string.h>

#include "debuginfo.h"

/* Return the name of the function that @die calls or is an inlined copy of, or NULL. */
static const char *origin_of(Dwarf_Die *die)
{
	Dwarf_Attribute attr;
	Dwarf_Die origin;

	if (!dwarf_attr(die, DW_AT_call_origin, &attr) &&
	    !dwarf_attr(die, DW_AT_abstract_origin, &attr))
		return NULL;

	return dwarf_formref_die(&attr, &origin) ? dwarf_diename(&origin) : NULL;
}

static void add_origins(struct strings *names, Dwarf_Die *parent, bool inlined)
{
	Dwarf_Die die;

	for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		bool wanted = inlined ? tag == DW_TAG_inlined_subroutine :
			      tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site;
		const char *name = wanted ? origin_of(&die) : NULL;

		if (name && !strings_have(names, name))
			strings_add(names, name);
		add_origins(names, &die, inlined);
	}
}

bool calls_find_function(Dwarf_Die *die, const struct symbol *symbol)
{
	__u64 address = symbol->start;
	Dwarf_Die *unit = debuginfo_unit(symbol, &address);

	for (int end = !unit || dwarf_child(unit, die); !end; end = dwarf_siblingof(die, die))
		if (dwarf_tag(die) == DW_TAG_subprogram && dwarf_haspc(die, address) > 0)
			return true;

	return false;
}

/* Add the functions that @symbol calls directly to @names. */
void calls_add_callees(struct strings *names, const struct symbol *symbol)
{
	Dwarf_Die function;

	if (calls_find_function(&function, symbol))
		add_origins(names, &function, false);
}

/* Return @name as @unit spells it, if it has such an inlined function, or else NULL. */
static const char *find_inlined(Dwarf_Die *unit, const char *name)
{
	Dwarf_Die die;

	for (int end = dwarf_child(unit, &die); !end; end = dwarf_siblingof(&die, &die))
		if (dwarf_tag(&die) == DW_TAG_subprogram && dwarf_hasattr(&die, DW_AT_inline) &&
		    !strcasecmp(dwarf_diename(&die) ?: "", name))
			return dwarf_diename(&die);

	return NULL;
}

static void add_inliners(struct strings *names, Dwarf_Die *unit, const char *name)
{
	static const size_t enough = 5;
	Dwarf_Die die;

	for (int end = dwarf_child(unit, &die); !end; end = dwarf_siblingof(&die, &die)) {
		struct strings inlined = {};

		if (dwarf_tag(&die) != DW_TAG_subprogram || dwarf_hasattr(&die, DW_AT_inline))
			continue;

		add_origins(&inlined, &die, true);
		if (strings_have(&inlined, name) && dwarf_diename(&die) && names->nr < enough &&
		    !strings_have(names, dwarf_diename(&die)))
			strings_add(names, dwarf_diename(&die));
		strings_free(&inlined);
	}
}

/*
 * Reading every compilation unit takes seconds. A misspelt name is not even in DWARF's
 * string table, which is much quicker to search. The linker may store a string as the
 * tail of a longer one, so compare the ends.
 */
static bool is_known_string(Dwarf *dwarf, const char *name)
{
	const char *text;
	size_t length, wanted = strlen(name);

	for (Dwarf_Off at = 0; (text = dwarf_getstring(dwarf, at, &length)); at += length + 1)
		if (length >= wanted && !strcasecmp(text + length - wanted, name))
			return true;

	return false;
}

/* Return true if @name is inlined in vmlinux, and add a few of its callers to @names. */
bool calls_find_inliners(struct strings *names, const char *name)
{
	Dwarf *dwarf = debuginfo_of_vmlinux();
	Dwarf_CU *at = NULL;
	Dwarf_Die unit;

	if (!dwarf || !is_known_string(dwarf, name))
		return false;

	while (!dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL)) {
		const char *spelt = find_inlined(&unit, name);

		if (spelt) {
			add_inliners(names, &unit, spelt);
			return true;
		}
	}

	return false;
}
