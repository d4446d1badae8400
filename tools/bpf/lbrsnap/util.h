/* SPDX-License-Identifier: GPL-2.0 */
/* Helpers that every stage of the tool uses. */
#ifndef LBRSNAP_UTIL_H
#define LBRSNAP_UTIL_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#include <linux/types.h>

/* These are the statuses of env(1) and timeout(1), which a command is unlikely to use itself. */
#define EXIT_TOOL_FAILED	125
#define EXIT_CANNOT_RUN		126
#define EXIT_NOT_FOUND		127

#define NS_PER_SECOND		1000000000ULL

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define __printf(fmt, args)	__attribute__((format(printf, fmt, args)))
#define __unused		__attribute__((unused))

static inline bool is_kernel_address(__u64 address)
{
	return (__s64)address < 0;
}

/* util.c: these functions end the program if memory runs out, so callers need not check. */
struct strings {
	char **items;
	size_t nr;
};

void *checked(void *allocation);
void *grow(void *array, size_t nr, size_t size);
__printf(1, 2) char *format(const char *fmt, ...);
__printf(2, 3) char *read_file(size_t *size, const char *path_fmt, ...);
bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);
bool glob_matches(const char *glob, const char *name);
bool is_glob(const char *text);
char *intern(const char *text);
const char *to_hex(const void *bytes, size_t size);
void strings_add(struct strings *strings, const char *text);
void strings_add_list(struct strings *strings, const char *commas);
bool strings_have(const struct strings *strings, const char *text);
char *strings_join(const struct strings *strings, const char *separator);
void strings_free(struct strings *strings);
int by_string(const void *a, const void *b);
int by_u64(const void *a, const void *b);
__u64 clock_ns(clockid_t clock);
__u64 now_ns(void);
__u64 mix(__u64 digest, __u64 word);

/* result.c */
const char *error_name(unsigned int error);

/* message.c */
int print_escaped(FILE *out, const char *text);
void print_json_string(FILE *out, const char *text);
void print_json_member(FILE *out, const char *before, const char *name, const char *text);
void print_shell_word(FILE *out, const char *text);
__printf(1, 2) void complain(const char *fmt, ...);
void complaints_copy_to(void (*listener)(const char *text));

#endif
