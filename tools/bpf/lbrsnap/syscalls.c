// SPDX-License-Identifier: GPL-2.0
/* The names of system calls, and the types of their arguments. */
#include <stdlib.h>
#include <string.h>

#include "saved.h"

/* The Makefile takes these from the C library's headers, which may lack the newest calls. */
static const char * const names[2][MAX_SYSCALLS] = {
	{
#include "syscalls_64.inc"
	}, {
#include "syscalls_32.inc"
	},
};

/* Return NULL if the number has no name. */
const char *syscall_name(unsigned int number, bool is_32_bit)
{
	return number < MAX_SYSCALLS ? names[is_32_bit][number] : NULL;
}

/* Set @wanted for each call that @typed selects. Return 0, or -1 after a complaint. */
int syscalls_choose(__u8 wanted[2][MAX_SYSCALLS], const char *typed)
{
	const char *start = strncasecmp(typed, "sys_", 4) ? typed : typed + 4;
	char *pattern = checked(strndup(start, strcspn(start, "(")));
	bool found = false;

	for (int is_32_bit = 0; is_32_bit < 2; is_32_bit++) {
		for (int i = 0; i < MAX_SYSCALLS; i++) {
			if (names[is_32_bit][i] && glob_matches(pattern, names[is_32_bit][i])) {
				wanted[is_32_bit][i] = true;
				found = true;
			}
		}
	}

	free(pattern);
	if (!found)
		complain("there is no system call '%s'. %s", typed,
			 "If it is part of the command, put -- first.");
	return found ? 0 : -1;
}

/* Return the name that the kernel's source has for a system call. The caller must free it. */
char *syscall_kernel_name(const char *name)
{
	static const char * const renamed[] = { "stat", "lstat", "fstat", "fstatat", "uname" };

	for (size_t i = 0; i < ARRAY_SIZE(renamed); i++)
		if (!strcasecmp(name, renamed[i]))
			return format("new%s", name);
	if (!strcasecmp(name, "sendfile"))
		return format("%s64", name);

	return format("%s", strcasecmp(name, "umount2") ? name : "umount");
}

/* @field is as in "const char * filename". */
static enum argument_type type_of(const char *field)
{
	const char *name = strrchr(field, ' ');

	if (strchr(field, '*') != strrchr(field, '*'))
		return ARGUMENT_POINTER;
	if (strstr(field, "char *") && strstr(name, "buf"))
		return starts_with(field, "const ") ? ARGUMENT_BUFFER : ARGUMENT_POINTER;
	if (strstr(field, "char *"))
		return ARGUMENT_STRING;
	if (starts_with(field, "const void *") || strstr(field, "void * data"))
		return ARGUMENT_MAYBE_STRING;
	if (strchr(field, '*') || strstr(name, "addr") || strstr(name, "start"))
		return ARGUMENT_POINTER;
	if (ends_with(name, "dfd"))
		return ARGUMENT_DIRECTORY;
	if (strstr(field, "mode_t"))
		return ARGUMENT_MODE;
	if (strstr(field, "long") || strstr(field, "size_t") || strstr(field, "off_t") ||
	    strstr(field, "64"))
		return ARGUMENT_LONG;

	return ARGUMENT_INT;
}

static bool read_fields(struct strings *fields, const char *own_name)
{
	char *file = format("events/syscalls/sys_enter_%s/format", own_name);
	char *text = tracefs_read(file), *rest = text ? strstr(text, "__syscall_nr") : NULL;
	bool found = rest;

	while (rest && fields->nr < NR_ARGUMENTS && (rest = strstr(rest, "field:"))) {
		const char *field = strsep(&rest, ";") + strlen("field:");

		/* Newer kernels add the text of some arguments after them. */
		if (!strchr(field, ' ') || starts_with(field, "__data_loc"))
			break;
		strings_add(fields, field);
	}

	free(text);
	free(file);
	return found;
}

/*
 * Add the parameters of the call that the kernel calls @own_name to @fields, each as in
 * "int fd". Return false if the kernel has no tracepoint that describes them.
 */
bool syscall_fields(struct strings *fields, const char *own_name)
{
	const struct strings *saved = is_report() ? saved_get(BLOCK_SYSCALL, own_name) : NULL;

	for (size_t i = 0; saved && i < saved->nr; i++)
		strings_add(fields, saved->items[i]);
	if (is_report() || !read_fields(fields, own_name))
		return saved;

	facts_note_syscall(own_name, fields);
	return true;
}

/* Fill in the types of a call's arguments, and return their number. Without any, all are long. */
unsigned int syscall_arguments(enum argument_type types[NR_ARGUMENTS], const char *name)
{
	char *own_name = syscall_kernel_name(name);
	struct strings fields = {};
	unsigned int nr = syscall_fields(&fields, own_name) ? fields.nr : NR_ARGUMENTS;

	for (unsigned int i = 0; i < nr; i++)
		types[i] = fields.nr ? type_of(fields.items[i]) : ARGUMENT_LONG;

	strings_free(&fields);
	free(own_name);
	return nr;
}
