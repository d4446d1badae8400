// SPDX-License-Identifier: GPL-2.0
/* --args: find the parameters of a program's function in its debug info. */
#include <dwarf.h>
#include <string.h>

#include "capture.h"
#include "user.h"

/* Other languages, such as Go and Rust, have calling conventions of their own. */
static bool follows_system_v(Dwarf_Die *function)
{
	Dwarf_Die unit;

	switch (dwarf_srclang(dwarf_diecu(function, &unit, NULL, NULL))) {
	case DW_LANG_C:
	case DW_LANG_C89:
	case DW_LANG_C99:
	case DW_LANG_C11:
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
		return true;
	default:
		return false;
	}
}

static bool is_float(Dwarf_Die *die)
{
	Dwarf_Word encoding = 0;
	Dwarf_Attribute attr;
	Dwarf_Die type;

	if (die_find_type(&type, die))
		dwarf_formudata(dwarf_attr(&type, DW_AT_encoding, &attr), &encoding);
	return encoding == DW_ATE_float;
}

static enum param_kind kind_of(const struct signature *value, Dwarf_Die *param)
{
	Dwarf_Die type, pointee;

	if (!value->result_size)
		return PARAM_UNKNOWN;
	if (value->result_bool)
		return PARAM_BOOL;
	if (!value->result_pointer)
		return value->result_signed ? PARAM_SIGNED : PARAM_UNSIGNED;

	return die_find_type(&type, param) && die_find_type(&pointee, &type) &&
	       !strcmp(dwarf_diename(&pointee) ?: "", "char") ? PARAM_STRING : PARAM_POINTER;
}

static void add_params(struct params *params, Dwarf_Die *function, bool is_lost)
{
	struct signature value;
	unsigned int slot = 0;
	Dwarf_Die die;

	for (int end = dwarf_child(function, &die); !end && params->nr < MAX_ARGS;
	     end = dwarf_siblingof(&die, &die)) {
		struct param *param;

		if (dwarf_tag(&die) != DW_TAG_formal_parameter)
			continue;

		param = params_add(params, dwarf_diename(&die) ?: "");
		if (is_float(&die))
			continue;

		/* How many registers a struct takes depends on its members. */
		signature_from_dwarf(&value, &die);
		is_lost |= !value.result_size || slot == NR_ARGUMENTS;
		if (is_lost)
			continue;

		param->kind = kind_of(&value, &die);
		param->size = value.result_size;
		params->layout.arg_at[params->nr - 1] = function_registers[slot++];
	}
}

/* Return why the arguments cannot be shown, or NULL. */
const char *user_params_find(struct params *params, const struct target *target)
{
	Dwarf_Die function, result;
	Dwarf_Attribute attr;

	if (hook_is_exit(target->hook))
		return "a probe at the return cannot see them, but --entry can";
	if (!lines_find_function(&function, target->program, target->address) ||
	    strchr(target->name, '.') || function_may_differ(&function, target->name) ||
	    !follows_system_v(&function))
		return "the debug info does not say where this very function has them";

	/* A copy of a function that is also inlined may list its parameters in another order. */
	dwarf_formref_die(dwarf_attr(&function, DW_AT_abstract_origin, &attr), &function);

	/* The address for a struct that is returned may come first. */
	add_params(params, &function,
		   die_find_type(&result, &function) && !is_float(&function) &&
		   !target->signature.result_size);
	return NULL;
}
