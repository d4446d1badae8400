// SPDX-License-Identifier: GPL-2.0
/* Parse the command line. Any mistake in it prints a message and ends the program. */
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "options.h"
#include "print.h"

#define SYNOPSIS							\
	"Usage: lbrsnap why [OPTION...] [SYSCALL...] [-- COMMAND [ARG...]]\n" \
	"       lbrsnap trace [OPTION...] FUNCTION... [-- COMMAND [ARG...]]\n" \
	"       lbrsnap trace [OPTION...] --file|--module GLOB [-- COMMAND [ARG...]]\n" \
	"       lbrsnap doctor\n"					\
	"       lbrsnap hold [--filter TYPES] -- COMMAND [ARG...]\n"

static const char help[] = SYNOPSIS
	"\n"
	"why     names the kernel's check behind each system call that fails in COMMAND\n"
	"        and its descendants, or in the tasks that --pid or --comm select.\n"
	"trace   prints the last branches before each return of a kernel FUNCTION, oldest\n"
	"        first. With COMMAND, only for it and its descendants. FUNCTION can be\n"
	"        a glob, a system call, or a tracepoint as CATEGORY:NAME.\n"
	"doctor  says whether this machine can take branch snapshots, and if not, why.\n"
	"hold    keeps the LBR armed on every CPU while COMMAND, such as bpftrace, runs.\n"
	"\n"
	"Which functions:\n"
	"      --file GLOB,...    those from these source files, such as fs/namespace.c\n"
	"      --module GLOB,...  those in these modules\n"
	"      --exclude GLOB,... not these functions or tracepoints\n"
	"      --list             print the chosen ones, and trace nothing\n"
	"Which calls:\n"
	"  -x, --errors           only those that fail\n"
	"  -e, --error ERRNO,...  only those that fail with one of these, such as EINVAL\n"
	"      --null             only those that return NULL; adds to -x and -e\n"
	"      --false            only those that return false; adds to -x and -e\n"
	"  -p, --pid PID,...      only in these processes\n"
	"      --comm NAME        only in threads of this name\n"
	"  -c, --count N          stop after N\n"
	"Which branches:\n"
	"  -i, --inside GLOB...   those of the innermost such callee that gave the error\n"
	"      --entry            those that led to the call, not to its return\n"
	"  -j, --filter TYPES     as perf record -j: any, any_call, any_ret, cond, ...\n"
	"Output:\n"
	"      --path             why: show every branch of each failing call\n"
	"  -s, --source           show each branch's line of source\n"
	"  -n, --last N           show only the newest N branches\n"
	"      --cause            name the check that made the call fail\n"
	"      --args             show each call's arguments\n"
	"      --time             show the time of each call\n"
	"      --stack            show the kernel's stack\n"
	"      --user-stack       show the process's stack\n"
	"      --summary          group equal paths, and count them\n"
	"      --json             print one object a line\n"
	"      --all              show the tracer's own records too; why: every candidate\n"
	"      --no-lines         show symbols only\n"
	"      --vmlinux FILE     take the running kernel's debug info from here\n"
	"      --debug-dir DIR    look here too for vmlinux and modules\n"
	"      --source-dir DIR   the top of the kernel's source\n"
	"Seldom needed:\n"
	"      --kprobe           use kprobes, even where fexit would waste less\n"
	"      --no-early         do not have the hook stop the LBR\n"
	"\n"
	"why takes -x, -e, -p, -c, -s, --comm, --path, --json, --no-lines, --vmlinux,\n"
	"--debug-dir, --source-dir and --no-early.\n"
	"\n"
	"Needs root, and except for why and --list a CPU with a Last Branch Record. The\n"
	"exit status is COMMAND's, or 125 if lbrsnap failed, 126 if COMMAND cannot be run,\n"
	"127 if it is not found.\n"
	"\n"
	"Examples:\n"
	"  lbrsnap why -- mount -t tmpfs -o size=12q none /mnt\n"
	"  lbrsnap trace -xs do_prlimit -- prlimit --nofile=2000000000 true\n"
	"  lbrsnap trace bpf --error EINVAL --inside '*map_alloc*' -- ./loader\n"
	"  lbrsnap trace mmap --errors --summary\n"
	"  lbrsnap trace mount -x --inside '*' --file fs/namespace.c -- mount /mnt\n"
	"  lbrsnap hold -- bpftrace paths.bt\n";

