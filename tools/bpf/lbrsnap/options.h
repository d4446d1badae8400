/* SPDX-License-Identifier: GPL-2.0 */
/* What the user asked for. It does not change once the command line is parsed. */
#ifndef LBRSNAP_OPTIONS_H
#define LBRSNAP_OPTIONS_H

#include "event.h"
#include "util.h"

/* options.c */
enum verb { TRACE, WHY, DOCTOR, HOLD };

struct options {
	enum verb verb;
	struct strings targets;		/* for why, the system calls */
	struct strings inside;
	struct strings files, modules, excluded;
	struct strings debug_dirs;
	struct strings as_typed;	/* every option but --inside, for deeper.c to repeat */
	char **command;
	const char *comm;
	const char *vmlinux;
	const char *source_dir;
	__u32 *pids;
	size_t nr_pids;
	__u64 count;
	__u64 filter;
	unsigned int last;
	bool errors[MAX_ERRNO + 1];
	bool by_error, entry, source, summary, json, all, no_lines, no_early, kprobe, path, cause;
	bool list, by_null, by_false, args, time, stack, user_stack;
	bool only_failures;		/* whether any of the three by_* is set */
};

extern const struct options *const options;

void options_parse(int argc, char **argv);

/* filter.c */
#define DEFAULT_FILTER	(PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_ANY)

__u64 filter_parse(const char *names);
char *filter_names(__u64 filter);
bool filter_differs(__u64 one, __u64 other);

/* why.c, trace.c, doctor.c and hold.c: these return the exit status. */
int why(void);
int trace(void);
int doctor(void);
int hold(void);

#endif
