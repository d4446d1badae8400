// SPDX-License-Identifier: GPL-2.0
/* Kernel text symbols, from /proc/kallsyms. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lbrsnap.h"

#define KALLSYMS	"/proc/kallsyms"

/*
 * kallsyms has no sizes, so a symbol ends where the next begins. Outside
 * vmlinux that may be far off, past memory that belongs to nothing.
 */
#define MAX_LOOSE_SIZE	(16 << 10)

static int by_start(const void *a, const void *b)
{
	const struct symbol *x = a, *y = b;

	return (x->start > y->start) - (x->start < y->start);
}

static int add_symbol(struct symbols *symbols, size_t *capacity, const char *line)
{
	struct symbol symbol = {};
	char type;

	if (symbols->nr == *capacity) {
		size_t larger = *capacity * 2 + 1;
		struct symbol *table = reallocarray(symbols->table, larger, sizeof(*table));

		if (!table)
			return -1;
		symbols->table = table;
		*capacity = larger;
	}

	if (sscanf(line, "%llx %c %ms [%m[^]]", &symbol.start, &type, &symbol.name,
		   &symbol.module) < 3)
		return -1;

	/* Data and the section ends only serve to end the symbol before them. */
	if (!strchr("tTwW", type) || !strcmp(symbol.name, "_etext") ||
	    !strcmp(symbol.name, "_einittext")) {
		free(symbol.name);
		symbol.name = NULL;
	}

	symbols->table[symbols->nr++] = symbol;
	return 0;
}

static void set_ends(struct symbols *symbols)
{
	for (size_t i = 0; i < symbols->nr; i++) {
		struct symbol *symbol = &symbols->table[i];
		__u64 next = i + 1 < symbols->nr ? symbol[1].start : ~0ULL;

		if ((symbol->module || next == ~0ULL) && next - symbol->start > MAX_LOOSE_SIZE)
			next = symbol->start + MAX_LOOSE_SIZE;
		symbol->end = next;
	}
}

int symbols_load(struct symbols *symbols)
{
	FILE *file = fopen(KALLSYMS, "re");
	size_t capacity = 0, line_size = 0;
	int err = file ? 0 : -1;
	char *line = NULL;

	while (!err && getline(&line, &line_size, file) > 0)
		err = add_symbol(symbols, &capacity, line);

	if (err)
		complain("cannot read " KALLSYMS ": %s", strerror(errno));
	free(line);
	if (file)
		fclose(file);
	if (err)
		return err;

	qsort(symbols->table, symbols->nr, sizeof(*symbols->table), by_start);
	if (!symbols->nr || !symbols->table[symbols->nr - 1].start) {
		complain(KALLSYMS " hides its addresses. Run: sysctl kernel.kptr_restrict=1");
		return -1;
	}

	set_ends(symbols);
	return 0;
}

static int contains(const void *key, const void *element)
{
	const struct symbol *symbol = element;
	__u64 address = *(const __u64 *)key;

	return (address >= symbol->end) - (address < symbol->start);
}

const struct symbol *symbols_find(const struct symbols *symbols, __u64 address)
{
	const struct symbol *symbol = bsearch(&address, symbols->table, symbols->nr,
					      sizeof(*symbol), contains);

	return symbol && symbol->name ? symbol : NULL;
}

void symbols_free(struct symbols *symbols)
{
	for (size_t i = 0; i < symbols->nr; i++) {
		free(symbols->table[i].name);
		free(symbols->table[i].module);
	}
	free(symbols->table);
}