enum {
	NOT_AN_OPTION = 1,
	OPT_COMM = 256, OPT_ENTRY, OPT_SUMMARY, OPT_JSON, OPT_ALL, OPT_NO_LINES, OPT_VMLINUX,
	OPT_DEBUG_DIR, OPT_SOURCE_DIR, OPT_KPROBE, OPT_NO_EARLY, OPT_PATH,
	OPT_FILE, OPT_MODULE, OPT_EXCLUDE, OPT_LIST, OPT_CAUSE,
	OPT_NULL, OPT_FALSE, OPT_ARGS, OPT_TIME,
	OPT_STACK, OPT_USER_STACK,
};

static const char short_options[] = "-:xe:p:c:i:j:sn:h";
static const struct option long_options[] = {
	{ "errors",	no_argument,		NULL, 'x' },
	{ "error",	required_argument,	NULL, 'e' },
	{ "pid",	required_argument,	NULL, 'p' },
	{ "comm",	required_argument,	NULL, OPT_COMM },
	{ "count",	required_argument,	NULL, 'c' },
	{ "inside",	required_argument,	NULL, 'i' },
	{ "entry",	no_argument,		NULL, OPT_ENTRY },
	{ "filter",	required_argument,	NULL, 'j' },
	{ "source",	no_argument,		NULL, 's' },
	{ "last",	required_argument,	NULL, 'n' },
	{ "summary",	no_argument,		NULL, OPT_SUMMARY },
	{ "json",	no_argument,		NULL, OPT_JSON },
	{ "all",	no_argument,		NULL, OPT_ALL },
	{ "no-lines",	no_argument,		NULL, OPT_NO_LINES },
	{ "vmlinux",	required_argument,	NULL, OPT_VMLINUX },
	{ "debug-dir",	required_argument,	NULL, OPT_DEBUG_DIR },
	{ "source-dir",	required_argument,	NULL, OPT_SOURCE_DIR },
	{ "kprobe",	no_argument,		NULL, OPT_KPROBE },
	{ "no-early",	no_argument,		NULL, OPT_NO_EARLY },
	{ "path",	no_argument,		NULL, OPT_PATH },
	{ "file",	required_argument,	NULL, OPT_FILE },
	{ "module",	required_argument,	NULL, OPT_MODULE },
	{ "exclude",	required_argument,	NULL, OPT_EXCLUDE },
	{ "list",	no_argument,		NULL, OPT_LIST },
	{ "null",	no_argument,		NULL, OPT_NULL },
	{ "false",	no_argument,		NULL, OPT_FALSE },
	{ "cause",	no_argument,		NULL, OPT_CAUSE },
	{ "args",	no_argument,		NULL, OPT_ARGS },
	{ "time",	no_argument,		NULL, OPT_TIME },
	{ "stack",	no_argument,		NULL, OPT_STACK },
	{ "user-stack",	no_argument,		NULL, OPT_USER_STACK },
	{ "help",	no_argument,		NULL, 'h' },
	{}
};

static const char * const verbs[] = {
	[TRACE] = "trace", [WHY] = "why", [DOCTOR] = "doctor", [HOLD] = "hold",
};

static struct options parsed = { .filter = DEFAULT_FILTER };
const struct options *const options = &parsed;

#define refuse(...) do {		\
	complain(__VA_ARGS__);		\
	exit(EXIT_TOOL_FAILED);		\
} while (0)

#define refuse_with_usage(...) do {	\
	complain(__VA_ARGS__);		\
	fputs(SYNOPSIS, stderr);	\
	exit(EXIT_TOOL_FAILED);		\
} while (0)

static __u64 parse_number(const char *what, const char *text, __u64 max)
{
	char *end;
	__u64 number = strtoull(text, &end, 10);

	if (!isdigit((unsigned char)*text) || end[strspn(end, " \r")] || !number || number > max)
		refuse("%s must be a number from 1 to %llu, not '%s'", what, max, text);
	return number;
}

static void add_error(const char *text)
{
	static const struct {
		const char *name;
		int error;
	} aliases[] = {
		{ "ENOTSUP", ENOTSUP }, { "EWOULDBLOCK", EWOULDBLOCK }, { "EDEADLOCK", EDEADLOCK },
	};
	unsigned int error = 0;

	text += *text == '-';
	if (isdigit((unsigned char)*text))
		error = parse_number("an error", text, MAX_ERRNO);
	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
		if (!strcasecmp(text, aliases[i].name))
			error = aliases[i].error;
	for (unsigned int i = 1; !error && i <= MAX_ERRNO; i++)
		if (error_name(i) && !strcasecmp(text, error_name(i)))
			error = i;

	if (!error)
		refuse("unknown error '%s'. Give a name such as EINVAL, or a number.", text);
	parsed.errors[error] = true;
}

