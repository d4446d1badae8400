// SPDX-License-Identifier: GPL-2.0
/*
 * lbr-unit symbol|path|unit|text|json|shell ARG...
 * Pass each ARG to one of the tool's functions and print the result, for unit.py to check.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "saved.h"

/* These stand in for the parts of the tool that need a kernel. */
#define THUNK_PAGE	0xffffffffc0400000

const struct options *const options = &(struct options){ .filter = DEFAULT_FILTER };
struct target *targets = &(struct target){ .hook = HOOK_FENTRY };

const struct target *targets_find(__u64 address __unused)
{
	return NULL;
}

bool hook_is_exit(enum hook hook __unused)
{
	return false;
}

const struct symbol *loaded_find(__u64 address, const struct event *event __unused)
{
	return symbols_find(address);
}

bool loaded_bpf_has_names(void)
{
	return true;
}

const struct host *host(void)
{
	return NULL;
}

const struct symbol *saved_symbol_at(__u64 address __unused)
{
	return NULL;
}

void *saved_get(enum block type __unused, const char *name __unused)
{
	return NULL;
}

const struct symbol *facts_note_symbol(const struct symbol *symbol)
{
	return symbol;
}

const struct symbol *facts_note_name(const char *name __unused, const struct symbol *symbol)
{
	return symbol;
}

size_t text_read(void *buffer, size_t size, __u64 address)
{
	memcpy(buffer, address == THUNK_PAGE ? "\x41\xff\xe3" : "\x90\x90\x90", size);
	return size;
}

/*
 * @text has records as FROM>TO/SPEC, oldest first. Print "k" or "t" for each that is in the path,
 * as it is the kernel's or the tracer's, and "!" if the path was interrupted.
 */
static void print_path(char *text)
{
	struct event event = {};
	struct path path;

	while (*text) {
		memmove(event.records + 1, event.records,
			event.nr_records++ * sizeof(*event.records));
		event.records->from = strtoull(text, &text, 16);
		event.records->to = strtoull(text + 1, &text, 16);
		event.records->spec = strtoul(text + 1, &text, 10);
	}

	path_build(&path, &event);
	for (unsigned int i = 0; i < path.nr; i++)
		putchar(path.branches[i].is_tracers ? 't' : 'k');
	fputs(path.interrupted ? "!" : "", stdout);
}

/* @text is an address in the file "program". */
static void print_unit(const char *text)
{
	struct units units = {};
	Dwarf_Die *unit;

	units_index(&units, dwarf_begin(open("program", O_RDONLY), DWARF_C_READ));
	unit = units_find(&units, strtoull(text, NULL, 16));
	fputs(unit ? dwarf_diename(unit) : "-", stdout);
}

static void print_symbol(const char *text)
{
	const struct symbol *symbol = symbols_find(strtoull(text, NULL, 16));

	fputs(symbol ? symbol->name : "-", stdout);
}

int main(int argc, char **argv)
{
	if ((!strcmp(argv[1], "symbol") || !strcmp(argv[1], "path")) && symbols_load())
		return 1;

	for (int i = 2; i < argc; i++) {
		if (!strcmp(argv[1], "symbol"))
			print_symbol(argv[i]);
		else if (!strcmp(argv[1], "path"))
			print_path(argv[i]);
		else if (!strcmp(argv[1], "unit"))
			print_unit(argv[i]);
		else if (!strcmp(argv[1], "text"))
			print_escaped(stdout, argv[i]);
		else if (!strcmp(argv[1], "json"))
			print_json_string(stdout, argv[i]);
		else
			print_shell_word(stdout, argv[i]);
		putchar('\n');
	}

	return 0;
}
