// SPDX-License-Identifier: GPL-2.0
/* --module and --file: the part of the kernel from which functions are chosen. */
#include <stdlib.h>
#include <string.h>

#include "options.h"
#include "targets.h"

static struct strings modules;

/* Turn what may be the path of a module's file into the name that the kernel uses. */
static void add_module_glob(const char *typed)
{
	char *glob = format("%s", basename(typed)), *suffix = strcasestr(glob, ".ko");
	bool in_brackets = false;

	if (suffix && (!suffix[3] || suffix[3] == '.'))
		*suffix = '\0';

	for (char *c = glob; *c; c++) {
		in_brackets = *c == '[' || (in_brackets && *c != ']');
		if (*c == '-' && !in_brackets)
			*c = '_';
	}

	strings_add(&modules, glob);
	free(glob);
}

/* The kernel itself goes by "vmlinux", but a glob such as '*' means only real modules. */
static bool is_in(const char *glob, const struct symbol *symbol)
{
	return symbol->module ? glob_matches(glob, symbol->module) : !strcasecmp(glob, "vmlinux");
}

static bool is_in_modules(const struct symbol *symbol)
{
	for (size_t i = 0; i < modules.nr; i++)
		if (is_in(modules.items[i], symbol))
			return true;

	return !modules.nr;
}

static bool is_loaded(const char *glob)
{
	for (const struct symbol *symbol = NULL; (symbol = symbols_next(symbol));)
		if (is_in(glob, symbol) && symbol_is_function(symbol))
			return true;

	return false;
}

/* Return 0, or -1 after a complaint. */
int scope_load(void)
{
	for (size_t i = 0; i < options->modules.nr; i++) {
		add_module_glob(options->modules.items[i]);
		if (is_loaded(modules.items[i]))
			continue;

		complain("no loaded module matches '%s'. Load it, or use --file if built in.",
			 options->modules.items[i]);
		return -1;
	}

	return options->files.nr ? files_load(is_in_modules) : 0;
}

bool scope_has(const struct symbol *symbol)
{
	return is_in_modules(symbol) && (!options->files.nr || files_have(symbol));
}

/* Return the options that set the scope, for a message, or NULL if it is the whole kernel. */
const char *scope_options(void)
{
	if (options->files.nr)
		return options->modules.nr ? "--file and --module" : "--file";
	return options->modules.nr ? "--module" : NULL;
}
