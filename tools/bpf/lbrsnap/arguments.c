// SPDX-License-Identifier: GPL-2.0
/* Write a system call's name and arguments as a C programmer would. */
#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "print.h"

/* Larger numbers are more often flags, commands or addresses, which read better in hex. */
#define MAX_DECIMAL	0x4000

char *failure_name(const struct failure *failure, const struct diagnosis *diagnosis)
{
	const char *name = syscall_name(failure->number, failure->is_32_bit);

	if (!name && diagnosis->syscall)
		name = syscall_of_function(diagnosis->syscall->function->name);

	return name && strcmp(name, "ni_syscall") ? format("%s", name) :
						    format("syscall_%u", failure->number);
}

static char *quote(const char *text, size_t length)
{
	char *quoted;
	size_t size;
	FILE *out = checked(open_memstream(&quoted, &size));

	fputc('"', out);
	for (const unsigned char *c = (const void *)text; c < (const unsigned char *)text + length;
	     c++) {
		if (*c == '\n')
			fputs("\\n", out);
		else if (*c == '"' || *c == '\\')
			fprintf(out, "\\%c", *c);
		else
			fprintf(out, isprint(*c) ? "%c" : "\\x%02x", *c);
	}
	fputs(length == STRING_SIZE - 1 ? "\"..." : "\"", out);

	checked(fclose(out) ? NULL : quoted);
	return quoted;
}

static bool is_text(const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (!isprint((unsigned char)text[i]) && !isspace((unsigned char)text[i]))
			return false;

	return length;
}

static char *format_argument(const struct failure *failure, unsigned int i, enum argument_type type)
{
	const char *text = failure->has_string & 1 << i ? failure->strings[i] : NULL;
	size_t length = text ? strnlen(text, STRING_SIZE - 1) : 0;
	__s64 number = failure->arguments[i];

	if (type == ARGUMENT_BUFFER && i + 1 < NR_ARGUMENTS && failure->arguments[i + 1] < length)
		length = failure->arguments[i + 1];
	if (text && (type == ARGUMENT_STRING || (type > ARGUMENT_STRING && is_text(text, length))))
		return quote(text, length);

	if (type >= ARGUMENT_POINTER)
		return format(number ? "%#llx" : "NULL", number);
	if (type == ARGUMENT_MODE)
		return format("%#ho", (unsigned short)number);
	if (type == ARGUMENT_DIRECTORY && (__s32)number == AT_FDCWD)
		return format("AT_FDCWD");

	if (type < ARGUMENT_LONG || failure->is_32_bit)
		number = (__s32)number;
	if (number > -MAX_DECIMAL && number <= MAX_DECIMAL)
		return format("%lld", number);

	return format("%#llx", type < ARGUMENT_LONG ? (__u32)number : failure->arguments[i]);
}

void failure_arguments(struct strings *texts, const struct failure *failure, const char *name)
{
	static struct {
		enum argument_type types[NR_ARGUMENTS];
		unsigned int nr;
		bool is_known;
	} cache[2][MAX_SYSCALLS], *entry;

	entry = &cache[failure->is_32_bit][failure->number < MAX_SYSCALLS ? failure->number :
									    MAX_SYSCALLS - 1];
	if (!entry->is_known)
		entry->nr = syscall_arguments(entry->types, name);
	entry->is_known = true;

	for (unsigned int i = 0; i < entry->nr; i++) {
		char *text = format_argument(failure, i, entry->types[i]);

		strings_add(texts, text);
		free(text);
	}
}
