// SPDX-License-Identifier: GPL-2.0
/* Kernel text symbols, from /proc/kallsyms. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "saved.h"

#ifndef KALLSYMS
#define KALLSYMS	"/proc/kallsyms"
#endif

#define PAGE_BYTES	4096

/* The symbols as they were when the tool started. loaded.c knows of later code. */
static struct symbol_table initial;

static bool is_boot_alias(const char *name)
{
	return starts_with(name, "__pi_");
}

/*
 * Sort by address, and put the best name of each address first. Among equally good
 * names, keep the order of kallsyms, because the kernel lists its preferred name first.
 */
static int by_start(const void *a, const void *b)
{
	const struct symbol *x = a, *y = b;

	if (x->start != y->start)
		return x->start > y->start ? 1 : -1;
	if (!x->name != !y->name)
		return x->name ? -1 : 1;
	if (x->name && is_boot_alias(x->name) != is_boot_alias(y->name))
		return is_boot_alias(x->name) ? 1 : -1;
	return (x->name > y->name) - (x->name < y->name);
}

/* A label marks the edge of a range of code, and would hide the function at its address. */
static bool is_label(const char *name)
{
	return *name == '_' &&
	       (!strcmp(name, "_stext") || !strcmp(name, "_text") || !strcmp(name, "_etext") ||
		ends_with(name, "_text_start") || ends_with(name, "_text_end") ||
		ends_with(name, "_thunk_array"));
}

/* Parse a line of kallsyms: "ADDRESS TYPE NAME", followed by "\t[MODULE]" for a module. */
static void add_symbol(struct symbol_table *table, char *line)
{
	static bool was_freed;
	struct symbol symbol = { .start = strtoull(line, &line, 16) };
	char *module;

	if (strlen(line) < 4)
		return;

	module = strchr(line, '\t');
	if (module) {
		*module = '\0';
		symbol.module = module + 2;
		*strchrnul(symbol.module, ']') = '\0';
	}

	/* Ignore init code. kallsyms still lists it, but its memory was freed after boot. */
	was_freed |= !strcmp(line + 3, "_sinittext");
	if (strchr("tTwW", line[1]) && !is_label(line + 3) && !was_freed)
		symbol.name = line + 3;
	symbol.is_static = line[1] == 't';
	was_freed &= !!strcmp(line + 3, "_einittext");

	if (!strcmp(line + 3, "_etext"))
		table->end_of_vmlinux = symbol.start;
	table->has_bpf |= symbol_is_bpf(&symbol);

	table->symbols = grow(table->symbols, table->nr, sizeof(symbol));
	table->symbols[table->nr++] = symbol;
}

static bool same_module(const struct symbol *one, const struct symbol *other)
{
	return one->module && other->module ? !strcmp(one->module, other->module) :
					      one->module == other->module;
}

/*
 * kallsyms gives no sizes, so a symbol is taken to end where the next one begins. That
 * fails for the last symbol of a module, which may be followed by unrelated memory, so
 * such a symbol ends with its own page. So does each page of code that ftrace or
 * kprobes generate, because those pages are allocated one by one.
 */
static void set_ends(struct symbol *table, size_t nr_symbols)
{
	const struct symbol *next = NULL;

	for (size_t i = nr_symbols; i--;) {
		struct symbol *symbol = &table[i];
		__u64 page_end = (symbol->start | (PAGE_BYTES - 1)) + 1;

		if (i + 1 < nr_symbols && symbol[1].start != symbol->start)
			next = symbol + 1;

		symbol->end = next ? next->start : page_end;
		if (symbol->module && symbol->end > page_end &&
		    (!next->name || !same_module(symbol, next) || symbol_is_probe_page(symbol)))
			symbol->end = page_end;
	}
}

