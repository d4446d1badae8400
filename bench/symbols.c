// SPDX-License-Identifier: GPL-2.0
/* Find the kernel's symbol for an address. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"

#define KALLSYMS	"/proc/kallsyms"
#define MAX_SYMBOLS	262144

static struct symbol symbols[MAX_SYMBOLS];
static size_t nr_symbols;

/* This reads the functions of vmlinux, which come first and in the order of their addresses. */
void read_symbols(void)
{
	FILE *file = fopen(KALLSYMS, "r");
	struct symbol *symbol = symbols;

	if (!file)
		err(1, KALLSYMS);

	while (symbol < symbols + MAX_SYMBOLS &&
	       fscanf(file, "%llx %*c %ms%*[^\n]", &symbol->start, &symbol->name) == 2 &&
	       strcmp(symbol->name, "_etext"))
		symbol++;

	nr_symbols = symbol - symbols;
	if (nr_symbols == MAX_SYMBOLS || !symbol->start)
		errx(1, "cannot find the end of the kernel's code in " KALLSYMS);
	fclose(file);
}

static int compare(const void *key, const void *element)
{
	const struct symbol *symbol = element;
	__u64 address = *(const __u64 *)key;

	return (address >= symbol[1].start) - (address < symbol->start);
}

struct symbol symbol_at(__u64 address)
{
	struct symbol *found = bsearch(&address, symbols, nr_symbols, sizeof(*found), compare);

	if (found)
		return *found;

	return (struct symbol){ address, is_kernel_address(address) ? "[generated]" : "[user]" };
}
