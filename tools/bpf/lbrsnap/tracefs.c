// SPDX-License-Identifier: GPL-2.0
/* What tracefs lists. */
#include <stdlib.h>
#include <string.h>

#include "lbrsnap.h"

char *tracefs_read(const char *file)
{
	return read_file(NULL, "/sys/kernel/tracing/%s", file) ?:
	       read_file(NULL, "/sys/kernel/debug/tracing/%s", file);
}

/* False also if there is no telling */
bool function_is_notrace(const char *name)
{
	static struct strings traceable;
	static bool is_loaded;

	if (!is_loaded) {
		char *text = tracefs_read("available_filter_functions");

		for (char *rest = text; rest;) {
			char *line = strsep(&rest, "\n");

			strings_add(&traceable, strsep(&line, " "));
		}
		if (text)
			qsort(traceable.items, traceable.nr, sizeof(name), by_string);
		is_loaded = true;
		free(text);
	}

	return traceable.nr &&
	       !bsearch(&name, traceable.items, traceable.nr, sizeof(name), by_string);
}
