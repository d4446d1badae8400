// SPDX-License-Identifier: GPL-2.0
/* Keep the programs and libraries that traced processes have mapped, and their debug info. */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "options.h"
#include "user.h"

#define MAX_COPIED_BYTES	(512 << 20)
#define MAX_OPEN		256

/* The thread of mappings.c adds objects too. Only the main thread uses libdwfl. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct object *objects;

/* Pass NULL to get the first. */
struct object *objects_next(const struct object *previous)
{
	struct object *next;

	pthread_mutex_lock(&lock);
	next = previous ? previous->next : objects;
	pthread_mutex_unlock(&lock);
	return next;
}

static struct object *add(const struct object *description)
{
	struct object *object = checked(malloc(sizeof(*object)));

	*object = *description;
	object->fd = -1;
	object->debug_fd = -1;
	object->next = objects;
	objects = object;
	return object;
}

/*
 * A file that stays open would make the command fail to unmount its file system, so keep a
 * copy instead. This closes @fd, and returns -1 if there is no room.
 */
static int copy_and_close(int fd)
{
	static off_t copied;
	off_t size = lseek(fd, 0, SEEK_END), done = 0;
	int copy = size > 0 && size <= MAX_COPIED_BYTES - copied ?
		   memfd_create("lbrsnap", MFD_CLOEXEC) : -1;

	while (copy >= 0 && done < size && sendfile(copy, fd, &done, size - done) > 0)
		;
	close(fd);
	if (copy >= 0 && done == size) {
		copied += size;
		return copy;
	}

	close(copy);
	return -1;
}

static bool is_same_file(const struct stat *one, const struct stat *other)
{
	return one->st_dev == other->st_dev && one->st_ino == other->st_ino &&
	       one->st_size == other->st_size &&
	       !memcmp(&one->st_mtim, &other->st_mtim, sizeof(one->st_mtim));
}

/* Take over the file @fd, which the process @pid knows as @path. */
struct object *object_take(int fd, const char *path, bool copies, __u32 pid)
{
	struct object new = { .path = intern(path) }, *object;
	int debug_fd = -1;

	fstat(fd, &new.info);
	pthread_mutex_lock(&lock);
	for (object = objects; object && !is_same_file(&object->info, &new.info);)
		object = object->next;

	if (!object) {
		new.build_id = file_build_id(fd);
		object = add(&new);
		debug_fd = pid && !options->no_lines ? open_in_container(pid, object) : -1;
		object->debug_fd = debug_fd < 0 ? -1 : copy_and_close(debug_fd);
	}

	if (object->fd < 0) {
		object->fd = copies ? copy_and_close(fd) : fd;
		object->is_copy = copies && object->fd >= 0;
	} else {
		close(fd);
	}

	pthread_mutex_unlock(&lock);
	return object;
}

/* Return the latest object that was this file, or NULL. */
struct object *object_by_inode(dev_t device, __u64 inode)
{
	struct object *object = objects_next(NULL);

	while (object && (object->info.st_dev != device || object->info.st_ino != inode))
		object = object->next;
	return object;
}

struct object *object_saved_as(__u32 number)
{
	struct object *object = objects;

	while (object && object->saved_as != number)
		object = object->next;
	return object;
}

/* A capture gives an object again once it knows the package. */
void object_adopt(const struct object *saved)
{
	struct object *object = object_saved_as(saved->saved_as) ?: add(saved);

	object->debug_package = saved->debug_package;
}

/* libdwfl asks a second time for the file that dwz has moved the shared parts to. */
static int find_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			  const char *file, const char *link, GElf_Word checksum, char **path)
{
	struct object *object = *data;
	Dwarf_Addr debug_bias;

	dwfl_module_info(module, NULL, NULL, NULL, &debug_bias, NULL, NULL, NULL);
	if (object->debug_fd >= 0 && debug_bias == (Dwarf_Addr)-1)
		return fcntl(object->debug_fd, F_DUPFD_CLOEXEC, 0);

	/* Only the standard search asks debuginfod. */
	return (options->no_lines ? dwfl_build_id_find_debuginfo : dwfl_standard_find_debuginfo)
		(module, data, name, base, file, link, checksum, path);
}