/* Return the last entry that starts at or below @address. Of aliases, return the best one. */
static struct symbol *find_below(const struct symbol_table *table, __u64 address)
{
	struct symbol *symbols = table->symbols;
	size_t low = 0, high = table->nr;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (symbols[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}

	while (low > 1 && symbols[low - 2].start == symbols[low - 1].start)
		low--;
	return low ? &symbols[low - 1] : NULL;
}

/*
 * A BPF trampoline is at most a page long. It may still cross a page boundary, because
 * it shares memory with BPF programs. Give every BPF symbol up to a page here;
 * set_program_end() then gives programs their exact length.
 */
static void set_trampoline_ends(struct symbol *table, size_t nr_symbols)
{
	for (struct symbol *symbol = table; symbol + 1 < table + nr_symbols; symbol++) {
		if (!symbol_is_bpf(symbol))
			continue;
		symbol->end = symbol->start + PAGE_BYTES;
		if (symbol->end > symbol[1].start)
			symbol->end = symbol[1].start;
	}
}

static void set_program_end(void *table, __u64 start, __u32 length)
{
	struct symbol *symbol = find_below(table, start);

	if (symbol_is_bpf(symbol) && start - symbol->start < PAGE_BYTES)
		symbol->end = start + length;
}

/* Fill in the empty @table. Call symbol_table_free() even if this fails. */
int symbol_table_read(struct symbol_table *table)
{
	table->text = read_file(NULL, KALLSYMS);
	if (!table->text) {
		complain("cannot read " KALLSYMS ": %s. The kernel needs CONFIG_KALLSYMS.",
			 strerror(errno));
		return -1;
	}

	for (char *rest = table->text; rest;)
		add_symbol(table, strsep(&rest, "\n"));

	qsort(table->symbols, table->nr, sizeof(*table->symbols), by_start);
	if (!table->nr || !table->symbols[table->nr - 1].start) {
		complain(KALLSYMS " hides its addresses. That needs CAP_SYSLOG, and: %s",
			 "sysctl kernel.kptr_restrict=1");
		return -1;
	}

	set_ends(table->symbols, table->nr);
	set_trampoline_ends(table->symbols, table->nr);
	bpf_visit_functions(set_program_end, table);
	return 0;
}

const struct symbol *symbol_table_find(const struct symbol_table *table, __u64 address)
{
	const struct symbol *symbol = find_below(table, address);

	return symbol && symbol->name && address < symbol->end ? symbol : NULL;
}

void symbol_table_free(struct symbol_table *table)
{
	free(table->symbols);
	free(table->text);
	*table = (struct symbol_table){};
}

int symbols_load(void)
{
	return symbol_table_read(&initial);
}

__u64 symbols_end_of_vmlinux(void)
{
	return is_report() ? host()->text_end : initial.end_of_vmlinux;
}

/* Iterate over all symbols, including aliases. Pass NULL to get the first. */
const struct symbol *symbols_next(const struct symbol *previous)
{
	const struct symbol *symbol = previous ? previous + 1 : initial.symbols;
	const struct symbol *end = initial.symbols + initial.nr;

	while (symbol < end && !symbol->name)
		symbol++;
	return symbol < end ? symbol : NULL;
}

const struct symbol *symbols_find(__u64 address)
{
	const struct symbol *symbol = symbol_table_find(&initial, address);

	if (is_report())
		return saved_symbol_at(address);

	/* A module may have gone since the start, so loaded.c decides what to save of those. */
	return symbol && symbol->module ? symbol : facts_note_symbol(symbol);
}

const struct symbol *symbols_find_name(const char *name)
{
	const struct symbol *symbol = symbols_next(NULL);

	if (is_report())
		return saved_get(BLOCK_NAME, name);

	while (symbol && strcmp(symbol->name, name))
		symbol = symbols_next(symbol);
	return facts_note_name(name, symbol);
}

/* Return true if @symbol is a BPF program or a BPF trampoline. @symbol may be NULL. */
bool symbol_is_bpf(const struct symbol *symbol)
{
	return symbol && symbol->module && !strcmp(symbol->module, "bpf");
}

/* Return true if @symbol is a page of code that ftrace or kprobes generated. */
bool symbol_is_probe_page(const struct symbol *symbol)
{
	return starts_with(symbol->module ?: "", "__builtin__");
}

bool symbol_is_own_program(const struct symbol *symbol)
{
	return symbol_is_bpf(symbol) && glob_matches("bpf_prog_*_" PROGRAM_NAME, symbol->name);
}

/* Return true for a real function, and false for padding, generated code or a cold part. */
bool symbol_is_function(const struct symbol *symbol)
{
	return !symbol_is_bpf(symbol) && !symbol_is_probe_page(symbol) &&
	       !starts_with(symbol->name, "__pfx_") && !starts_with(symbol->name, "__cfi_") &&
	       !strstr(symbol->name, ".cold") && !is_boot_alias(symbol->name);
}
