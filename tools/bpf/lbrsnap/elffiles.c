// SPDX-License-Identifier: GPL-2.0
/* Open the files of programs and libraries, whose names come from processes and captures. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <elfutils/libdwelf.h>

#include "options.h"
#include "user.h"

/*
 * A path may lead to a device or a FIFO, so look at the file through O_PATH first. This
 * closes that descriptor, @at_path, and returns one for reading, or -1.
 */
int open_regular(int at_path, struct stat *info)
{
	char *path = format("/proc/self/fd/%d", at_path);
	int fd = -1, err = errno;

	if (at_path >= 0 && !fstat(at_path, info)) {
		errno = S_ISDIR(info->st_mode) ? EISDIR : ENOEXEC;
		fd = S_ISREG(info->st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
		err = errno;
	}

	close(at_path);
	free(path);
	errno = err;
	return fd;
}

/* Both functions return "" if there is no build ID. */
const char *elf_build_id(Elf *elf)
{
	const void *bytes = NULL;
	ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;

	return to_hex(bytes, size > 0 ? size : 0);
}

const char *file_build_id(int fd)
{
	const char *id;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	id = elf_build_id(elf);
	elf_end(elf);
	return id;
}

/* Open @path, and free it. With a @root, symbolic links cannot lead out of that directory. */
static int open_build(int root, char *path, const struct object *object)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
	struct stat info;
	int fd = open_regular(root < 0 ? open(path, O_PATH | O_CLOEXEC) :
				syscall(SYS_openat2, root, path, &how, sizeof(how)), &info);

	free(path);
	if (fd >= 0 && !strcmp(file_build_id(fd), object->build_id))
		return fd;

	close(fd);
	return -1;
}

static char *path_by_id(const char *top, const struct object *object)
{
	return format("%s/.build-id/%.2s/%s.debug", top, object->build_id, object->build_id + 2);
}

/* Return the debug file that the process @pid would find for @object, or -1. */
int open_in_container(__u32 pid, const struct object *object)
{
	char *path = format("/proc/%u/root", pid);
	int root = *object->build_id ? open(path, O_PATH | O_CLOEXEC) : -1, fd = -1;

	if (root >= 0)
		fd = open_build(root, path_by_id(DEBUG_ROOT, object), object);
	if (root >= 0 && fd < 0)
		fd = open_build(root, format("%s.debug", object->path), object);

	close(root);
	free(path);
	return fd;
}

/* Return a file on this machine with the build ID that a capture gives for @object, or -1. */
int open_for_report(const struct object *object)
{
	const char *name = basename(object->path);
	char *fetched;
	int fd = -1;

	if (!*object->build_id)
		return -1;

	for (size_t i = 0; fd < 0 && i < options->debug_dirs.nr + 2; i++) {
		const char *top = i < options->debug_dirs.nr ? options->debug_dirs.items[i] :
				  i == options->debug_dirs.nr ? DEBUG_ROOT : ".";

		fd = open_build(-1, path_by_id(top, object), object);
		fd = fd < 0 ? open_build(-1, format("%s/%s.debug", top, name), object) : fd;
		fd = fd < 0 ? open_build(-1, format("%s/%s", top, name), object) : fd;
	}

	fd = fd < 0 ? open_build(-1, format("%s", object->path), object) : fd;
	fetched = fd < 0 ? debuginfod_fetch(object->build_id, object->path) : NULL;
	return fetched ? open_build(-1, fetched, object) : fd;
}

static bool translate(Elf *elf, __u64 from, __u64 *to, bool is_from_offset)
{
	GElf_Phdr segment;

	for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++) {
		__u64 within = from - (is_from_offset ? segment.p_offset : segment.p_vaddr);

		if (segment.p_type == PT_LOAD && within < segment.p_filesz) {
			*to = within + (is_from_offset ? segment.p_vaddr : segment.p_offset);
			return true;
		}
	}

	return false;
}

/* Both functions return false if that part of the file is not loaded. */
bool elf_offset_to_linked(Elf *elf, __u64 offset, __u64 *linked)
{
	return translate(elf, offset, linked, true);
}

bool elf_linked_to_offset(Elf *elf, __u64 linked, __u64 *offset)
{
	return translate(elf, linked, offset, false);
}
