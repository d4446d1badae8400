// SPDX-License-Identifier: GPL-2.0
/*
 * List the files that may have the debug info of vmlinux or of a module. libdwfl's own
 * search ends at the first file of the right name, even if that is from another build.
 */
#include <fts.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "debuginfo.h"
#include "options.h"

struct search {
	file_trial_t *try_file;
	void *context;
	bool is_done;
};

static void offer(struct search *search, const char *path)
{
	if (!search->is_done && !access(path, R_OK))
		search->is_done = search->try_file(search->context, path);
}

/* Offer @stem with each ending that a debug file may have, and then free @stem. */
static void offer_variants(struct search *search, char *stem)
{
	static const char * const endings[] = { "", ".debug", ".zst", ".xz", ".gz" };

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		char *path = format("%s%s", stem, endings[i]);

		offer(search, path);
		free(path);
	}
	free(stem);
}

static void offer_by_build_id(struct search *search, const char *id)
{
	for (size_t i = 0; *id && i <= options->debug_dirs.nr; i++) {
		const char *top = i < options->debug_dirs.nr ? options->debug_dirs.items[i] :
							      DEBUG_ROOT;

		offer_variants(search, format("%s/.build-id/%.2s/%s", top, id, id + 2));
	}
}

static void offer_fetched(struct search *search, const char *build_id, const char *name)
{
	char *path = search->is_done ? NULL : debuginfod_fetch(build_id, name);

	if (path)
		offer(search, path);
	free(path);
}

void debugfiles_try_vmlinux(file_trial_t *try_file, void *context, const char *build_id)
{
	struct search search = { try_file, context, false };
	const char *release = host()->release;

	offer_by_build_id(&search, build_id);
	for (size_t i = 0; i < options->debug_dirs.nr; i++)
		offer_variants(&search, format("%s/vmlinux", options->debug_dirs.items[i]));

	offer_variants(&search, format(DEBUG_ROOT "/boot/vmlinux-%s", release));
	offer_variants(&search, format(DEBUG_ROOT "/lib/modules/%s/vmlinux", release));
	offer_variants(&search, format("/lib/modules/%s/build/vmlinux", release));
	offer_variants(&search, format("/lib/modules/%s/vmlinux", release));
	offer_variants(&search, format("/boot/vmlinux-%s", release));
	offer_variants(&search, format("./vmlinux"));
	offer_fetched(&search, build_id, "the kernel");
}

/* A module's file name may have '-' where its name has '_', and a suffix such as .xz. */
static bool is_module_file(const char *file, const char *name)
{
	while (*name && (*file == *name || (*file == '-' && *name == '_'))) {
		file++;
		name++;
	}

	return !*name && (!strcmp(file, ".ko") || starts_with(file, ".ko."));
}

/* Offer the module's files in the directory tree at @top, and then free @top. */
static void offer_tree(struct search *search, const char *name, char *top)
{
	char * const tops[] = { top, NULL };
	FTS *walk = fts_open(tops, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	FTSENT *entry;

	while (walk && !search->is_done && (entry = fts_read(walk))) {
		if (entry->fts_level && entry->fts_name[0] == '.')
			fts_set(walk, entry, FTS_SKIP);
		else if (is_module_file(entry->fts_name, name))
			offer(search, entry->fts_path);
	}

	if (walk)
		fts_close(walk);
	free(top);
}

/* @vmlinux is the path of the kernel's debug info, or NULL. */
void debugfiles_try_module(file_trial_t *try_file, void *context, const char *build_id,
			   const char *name, const char *vmlinux)
{
	char *beside_vmlinux = vmlinux ? realpath(vmlinux, NULL) : NULL;
	struct search search = { try_file, context, false };
	const char *release = host()->release;

	offer_by_build_id(&search, build_id);
	for (size_t i = 0; i < options->debug_dirs.nr; i++)
		offer_tree(&search, name, format("%s", options->debug_dirs.items[i]));

	offer_tree(&search, name, format(DEBUG_ROOT "/lib/modules/%s", release));
	offer_tree(&search, name, format("/lib/modules/%s", release));
	if (beside_vmlinux && strcmp(dirname(beside_vmlinux), "/"))
		offer_tree(&search, name, format("%s", beside_vmlinux));
	free(beside_vmlinux);
	offer_fetched(&search, build_id, name);
}
