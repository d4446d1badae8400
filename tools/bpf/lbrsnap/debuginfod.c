// SPDX-License-Identifier: GPL-2.0
/*
 * Fetch debug info and source from the servers in DEBUGINFOD_URLS. libdebuginfod brings curl
 * and a TLS library with it, so it is loaded only for those who set that variable.
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "debuginfo.h"
#include "options.h"

#define LIBRARY		"libdebuginfod.so.1"

/* A length of 0 says that a build ID is given in hex. */
#define IN_HEX		0

static int (*find_debuginfo)(void *client, const char *id, int length, char **path);
static int (*find_source)(void *client, const char *id, int length, const char *file, char **path);

/* What is being fetched, until the user has been told */
static const char *unannounced;

static int on_progress(void *client __unused, long done __unused, long total)
{
	if (unannounced && total > 0) {
		complain("fetching the debug info of %s from DEBUGINFOD_URLS", unannounced);
		unannounced = NULL;
	}
	return 0;
}

bool debuginfod_is_wanted(void)
{
	const char *urls = getenv("DEBUGINFOD_URLS");

	return urls && urls[strspn(urls, " ")] && !options->no_lines;
}

static void *client(void)
{
	void (*set_progress)(void *client, int (*report)(void *, long, long));
	void *(*begin)(void), *library;
	static bool was_tried;
	static void *opened;

	if (was_tried || !debuginfod_is_wanted())
		return opened;

	was_tried = true;
	library = dlopen(LIBRARY, RTLD_NOW);
	if (!library) {
		complain("DEBUGINFOD_URLS needs " LIBRARY ". Install the package debuginfod.");
		return NULL;
	}

	begin = dlsym(library, "debuginfod_begin");
	set_progress = dlsym(library, "debuginfod_set_progressfn");
	find_debuginfo = dlsym(library, "debuginfod_find_debuginfo");
	find_source = dlsym(library, "debuginfod_find_source");
	opened = checked(begin());
	set_progress(opened, on_progress);
	return opened;
}

/* Return the path of the fetched file, which the caller must free, or NULL. */
char *debuginfod_fetch(const char *build_id, const char *name)
{
	char *path = NULL;

	unannounced = name;
	if (*build_id && client())
		close(find_debuginfo(client(), build_id, IN_HEX, &path));
	unannounced = NULL;
	return path;
}

/* Return the text of the source file that was compiled as @file, or NULL. */
char *debuginfod_read_source(const char *build_id, const char *file)
{
	char *path = NULL, *text;

	if (build_id && *build_id && client())
		close(find_source(client(), build_id, IN_HEX, file, &path));

	text = path ? read_file(NULL, "%s", path) : NULL;
	free(path);
	return text;
}