/* Return libdwfl's usual places for debug files, and those of --debug-dir. */
static char *search_path(void)
{
	struct strings places = {};

	strings_add(&places, ":.debug:" DEBUG_ROOT);
	for (size_t i = 0; i < options->debug_dirs.nr; i++)
		strings_add(&places, realpath(options->debug_dirs.items[i], NULL) ?: "");
	return strings_join(&places, ":");
}

static void close_all(void)
{
	pthread_mutex_lock(&lock);
	for (struct object *object = objects; object; object = object->next) {
		dwfl_end(object->dwfl);
		free(object->units.ranges);
		object->units = (struct units){};
		object->has_units = false;
		object->dwfl = NULL;
		object->module = NULL;
		if (!object->is_copy) {
			close(object->fd);
			object->fd = -1;
		}
	}
	pthread_mutex_unlock(&lock);
}

static char *debug_path;

static const Dwfl_Callbacks callbacks = {
	.find_debuginfo = find_debuginfo,
	.debuginfo_path = &debug_path,
};

/* Return NULL if the file is missing or is no ELF file. The result lasts until the next call. */
Dwfl_Module *object_module(struct object *object)
{
	static unsigned int nr_opened;
	void **data;
	int fd;

	if (object->dwfl || (object->fd < 0 && !is_report()))
		return object->module;

	fd = is_report() ? open_for_report(object) : fcntl(object->fd, F_DUPFD_CLOEXEC, 0);
	if (!(++nr_opened % MAX_OPEN))
		close_all();

	/* At this base, a module has the addresses that its file gives. */
	debug_path = debug_path ?: search_path();
	object->dwfl = checked(dwfl_begin(&callbacks));
	object->module = fd < 0 ? NULL : dwfl_report_elf(object->dwfl, object->path, object->path,
							 fd, 0, true);
	dwfl_report_end(object->dwfl, NULL, NULL);
	if (!object->module) {
		close(fd);
		return NULL;
	}

	dwfl_module_info(object->module, &data, NULL, NULL, NULL, NULL, NULL, NULL);
	*data = object;
	return object->module;
}

Elf *object_elf(struct object *object)
{
	Dwarf_Addr bias;

	return dwfl_module_getelf(object_module(object), &bias);
}

/* This is debuginfo_unit() for an object. */
Dwarf_Die *object_unit(struct object *object, __u64 *address)
{
	Dwarf_Addr bias;
	Dwarf *dwarf = options->no_lines ? NULL :
		       dwfl_module_getdwarf(object_module(object), &bias);

	if (!dwarf)
		return NULL;

	if (!object->has_units)
		units_index(&object->units, dwarf);
	object->has_units = true;
	*address -= bias;
	return units_find(&object->units, *address);
}

/* This is slow, so call it only once tracing has ended. */
const char *object_debug_package(struct object *object)
{
	struct stat info;

	if (!is_report() && !object->was_asked_about && !stat(object->path, &info) &&
	    is_same_file(&info, &object->info))
		object->debug_package = file_debug_package(object->path);
	object->was_asked_about = true;
	return object->debug_package;
}

void objects_explain_missing_lines(void)
{
	for (struct object *object = NULL; !options->no_lines && (object = objects_next(object));) {
		Dwarf_Addr bias;

		if (!object->is_in_path || object->has_units ||
		    dwfl_module_getdwarf(object_module(object), &bias))
			continue;

		if (object_debug_package(object))
			complain("no source lines for %s. Install %s, or set DEBUGINFOD_URLS.",
				 object->path, object->debug_package);
		else if (is_report() && !*object->build_id)
			complain("no source lines for %s. Link it with --build-id.", object->path);
		else
			complain("no source lines for %s. %s%s%s.", object->path,
				 "Build it with -g, or use --debug-dir",
				 *object->build_id ? " for build ID " : "", object->build_id);
	}
}
