// SPDX-License-Identifier: GPL-2.0
/* --list: print the chosen targets. */
#include <stdlib.h>
#include <string.h>

#include "demangle.h"
#include "options.h"
#include "print.h"
#include "user.h"

static const char *module_of(const struct target *target)
{
	const struct symbol *symbol = target->address ? symbols_find(target->address) : NULL;

	if (target->program)
		return target->program->path;

	return symbol ? symbol->module : NULL;
}

static void print_line(const struct target *target)
{
	const char *name = readable_name(target->name);

	print_escaped(stdout, name);
	if (name != target->name) {
		putchar(' ');
		print_escaped(stdout, target->name);
	}
	if (module_of(target)) {
		fputs(" [", stdout);
		print_escaped(stdout, module_of(target));
		putchar(']');
	}
	puts(target->reports ? "" : " (inside)");
}

static void print_object(const struct target *target)
{
	fputs("{\"target\":", stdout);
	print_json_string(stdout, target->name);
	fputs(",\"module\":", stdout);
	print_json_string(stdout, module_of(target));
	printf(target->address ? ",\"address\":\"0x%llx\"" : ",\"address\":null", target->address);
	printf(",\"inside\":%s}\n", target->reports ? "false" : "true");
}

static int by_name(const void *a, const void *b)
{
	const struct target *x = a, *y = b;

	return y->reports - x->reports ?: strcmp(x->name, y->name) ?:
	       (x->address > y->address) - (x->address < y->address);
}

void list_print(void)
{
	struct target *sorted = checked(calloc(nr_targets, sizeof(*sorted)));

	memcpy(sorted, targets, nr_targets * sizeof(*sorted));
	qsort(sorted, nr_targets, sizeof(*sorted), by_name);
	for (size_t i = 0; i < nr_targets; i++)
		(options->json ? print_object : print_line)(&sorted[i]);
	free(sorted);
}
