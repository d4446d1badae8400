// SPDX-License-Identifier: GPL-2.0
/* Helpers for memory, strings and small files. */
#include <fnmatch.h>
#include <pthread.h>
#include <search.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "util.h"

void *checked(void *allocation)
{
	if (allocation)
		return allocation;

	complain("out of memory");
	exit(EXIT_TOOL_FAILED);
}

/*
 * Make room for one more element in @array, which has @nr. The array doubles whenever
 * @nr is a power of two, so its capacity need not be stored.
 */
void *grow(void *array, size_t nr, size_t size)
{
	return nr & (nr - 1) ? array : checked(reallocarray(array, nr ? 2 * nr : 1, size));
}

__printf(1, 0) static char *vformat(const char *fmt, va_list args)
{
	char *text;

	return checked(vasprintf(&text, fmt, args) < 0 ? NULL : text);
}

char *format(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = vformat(fmt, args);
	va_end(args);
	return text;
}

/* Return the whole file with a NUL appended, or NULL. Store its length in @size, if given. */
char *read_file(size_t *size, const char *path_fmt, ...)
{
	size_t length = 0, room = 4096;
	char *path, *data;
	va_list args;
	FILE *file;

	va_start(args, path_fmt);
	path = vformat(path_fmt, args);
	va_end(args);
	file = fopen(path, "re");
	free(path);
	if (!file)
		return NULL;

	for (data = NULL; !feof(file) && !ferror(file); room *= 2) {
		data = checked(realloc(data, room + 1));
		length += fread(data + length, 1, room - length, file);
		data[length] = '\0';
	}

	if (ferror(file)) {
		free(data);
		data = NULL;
	}
	if (size)
		*size = length;
	fclose(file);
	return data;
}

bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

bool ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), wanted = strlen(suffix);

	return length >= wanted && !strcmp(text + length - wanted, suffix);
}

bool is_glob(const char *text)
{
	return strpbrk(text, "*?[");
}

/* The match ignores letter case. */
bool glob_matches(const char *glob, const char *name)
{
	return !fnmatch(glob, name, FNM_CASEFOLD);
}

static int by_text(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* Return a copy of @text that stays valid. Equal texts share one, which must not be changed. */
char *intern(const char *text)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static void *texts;
	char **found, *copy;

	pthread_mutex_lock(&lock);
	found = tfind(text, &texts, by_text) ?:
		checked(tsearch(checked(strdup(text)), &texts, by_text));
	copy = *found;
	pthread_mutex_unlock(&lock);
	return copy;
}

/* The result stays valid. */
const char *to_hex(const void *bytes, size_t size)
{
	char *hex = checked(calloc(size + 1, 2)), *lasting;

	for (size_t i = 0; i < size; i++)
		sprintf(hex + 2 * i, "%02x", ((const __u8 *)bytes)[i]);
	lasting = intern(hex);
	free(hex);
	return lasting;
}

void strings_add(struct strings *strings, const char *text)
{
	strings->items = grow(strings->items, strings->nr, sizeof(*strings->items));
	strings->items[strings->nr++] = checked(strdup(text));
}

void strings_add_list(struct strings *strings, const char *commas)
{
	static const char separators[] = ", \t\r\n";
	char *copy = checked(strdup(commas)), *rest = copy;

	while (rest) {
		const char *word = strsep(&rest, separators);

		if (*word)
			strings_add(strings, word);
	}
	free(copy);
}

bool strings_have(const struct strings *strings, const char *text)
{
	for (size_t i = 0; i < strings->nr; i++)
		if (!strcmp(strings->items[i], text))
			return true;

	return false;
}

char *strings_join(const struct strings *strings, const char *separator)
{
	char *all = format("%s", strings->nr ? strings->items[0] : "");

	for (size_t i = 1; i < strings->nr; i++) {
		char *longer = format("%s%s%s", all, separator, strings->items[i]);

		free(all);
		all = longer;
	}

	return all;
}

void strings_free(struct strings *strings)
{
	while (strings->nr)
		free(strings->items[--strings->nr]);
	free(strings->items);
	strings->items = NULL;
}

__u64 clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

/* This is the clock of bpf_ktime_get_ns(). */
__u64 now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

/* Compare two elements that each start with a string pointer, for qsort() and bsearch(). */
int by_string(const void *a, const void *b)
{
	return strcmp(*(const char * const *)a, *(const char * const *)b);
}

/* Do the same for elements that each start with a __u64. */
int by_u64(const void *a, const void *b)
{
	return (*(const __u64 *)a > *(const __u64 *)b) - (*(const __u64 *)a < *(const __u64 *)b);
}

/* Add @word to a 64-bit digest, with one round of the mixer of SplitMix64. */
__u64 mix(__u64 digest, __u64 word)
{
	digest = (digest ^ word) * 0xbf58476d1ce4e5b9;
	return digest ^ digest >> 31;
}