static void add_pid(const char *text)
{
	pid_t pid = parse_number("a PID", text, INT_MAX);
	char *status = read_file(NULL, "/proc/%d/status", pid), *tgid;

	if (kill(pid, 0) && errno == ESRCH)
		refuse("there is no process %d. Check --pid.", pid);

	/* The BPF program compares process IDs, so replace a thread's ID with its process's. */
	tgid = status ? strstr(status, "\nTgid:") : NULL;
	parsed.pids = grow(parsed.pids, parsed.nr_pids, sizeof(*parsed.pids));
	parsed.pids[parsed.nr_pids++] = tgid ? atoi(tgid + strlen("\nTgid:")) : pid;
	free(status);
}

static void add_words(const char *option, const char *list, void (*add)(const char *))
{
	struct strings words = {};

	strings_add_list(&words, list);
	if (!words.nr)
		refuse("%s needs a value", option);
	for (size_t i = 0; i < words.nr; i++)
		add(words.items[i]);
	strings_free(&words);
}

static void add_inside(const char *glob)
{
	strings_add(&parsed.inside, glob);
}

static void add_module(const char *glob)
{
	strings_add(&parsed.modules, glob);
}

static void add_excluded(const char *glob)
{
	strings_add(&parsed.excluded, glob);
}

/* A path may contain spaces, so those do not separate files as they do other words. */
static void add_files(const char *list)
{
	char *copy = format("%s", list), *rest = copy;
	size_t nr_before = parsed.files.nr;

	while (rest) {
		char *glob = strsep(&rest, ",\r\n");

		glob += strspn(glob, " \t");
		for (char *end = strchr(glob, '\0'); end > glob && isblank((unsigned char)end[-1]);)
			*--end = '\0';
		if (*glob)
			strings_add(&parsed.files, glob);
	}

	free(copy);
	if (parsed.files.nr == nr_before)
		refuse("--file needs a value");
}

static const char *existing_dir(const char *path)
{
	struct stat info;

	if (stat(path, &info) || !S_ISDIR(info.st_mode))
		refuse("'%s' is not a directory", path);
	return path;
}

static void set_option(int option)
{
	switch (option) {
	case 'x':
		memset(parsed.errors + 1, true, MAX_ERRNO);
		parsed.by_error = true;
		break;
	case 'e':
		add_words("--error", optarg, add_error);
		parsed.by_error = true;
		break;
	case 'p':
		add_words("--pid", optarg, add_pid);
		break;
	case 'i':
		add_words("--inside", optarg, add_inside);
		break;
	case OPT_FILE:
		add_files(optarg);
		break;
	case OPT_MODULE:
		add_words("--module", optarg, add_module);
		break;
	case OPT_EXCLUDE:
		add_words("--exclude", optarg, add_excluded);
		break;
	case 'c':
		parsed.count = parse_number("--count", optarg, LLONG_MAX);
		break;
	case 'n':
		parsed.last = parse_number("--last", optarg, INT_MAX);
		break;
	case 'j':
		parsed.filter = filter_parse(optarg);
		break;
	case OPT_COMM:
		parsed.comm = optarg;
		break;
	case OPT_VMLINUX:
		parsed.vmlinux = optarg;
		break;
	case OPT_DEBUG_DIR:
		strings_add(&parsed.debug_dirs, existing_dir(optarg));
		break;
	case OPT_SOURCE_DIR:
		parsed.source_dir = existing_dir(optarg);
		break;
	}

	parsed.source |= option == 's' || option == OPT_SOURCE_DIR;
	parsed.entry |= option == OPT_ENTRY;
	parsed.summary |= option == OPT_SUMMARY;
	parsed.json |= option == OPT_JSON;
	parsed.all |= option == OPT_ALL;
	parsed.no_lines |= option == OPT_NO_LINES;
	parsed.kprobe |= option == OPT_KPROBE;
	parsed.no_early |= option == OPT_NO_EARLY;
	parsed.path |= option == OPT_PATH;
	parsed.list |= option == OPT_LIST;
	parsed.args |= option == OPT_ARGS;
	parsed.time |= option == OPT_TIME;
	parsed.stack |= option == OPT_STACK;
	parsed.user_stack |= option == OPT_USER_STACK;
	parsed.cause |= option == OPT_CAUSE;
	parsed.by_null |= option == OPT_NULL;
	parsed.by_false |= option == OPT_FALSE;
	parsed.only_failures = parsed.by_error || parsed.by_null || parsed.by_false;
}

static const char *name_of(int option)
{
	const struct option *known = long_options;

	while (known->val != option)
		known++;
	return known->name;
}

