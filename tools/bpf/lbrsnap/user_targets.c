// SPDX-License-Identifier: GPL-2.0
/* Turn each PATH:FUNCTION that the user typed into functions of a program or a library. */
#include <dwarf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "demangle.h"
#include "options.h"
#include "targets.h"
#include "user.h"

/* realpath() would turn a path below /proc/PID/root into that of the host's file. */
static struct object *open_program(const char *typed)
{
	struct object *object = NULL;
	char path[PATH_MAX] = "", *link;
	GElf_Ehdr header = {};
	struct stat info;
	int fd = open_regular(open(typed, O_PATH | O_CLOEXEC), &info);

	if (fd < 0) {
		complain("cannot read %s: %s. Check the path.", typed, strerror(errno));
	} else {
		link = format("/proc/self/fd/%d", fd);
		object = object_take(fd, readlink(link, path, sizeof(path) - 1) > 0 ? path : typed,
				     false, starts_with(typed, "/proc/") ? atoi(typed + 6) : 0);
		gelf_getehdr(object_elf(object), &header);
		free(link);
	}

	if (!object || (header.e_machine == EM_X86_64 && header.e_type != ET_REL))
		return object;

	complain("%s is not a program or a library for x86-64. %s", typed,
		 "For a script, name its interpreter.");
	return NULL;
}

/* Return false past the last symbol. The @name is NULL for one that is not a function's. */
bool object_function(struct user_function *function, struct object *object, int index)
{
	Dwfl_Module *module = object_module(object);
	GElf_Word section;
	GElf_Addr address;
	GElf_Sym symbol;
	const char *name = dwfl_module_getsym_info(module, index, &symbol, &address, &section, NULL,
						   NULL);
	int type = name ? GELF_ST_TYPE(symbol.st_info) : STT_NOTYPE;

	*function = (struct user_function){};
	if ((type == STT_FUNC || type == STT_GNU_IFUNC) && section != SHN_UNDEF)
		*function = (struct user_function){
			name, address, symbol.st_size, type == STT_GNU_IFUNC
		};
	return index < dwfl_module_getsymtab(module);
}

/*
 * Return true if the compiler may have dropped the function's result or some of its parameters.
 * GCC then renames the function. Clang does that to static ones unannounced.
 */
bool function_may_differ(Dwarf_Die *function, const char *name)
{
	Dwarf_Attribute attr;
	Dwarf_Die unit;

	dwarf_diecu(function, &unit, NULL, NULL);
	return strstr(name, ".isra") ||
	       (!dwarf_hasattr_integrate(function, DW_AT_external) &&
		strstr(dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &attr)) ?: "", "clang"));
}

static void find_signature(struct target *target)
{
	struct signature *signature = &target->signature;
	Dwarf_Die function;

	*signature = (struct signature){ .result_size = sizeof(__u64), .errors = ERRORS_ANY_WIDTH };
	if (!lines_find_function(&function, target->program, target->address))
		return;

	signature_from_dwarf(signature, &function);
	signature->result_unsure = signature->result_size &&
				   function_may_differ(&function, target->name);
}

struct search {
	struct object *object;
	const char *pattern;
	bool is_symbol, has_exact_case, has_ifunc;
	size_t nr_matches, nr_added;
};

/* A name may end in a version, or in the suffix of one of the compiler's variants. */
static bool is_exactly(const char *pattern, const char *name)
{
	return starts_with(name, pattern) && strchr("@.", name[strlen(pattern)]);
}

static bool is_chosen(const struct search *search, const char *name)
{
	/* The rest of a function that has been split is entered through its first part. */
	if (strstr(name, ".cold") || (strstr(name, ".part.") && !strchr(search->pattern, '.')))
		return false;

	/* A function of C has no other name by which to tell it from a method of C++. */
	if (search->is_symbol)
		return is_exactly(search->pattern, name);

	return symbol_matches(search->has_exact_case ? is_exactly : name_matches, search->pattern,
			      name);
}

static int add_if_chosen(struct search *search, const struct user_function *function)
{
	char *name = checked(strndup(function->name, strcspn(function->name, "@")));
	struct target target = {
		.name = name,
		.address = function->start,
		.program = search->object,
		.size = function->size,
		.reports = true,
		/* A name of C++ may stand for many functions, as a glob does. */
		.by_name = !is_glob(search->pattern) && name_matches(search->pattern, name),
	};
	bool is_match = is_chosen(search, name);
	int err = 0;

	search->nr_matches += is_match;
	search->has_ifunc |= is_match && function->is_ifunc;
	if (is_match && !function->is_ifunc && !targets_exclude(name)) {
		find_signature(&target);
		if (!options->only_failures || target_can_fail(&target)) {
			err = targets_append(&target);
			search->nr_added++;
		}
	}

	free(name);
	return err;
}

static void explain_no_target(const struct search *search, const char *path)
{
	if (!search->nr_matches)
		complain("%s has no function '%s'. It may be inlined, stripped or in a library. %s",
			 path, search->pattern, "To see the others, use --list with PATH:'*'.");
	else if (search->has_ifunc)
		complain("'%s' only picks a variant as %s is loaded. Trace '__%s_*' instead.",
			 search->pattern, path, search->pattern);
	else if (options->only_failures)
		complain("no function '%s' of %s returns %s", search->pattern, path,
			 targets_failing_results());
	else
		complain("--exclude leaves nothing of '%s'. Narrow its globs.", search->pattern);
}

/* Return 0, or -1 after a complaint. */
int user_targets_add(const char *typed)
{
	const char *name = function_colon(typed) + 1;
	char *path = checked(strndup(typed, name - 1 - typed));
	bool has_brackets = ends_with(name, "()") && !ends_with(name, "operator()");
	char *pattern = checked(strndup(name, strlen(name) - 2 * has_brackets));
	struct search search = { .object = open_program(path), .pattern = pattern };
	struct user_function function;
	int err = search.object ? 0 : -1;

	/* Unlike the kernel, a program may well have two names that differ only in case. */
	for (int i = 0; !err && object_function(&function, search.object, i); i++) {
		if (!function.name)
			continue;
		search.is_symbol |= is_exactly(pattern, function.name);
		search.has_exact_case |= symbol_matches(is_exactly, pattern, function.name);
	}
	for (int i = 0; !err && object_function(&function, search.object, i); i++)
		err = function.name ? add_if_chosen(&search, &function) : 0;

	if (!err && !search.nr_added) {
		explain_no_target(&search, path);
		err = -1;
	}

	free(pattern);
	free(path);
	return err;
}
