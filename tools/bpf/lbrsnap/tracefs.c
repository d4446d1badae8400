// SPDX-License-Identifier: GPL-2.0
/* Read and write the files of tracefs. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernel.h"

static const char *tracefs_top(void)
{
	return access("/sys/kernel/tracing/events", F_OK) ? "/sys/kernel/debug/tracing" :
							    "/sys/kernel/tracing";
}

char *tracefs_read(const char *file)
{
	return read_file(NULL, "%s/%s", tracefs_top(), file);
}

/* Append @text, because truncating a file there removes other people's probes. */
int tracefs_append(const char *file, const char *text)
{
	char *path = format("%s/%s", tracefs_top(), file);
	int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	int err = fd < 0 || write(fd, text, strlen(text)) < 0 ? -errno : 0;

	close(fd);
	free(path);
	return err;
}

/* Return true if ftrace cannot trace @name. If its list cannot be read, assume that it can. */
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
