// SPDX-License-Identifier: GPL-2.0
/* Find the source file and line of an address, and the functions that are inlined there. */
#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "saved.h"

#define MAX_SCOPES	64

/* This is the file of SOURCE_ANCHOR. */
#define ANCHOR_FILE	"kernel/sched/core.c"

/* The cache has a fixed size, so that memory use does not grow during a long trace. */
static struct cached_place {
	__u64 address;
	const void *owner;	/* a symbol or an object */
	struct place place;
} cache[8191];

/* Remove "./" and "dir/../" from @path, in place. */
static char *tidy(char *path)
{
	char *found, *before;

	while ((found = strstr(path, "/./")))
		memmove(found, found + 2, strlen(found + 2) + 1);

	for (found = path; (found = strstr(found, "/../"));) {
		before = memrchr(path, '/', found - path);
		if (before && !starts_with(before, "/../"))
			found = memmove(before, found + 3, strlen(found + 3) + 1);
		else
			found += 3;
	}

	return path;
}

static const char *directory_of(Dwarf_Die *unit)
{
	Dwarf_Attribute attr;

	return dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attr));
}

static char *full_path(Dwarf_Die *unit, const char *file)
{
	const char *dir = directory_of(unit);

	/* libdw has already prefixed @dir if the file lies in the unit's own directory. */
	if (*file == '/' || !dir || (starts_with(file, dir) && file[strlen(dir)] == '/'))
		return tidy(format("%s", file));
	return tidy(format("%s/%s", dir, file));
}

static const char *source_top(void)
{
	const struct symbol *anchor;
	static char *top;
	Dwarf_Die *unit;
	__u64 address;
	char *file;

	if (top)
		return top;

	anchor = symbols_find_name(SOURCE_ANCHOR);
	address = anchor ? anchor->start : 0;
	unit = anchor ? debuginfo_unit(anchor, &address) : NULL;
	top = unit ? full_path(unit, dwarf_diename(unit) ?: "") : format("%s", "");
	file = strstr(top, ANCHOR_FILE);
	*(file ?: top) = '\0';
	return top;
}

/* A program has no known top, so its files are named from where they were compiled. */
static size_t length_of_top(const struct frame *frame, Dwarf_Die *unit)
{
	const char *top = frame->is_user ? directory_of(unit) ?: "" : source_top();
	size_t length = starts_with(frame->path, top) ? strlen(top) : 0;

	if (!frame->is_user)
		return length;
	return *top == '/' && length && frame->path[length] == '/' ? length + 1 : 0;
}

static void add_frame(struct place *place, Dwarf_Die *unit, Dwarf_Die *function, const char *file,
		      unsigned int line, bool is_user)
{
	const char *name = function ? dwarf_diename(function) : NULL;
	struct frame frame = { .path = full_path(unit, file), .line = line, .is_user = is_user };

	frame.function = name ? format("%s", name) : NULL;
	frame.file = frame.path + length_of_top(&frame, unit);
	frame.build_id = debuginfo_build_id(unit);

	place->frames = grow(place->frames, place->nr, sizeof(frame));
	place->frames[place->nr++] = frame;
}

/* Add a frame of the kernel to @place. @function may be NULL. */
void place_add(struct place *place, Dwarf_Die *unit, Dwarf_Die *function, const char *file,
	       unsigned int line)
{
	add_frame(place, unit, function, file, line, false);
}

static bool is_function(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_subprogram || dwarf_tag(die) == DW_TAG_inlined_subroutine;
}

/*
 * Fill @functions with the function that contains @address, followed by the functions
 * that are inlined at that address, outermost first. Return their number.
 */
static int find_functions(Dwarf_Die *functions, Dwarf_Die *unit, __u64 address)
{
	Dwarf_Die die;
	int end = dwarf_child(unit, &die), nr = 0;

	while (!end && nr < MAX_SCOPES) {
		bool is_scope = is_function(&die) || dwarf_tag(&die) == DW_TAG_lexical_block;

		/* A namespace of C++ or Rust has no addresses of its own. */
		if (!nr && dwarf_tag(&die) == DW_TAG_namespace)
			nr = find_functions(functions, &die, address);
		if (nr && dwarf_tag(&die) == DW_TAG_namespace)
			break;

		if (!is_scope || dwarf_haspc(&die, address) <= 0) {
			end = dwarf_siblingof(&die, &die);
			continue;
		}

		if (is_function(&die))
			functions[nr++] = die;
		end = dwarf_child(&die, &die);
	}

	return nr;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attr;
	Dwarf_Word number = 0;

	dwarf_formudata(dwarf_attr(die, name, &attr), &number);
	return number;
}

static void find_frames(struct place *place, Dwarf_Die *unit, __u64 address, bool is_user)
{
	Dwarf_Die functions[MAX_SCOPES];
	Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, address) : NULL;
	const char *file = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
	Dwarf_Files *files;
	int line, nr;

	if (!file || dwarf_lineno(row, &line) || dwarf_getsrcfiles(unit, &files, NULL))
		return;

	nr = find_functions(functions, unit, address);
	add_frame(place, unit, nr ? &functions[nr - 1] : NULL, file, line, is_user);

	while (--nr > 0) {
		file = dwarf_filesrc(files, number_of(&functions[nr], DW_AT_call_file), NULL, NULL);
		if (file)
			add_frame(place, unit, &functions[nr - 1], file,
				  number_of(&functions[nr], DW_AT_call_line), is_user);
	}
}

void place_clear(struct place *place)
{
	while (place->nr--) {
		free(place->frames[place->nr].function);
		free(place->frames[place->nr].path);
		free(place->frames[place->nr].text);
	}
	free(place->frames);
	*place = (struct place){};
}

/* Set @place to the cache's entry. Return true if it is new, and so must be filled in. */
static bool is_new(struct place **place, __u64 address, const void *owner)
{
	struct cached_place *entry = &cache[address % ARRAY_SIZE(cache)];

	*place = &entry->place;
	if (entry->address == address && entry->owner == owner)
		return false;

	place_clear(*place);
	entry->address = address;
	entry->owner = owner;
	return owner && !options->no_lines;
}

/* The result lives in the cache, so it is valid only until the next call. @symbol may be NULL. */
const struct place *lines_find(__u64 address, const struct symbol *symbol)
{
	struct place *place;
	struct frame frame;
	Dwarf_Die *unit;

	if (!is_new(&place, address, symbol))
		return place;

	if (!symbol_is_bpf(symbol)) {
		unit = debuginfo_unit(symbol, &address);
		find_frames(place, unit, address, false);
	} else if (starts_with(symbol->name, "bpf_prog_") &&
		   (is_report() ? saved_bpf_line : bpf_line_find)(&frame, address)) {
		place->frames = grow(NULL, 0, sizeof(frame));
		place->frames[place->nr++] = frame;

		/* The line is that of whichever program has the address now. */
		if (!loaded_is_live(symbol))
			place_clear(place);
	}

	return place;
}

/* This is lines_find() for a program or a library. */
const struct place *lines_find_in(struct object *object, __u64 linked)
{
	struct place *place;
	Dwarf_Die *unit;

	if (is_new(&place, linked, object)) {
		unit = object_unit(object, &linked);
		find_frames(place, unit, linked, true);
	}

	return place;
}

/* Set @function to the one in @object that starts at @linked. Return false if there is none. */
bool lines_find_function(Dwarf_Die *function, struct object *object, __u64 linked)
{
	Dwarf_Die functions[MAX_SCOPES], *unit = object_unit(object, &linked);

	if (!unit || !find_functions(functions, unit, linked))
		return false;

	*function = functions[0];
	return true;
}
