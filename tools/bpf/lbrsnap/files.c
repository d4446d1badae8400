// SPDX-License-Identifier: GPL-2.0
/* --file: use debug info to find the code that comes from the chosen source files. */
#include <dwarf.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "debuginfo.h"
#include "options.h"
#include "targets.h"

/* A module is taken to lack debug info if this many of its functions have none. */
#define MAX_TRIES	16

/* @is_anchored is set if @text starts at the top of the kernel's tree. */
static struct file_glob {
	char *text;
	bool is_anchored;
	bool is_used;
} *globs;

/* The chosen code, at the running kernel's addresses */
static struct range {
	__u64 start, end;
} *ranges;
static size_t nr_ranges;

/* Such a glob must match from the top, or else net/ would also select drivers/net/. */
static bool starts_at_top(const char *glob)
{
	static const char * const tops[] = {
		"arch", "block", "certs", "crypto", "drivers", "fs", "include", "init", "io_uring",
		"ipc", "kernel", "lib", "mm", "net", "rust", "samples", "security", "sound", "virt",
	};
	size_t length = strcspn(glob, "/");

	for (size_t i = 0; i < ARRAY_SIZE(tops); i++)
		if (strlen(tops[i]) == length && !strncasecmp(glob, tops[i], length))
			return true;

	return false;
}

/* The source may have moved since the build, so drop the part of @path that leads to a tree. */
static const char *below_tree(const char *path)
{
	for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
		char *landmark = format("%.*s/kernel/sched/core.c", (int)(slash - path), path);
		bool is_top = !access(landmark, F_OK);

		free(landmark);
		if (is_top)
			return slash + 1;
	}

	return path;
}

static void parse_glob(struct file_glob *glob, const char *typed)
{
	const char *text = below_tree(typed);
	char *twice;

	while (starts_with(text, "./"))
		text += 1 + strspn(text + 1, "/");

	glob->text = format("%s%s", text, !*text || ends_with(text, "/") ? "*" : "");
	while ((twice = strstr(glob->text, "//")))
		memmove(twice, twice + 1, strlen(twice));
	glob->is_anchored = starts_at_top(glob->text);
}

/* A directory stands for all that is below it. */
static bool path_matches(const char *glob, const char *path)
{
	return !fnmatch(glob, path, FNM_CASEFOLD | FNM_LEADING_DIR);
}

static bool absolute_matches(const char *glob, const struct frame *frame)
{
	size_t top = frame->file - frame->path, length = strlen(frame->file);

	if (path_matches(glob, frame->path))
		return true;

	/* A path into a tree that is not on this machine can only be compared by its end. */
	return top && strncasecmp(glob, frame->path, top) && strlen(glob) > length &&
	       glob[strlen(glob) - length - 1] == '/' &&
	       !strcasecmp(glob + strlen(glob) - length, frame->file);
}

static bool matches(const struct file_glob *glob, const struct frame *frame)
{
	const char *tail = frame->file;

	if (*glob->text == '/')
		return absolute_matches(glob->text, frame);
	if (glob->is_anchored && *tail != '/')
		return path_matches(glob->text, tail);
	if (!glob->is_anchored && !strchr(glob->text, '/'))
		return glob_matches(glob->text, basename(tail));

	while (!path_matches(glob->text, tail)) {
		tail = strchr(tail, '/');
		if (!tail++)
			return false;
	}
	return true;
}

/* With @has_code, note that the globs that match have selected something. */
static bool is_chosen(Dwarf_Die *unit, const char *file, bool has_code)
{
	struct place place = {};
	bool found = false;

	if (!file)
		return false;

	place_add(&place, unit, NULL, file, 0);
	for (size_t i = 0; i < options->files.nr; i++) {
		if (matches(&globs[i], place.frames)) {
			globs[i].is_used |= has_code;
			found = true;
		}
	}
	place_clear(&place);
	return found;
}

/* Reading a unit's functions is slow, and its table of files tells whether that can pay. */
static bool includes_chosen(Dwarf_Die *unit)
{
	/* Most units include the same few hundred headers. */
	static __u64 unchosen[16381];
	Dwarf_Files *files;
	size_t nr;

	if (dwarf_getsrcfiles(unit, &files, &nr))
		return false;

	while (nr--) {
		const char *file = dwarf_filesrc(files, nr, NULL, NULL) ?: "";
		__u64 digest = 1, *slot;

		for (const char *c = file; *c; c++)
			digest = digest * 131 + *c;
		slot = &unchosen[digest % ARRAY_SIZE(unchosen)];
		if (*slot != digest && is_chosen(unit, file, false))
			return true;
		*slot = digest;
	}

	return false;
}

