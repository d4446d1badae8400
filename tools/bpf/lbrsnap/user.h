/* SPDX-License-Identifier: GPL-2.0 */
/* The programs and libraries of traced processes, and where those have mapped them. */
#ifndef LBRSNAP_USER_H
#define LBRSNAP_USER_H

#include <sys/stat.h>

#include <elfutils/libdwfl.h>

#include "debuginfo.h"

/*
 * objects.c: an object is one build of a program or a library. It stays valid.
 *
 * @fd: the file or a copy of it, or -1 while it is closed.
 * @debug_fd: a copy of the debug file that the process's container has, or -1.
 * @saved_as: its number in the capture, or 0.
 * @is_in_path: whether a branch lies in it, so that the user would miss its lines.
 */
struct object {
	struct object *next;
	const char *path, *build_id, *debug_package;
	struct stat info;
	int fd, debug_fd;
	Dwfl *dwfl;
	Dwfl_Module *module;
	struct units units;
	__u32 saved_as;
	bool is_copy, has_units, is_in_path, was_asked_about;
};

struct object *objects_next(const struct object *previous);
struct object *object_take(int fd, const char *path, bool copies, __u32 pid);
struct object *object_by_inode(dev_t device, __u64 inode);
struct object *object_saved_as(__u32 number);
void object_adopt(const struct object *saved);
Dwfl_Module *object_module(struct object *object);
Elf *object_elf(struct object *object);
Dwarf_Die *object_unit(struct object *object, __u64 *address);
const char *object_debug_package(struct object *object);
void objects_explain_missing_lines(void);

/* elffiles.c */
int open_regular(int at_path, struct stat *info);
const char *elf_build_id(Elf *elf);
const char *file_build_id(int fd);
int open_in_container(__u32 pid, const struct object *object);
int open_for_report(const struct object *object);
bool elf_offset_to_linked(Elf *elf, __u64 offset, __u64 *linked);
bool elf_linked_to_offset(Elf *elf, __u64 linked, __u64 *offset);

/* plt.c */
const char *plt_find(Elf *elf, __u64 linked, __u64 *offset);

/* packages.c */
const char *file_debug_package(const char *path);

/* maps.c: @name stays valid, and @time is when the mapping was made, or 0 if that is unknown. */
struct mapping {
	__u64 start, end, offset, inode, time;
	dev_t device;
	const char *name;
	struct object *object;
};

const char *maps_parse_line(struct mapping *mapping, bool *is_code, const char *text);
bool maps_find(struct mapping *mapping, const struct event *event, __u64 address);
struct object *maps_open_object(const struct mapping *mapping, __u32 pid, bool is_early);

/* mappings.c */
void mappings_watch(pid_t command_pid);
bool mappings_find(struct mapping *mapping, const struct event *event, __u64 address);

/*
 * user.c: @file, @object and @symbol are NULL if they are unknown, and stay valid.
 *
 * @linked: the address that the object's own symbols and debug info use.
 * @offset: the distance from the symbol.
 */
struct user_frame {
	__u64 address;
	const char *file;
	__u64 file_offset;
	struct object *object;
	__u64 linked;
	const char *symbol;
	__u64 offset;
	bool is_return;
};

void user_describe(struct user_frame *frame, const struct event *event, __u64 address);
bool user_find(struct user_frame *frame, const struct event *event, const struct user_stack *stack,
	       unsigned int i);
const struct place *user_lines(const struct user_frame *frame);
__u64 user_digest(const struct event *event, __u64 address);

/* user_targets.c: @is_ifunc says that the function only picks the one that does the work. */
struct user_function {
	const char *name;
	__u64 start, size;
	bool is_ifunc;
};

bool object_function(struct user_function *function, struct object *object, int index);
bool function_may_differ(Dwarf_Die *function, const char *name);

/* lines.c */
const struct place *lines_find_in(struct object *object, __u64 linked);
bool lines_find_function(Dwarf_Die *function, struct object *object, __u64 linked);

/*
 * unwind.c: @memory is a copy of the @size bytes from @sp on. @has_no_code says that the CPU
 * could fetch no instruction at @ip.
 */
struct thread {
	__u64 ip, sp, bp;
	const void *memory;
	size_t size;
	bool has_no_code;
};

void unwind(struct user_stack *stack, const struct event *event, struct thread thread);

#endif
