// SPDX-License-Identifier: GPL-2.0
/*
 * lbr-logged FILE
 *
 * Make calls fail, and write the model's log of the branches during each to FILE. The log is too
 * short for a traced interrupt, so each call is repeated until one runs without any.
 */
#include <cpuid.h>
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../../model/queries.h"

#define MAX_TRIES	200

struct answer {
	__u32 a, b, c, d;
};

static struct answer entries[LOG_SIZE];

static struct answer ask(enum query_leaf leaf, __u32 number)
{
	struct answer answer;

	__cpuid_count(leaf, number, answer.a, answer.b, answer.c, answer.d);
	return answer;
}

/* The size of the call's buffer tells it from the others. */
static bool try_call(FILE *out, const char *name, int number, const char *path)
{
	__u32 interrupts = ask(QUERY_STATS, 0).d, first = ask(QUERY_LOG_KIND, 0).b, nr;

	if (!syscall(SYS_readlinkat, AT_FDCWD, path, entries, number))
		errx(1, "%s is a link", path);

	nr = ask(QUERY_LOG_KIND, 0).b - first;
	if (interrupts != ask(QUERY_STATS, 0).d || nr > LOG_SIZE)
		return false;

	/* Copying the log adds to it, and that must not overwrite what is still to be copied. */
	for (__u32 i = 0; i < nr; i++) {
		entries[i] = ask(QUERY_LOG_ADDRESSES, first + i);
		if (ask(QUERY_LOG_KIND, 0).b - (first + i) > LOG_SIZE)
			return false;
	}

	fprintf(out, "%s %d", name, number);
	for (__u32 i = 0; i < nr; i++)
		fprintf(out, " %x%08x:%x%08x", entries[i].b, entries[i].a, entries[i].d,
			entries[i].c);
	fputc('\n', out);
	return true;
}

static void log_call(FILE *out, const char *name, const char *path)
{
	static int number;

	for (int i = 0; i < MAX_TRIES; i++)
		if (try_call(out, name, ++number, path))
			return;

	errx(1, "each %s call was interrupted, or too long for the log", name);
}

int main(int argc, char **argv)
{
	FILE *out = argc == 2 ? fopen(argv[1], "w") : NULL;
	char long_name[256] = {};
	cpu_set_t cpus = {};

	CPU_SET(0, &cpus);
	/* A walk from the root would call more functions than the log has room for. */
	if (!out || chdir("/tmp") || sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "cannot start");

	/* The loop that hashes this name takes more branches than the LBR holds. */
	memset(long_name, 'x', 250);
	mkdir(long_name, 0700);

	log_call(out, "whole", "./././././././.");
	log_call(out, "looping", long_name);
	return fclose(out);
}