static void add_ranges(Dwarf_Die *die, __u64 bias)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
		ranges = grow(ranges, nr_ranges, sizeof(*ranges));
		ranges[nr_ranges++] = (struct range){ start + bias, end + bias };
	}
}

static bool has_code(Dwarf_Die *die)
{
	return dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges);
}

static void add_unit(Dwarf_Die *unit, __u64 bias)
{
	Dwarf_Die die;

	if (is_chosen(unit, dwarf_diename(unit), has_code(unit)))
		add_ranges(unit, bias);
	if (!includes_chosen(unit))
		return;

	for (int end = dwarf_child(unit, &die); !end; end = dwarf_siblingof(&die, &die))
		if (dwarf_tag(&die) == DW_TAG_subprogram && has_code(&die) &&
		    is_chosen(unit, dwarf_decl_file(&die), true))
			add_ranges(&die, bias);
}

/* Add the chosen code of the module that has @symbol. Return false if it has no debug info. */
static bool add_module_of(const struct symbol *symbol)
{
	__u64 address = symbol->start;
	Dwarf_Die *known = debuginfo_unit(symbol, &address), unit;
	Dwarf_CU *at = NULL;

	if (!known)
		return false;

	while (!dwarf_get_units(dwarf_cu_getdwarf(known->cu), at, &at, NULL, NULL, &unit, NULL))
		add_unit(&unit, symbol->start - address);
	return true;
}

static int by_start(const void *a, const void *b)
{
	const struct range *x = a, *y = b;

	return (x->start > y->start) - (x->start < y->start);
}

/* A function's range may lie within its unit's, and a binary search needs them apart. */
static void merge_ranges(void)
{
	size_t last = 0;

	if (!nr_ranges)
		return;

	qsort(ranges, nr_ranges, sizeof(*ranges), by_start);
	for (size_t i = 1; i < nr_ranges; i++) {
		if (ranges[i].start > ranges[last].end)
			ranges[++last] = ranges[i];
		else if (ranges[i].end > ranges[last].end)
			ranges[last].end = ranges[i].end;
	}
	nr_ranges = last + 1;
}

static int check_used(bool has_debuginfo)
{
	if (!has_debuginfo) {
		complain("--file needs debug info. Install it, or use --vmlinux or --debug-dir.");
		return -1;
	}

	for (size_t i = 0; i < options->files.nr; i++) {
		if (globs[i].is_used)
			continue;
		complain("no function comes from a file '%s': misspelt, all inlined, or %s?",
			 options->files.items[i],
			 options->modules.nr ? "not in --module" : "in a module not loaded");
		return -1;
	}

	return 0;
}

/* Search the modules that @is_wanted accepts. Return 0, or -1 after a complaint. */
int files_load(bool (*is_wanted)(const struct symbol *symbol))
{
	bool has_debuginfo = false, is_done = false;
	const char *module = "";
	unsigned int tries = 0;

	globs = checked(calloc(options->files.nr, sizeof(*globs)));
	for (size_t i = 0; i < options->files.nr; i++)
		parse_glob(&globs[i], options->files.items[i]);

	for (const struct symbol *symbol = NULL; (symbol = symbols_next(symbol));) {
		if (!symbol_is_function(symbol) || !is_wanted(symbol))
			continue;

		if (strcmp(module, symbol->module ?: "")) {
			module = symbol->module ?: "";
			is_done = false;
			tries = 0;
		}
		if (!is_done && (!symbol->module || tries++ < MAX_TRIES))
			is_done = add_module_of(symbol);
		has_debuginfo |= is_done;
	}

	merge_ranges();
	return check_used(has_debuginfo);
}

static int by_containing(const void *address, const void *element)
{
	const struct range *range = element;

	return (*(const __u64 *)address >= range->end) - (*(const __u64 *)address < range->start);
}

bool files_have(const struct symbol *symbol)
{
	return nr_ranges &&
	       bsearch(&symbol->start, ranges, nr_ranges, sizeof(*ranges), by_containing);
}
