/* SPDX-License-Identifier: GPL-2.0 */
/* What the user asked for. It does not change once the command line is parsed. */
#ifndef LBRSNAP_OPTIONS_H
#define LBRSNAP_OPTIONS_H

#include <stdlib.h>

#include "event.h"
#include "util.h"

/* options.c */
enum verb { TRACE, WHY, DOCTOR, HOLD, REPORT };

struct options {
	enum verb verb;
	struct strings targets;		/* for why, the system calls */
	struct strings user_targets;	/* each is PATH:FUNCTION */
	struct strings inside;
	struct strings files, modules, excluded;
	struct strings debug_dirs;
	struct strings as_typed;	/* the options for deeper.c to repeat */
	char **command;
	const char *comm;
	const char *vmlinux;
	const char *source_dir;
	const char *output, *capture;	/* the file to write, and the one to read */
	__u32 *pids;
	size_t nr_pids;
	__u64 count;
	__u64 filter;
	unsigned int last;
	bool errors[MAX_ERRNO + 1];
	bool by_error, entry, source, summary, json, all, no_lines, no_early, kprobe, path, cause;
	bool list, by_null, by_false, args, time, stack, user_stack, marked, uretprobe;
	bool only_failures;		/* whether any of the three by_* is set */
};

extern const struct options *const options;

/* How a capture was made. @command is empty if tracing was not tied to one. */
struct origin {
	enum verb verb;
	struct strings command;
	__u64 filter;
	bool entry, by_null, by_false, is_of_programs;
};

static inline bool is_report(void)
{
	return options->verb == REPORT;
}

void options_parse(int argc, char **argv);
void options_adopt(const struct origin *origin);
bool options_want_error(int error);

/* usage.c */
void usage_print_help(void);
void usage_print_synopsis(void);

#define refuse(...) do {		\
	complain(__VA_ARGS__);		\
	exit(EXIT_TOOL_FAILED);		\
} while (0)

#define refuse_with_usage(...) do {	\
	complain(__VA_ARGS__);		\
	usage_print_synopsis();		\
	exit(EXIT_TOOL_FAILED);		\
} while (0)

/* combinations.c: these end the program if the options do not fit together. */
void combinations_check(void);
void combinations_check_capture(const struct origin *origin);

/* filter.c */
#define DEFAULT_FILTER	(PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_ANY)
#define USER_FILTER	(PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY)

__u64 filter_parse(const char *names, __u64 default_ring);
char *filter_names(__u64 filter);
bool filter_differs(__u64 one, __u64 other);

/* why.c, trace.c, doctor.c, hold.c and replay.c: these return the exit status. */
int why(void);
int trace(void);
int doctor(void);
int hold(void);
int report(void);

#endif