static bool takes_option(enum verb verb, int option)
{
	switch (option) {
	case 'j':
		return verb == TRACE || verb == HOLD;
	case 'x':
	case 'e':
	case 'p':
	case 'c':
	case 's':
	case OPT_COMM:
	case OPT_JSON:
	case OPT_ALL:
	case OPT_NO_LINES:
	case OPT_VMLINUX:
	case OPT_DEBUG_DIR:
	case OPT_SOURCE_DIR:
	case OPT_NO_EARLY:
		return verb == TRACE || verb == WHY;
	case OPT_PATH:
		return verb == WHY;
	default:
		return verb == TRACE;
	}
}

static void take_option(int option)
{
	char *typed = format("--%s", name_of(option));

	if (!takes_option(parsed.verb, option))
		refuse_with_usage("%s does not take %s", verbs[parsed.verb], typed);
	set_option(option);

	if (option != 'i') {
		strings_add(&parsed.as_typed, typed);
		if (optarg)
			strings_add(&parsed.as_typed, optarg);
	}
	free(typed);
}

static void parse_verb(int argc, char **argv)
{
	for (int i = 1; i < argc && strcmp(argv[i], "--"); i++) {
		if (!strcmp(argv[i], "-h") || !strcmp(argv[i], "--help") ||
		    (i == 1 && !strcasecmp(argv[i], "help"))) {
			fputs(help, stdout);
			exit(0);
		}
	}

	if (argc < 2)
		refuse_with_usage("nothing to do");
	while (strcasecmp(argv[1], verbs[parsed.verb]))
		if (++parsed.verb == ARRAY_SIZE(verbs))
			refuse_with_usage("unknown command '%s'", argv[1]);
}

static void check_combination(void)
{
	const char *by_zero = parsed.by_null ? "--null" : parsed.by_false ? "--false" : NULL;

	if (parsed.verb == TRACE && !parsed.targets.nr && !parsed.files.nr && !parsed.modules.nr)
		refuse_with_usage("no FUNCTION to trace%s",
				  parsed.inside.nr ? ": put it before --inside" : "");
	if (parsed.command ? !*parsed.command : parsed.verb == HOLD)
		refuse_with_usage("no COMMAND to run");
	if (parsed.verb == WHY && !parsed.command && !parsed.nr_pids && !parsed.comm &&
	    !parsed.targets.nr && !parsed.by_error)
		refuse_with_usage("why needs a COMMAND, or one of %s",
				  "--pid, --comm, --error and SYSCALL");
	if (parsed.command && parsed.verb == DOCTOR)
		refuse_with_usage("doctor runs no COMMAND");
	if (parsed.entry && (parsed.by_error || parsed.inside.nr))
		refuse("at --entry no error is known yet. Leave out %s, or --entry.",
		       parsed.by_error ? "--errors" : "--inside");
	if (parsed.entry && by_zero)
		refuse("at --entry no result is known yet. Leave out %s, or --entry.", by_zero);
	if (parsed.inside.nr && by_zero)
		refuse("--inside follows only error numbers. Leave it out, and %s %s.",
		       "name the callees as FUNCTION to see them with", by_zero);
	if (parsed.summary && (parsed.args || parsed.time))
		refuse("--summary shows no single calls. Leave out %s, or --summary.",
		       parsed.args ? "--args" : "--time");
	if (parsed.entry && parsed.cause)
		refuse("at --entry no error is known yet. Leave out --cause, or --entry.");
	if (parsed.no_lines && (parsed.source || parsed.vmlinux))
		refuse("--no-lines rules out %s", parsed.source ? "--source" : "--vmlinux");
	if (parsed.no_lines && parsed.files.nr)
		refuse("--file needs debug info. Leave out --no-lines, or use --module.");
}

void options_parse(int argc, char **argv)
{
	struct strings *list = &parsed.targets;
	int option, end = 2;

	parse_verb(argc, argv);
	while (end < argc && strcmp(argv[end], "--"))
		end++;
	if (end < argc)
		parsed.command = argv + end + 1;

	optind = 2;
	while ((option = getopt_long(end, argv, short_options, long_options, NULL)) != -1) {
		if (option == ':')
			refuse_with_usage("%s needs a value", argv[optind - 1]);
		if (option == '?' && optopt && !starts_with(argv[optind - 1], "--"))
			refuse_with_usage("unknown option '-%c'", optopt);
		if (option == '?')
			refuse_with_usage("unknown option '%s'", argv[optind - 1]);
		if (option == NOT_AN_OPTION && parsed.verb != TRACE && parsed.verb != WHY)
			refuse_with_usage("expected -- before '%s'", optarg);

		if (option == NOT_AN_OPTION) {
			strings_add_list(list, optarg);
		} else {
			take_option(option);
			list = option == 'i' ? &parsed.inside : &parsed.targets;
		}
	}

	check_combination();
}
