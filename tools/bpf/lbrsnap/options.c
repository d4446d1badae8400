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

#include "demangle.h"
#include "options.h"
#include "print.h"

enum {
	NOT_AN_OPTION = 1,
	OPT_COMM = 256, OPT_ENTRY, OPT_SUMMARY, OPT_JSON, OPT_ALL, OPT_NO_LINES, OPT_VMLINUX,
	OPT_DEBUG_DIR, OPT_SOURCE_DIR, OPT_KPROBE, OPT_NO_EARLY, OPT_PATH,
	OPT_FILE, OPT_MODULE, OPT_EXCLUDE, OPT_LIST, OPT_CAUSE,
	OPT_NULL, OPT_FALSE, OPT_ARGS, OPT_TIME,
	OPT_STACK, OPT_USER_STACK, OPT_MARKED, OPT_URETPROBE,
};

static const char short_options[] = "-:xe:p:c:i:j:sn:o:h";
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
	{ "uretprobe",	no_argument,		NULL, OPT_URETPROBE },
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
	{ "marked",	no_argument,		NULL, OPT_MARKED },
	{ "output",	required_argument,	NULL, 'o' },
	{ "help",	no_argument,		NULL, 'h' },
	{}
};

#define ERESTARTSYS		512
#define ERESTART_RESTARTBLOCK	516

static const char * const verbs[] = {
	[TRACE] = "trace", [WHY] = "why", [DOCTOR] = "doctor", [HOLD] = "hold",
	[REPORT] = "report",
};

static struct options parsed;
const struct options *const options = &parsed;
static const char *typed_filter = "";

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
	char *status = is_report() ? NULL : read_file(NULL, "/proc/%d/status", pid), *tgid;

	if (!is_report() && kill(pid, 0) && errno == ESRCH)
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
		typed_filter = optarg;
		break;
	case 'o':
		parsed.output = optarg;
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
	parsed.uretprobe |= option == OPT_URETPROBE;
	parsed.no_early |= option == OPT_NO_EARLY;
	parsed.path |= option == OPT_PATH;
	parsed.list |= option == OPT_LIST;
	parsed.args |= option == OPT_ARGS;
	parsed.time |= option == OPT_TIME;
	parsed.stack |= option == OPT_STACK;
	parsed.user_stack |= option == OPT_USER_STACK;
	parsed.marked |= option == OPT_MARKED;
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
		return verb == TRACE || verb == WHY || verb == HOLD;
	case 'o':
	case OPT_NO_EARLY:
		return verb == TRACE || verb == WHY;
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
		return verb == TRACE || verb == WHY || verb == REPORT;
	case 'n':
	case OPT_CAUSE:
	case OPT_ARGS:
	case OPT_TIME:
	case OPT_STACK:
	case OPT_USER_STACK:
	case OPT_SUMMARY:
		return verb == TRACE || verb == REPORT;
	case OPT_PATH:
		return verb == WHY || verb == REPORT;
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

	if (option != 'i' && option != 'o') {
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
			usage_print_help();
			exit(0);
		}
	}

	if (argc < 2)
		refuse_with_usage("nothing to do");
	while (strcasecmp(argv[1], verbs[parsed.verb]))
		if (++parsed.verb == ARRAY_SIZE(verbs))
			refuse_with_usage("unknown command '%s'", argv[1]);
}

/* A path may contain spaces and commas, so only the names after it are a list. */
static void add_user_targets(const char *word)
{
	const char *colon = function_colon(word);
	struct strings names = {};

	strings_add_list(&names, colon && strchr(word, '/') < colon ? colon + 1 : "");
	if (!names.nr)
		refuse("'%s' names no function. Write PATH:FUNCTION, or put -- before a COMMAND.",
		       word);

	for (size_t i = 0; i < names.nr; i++) {
		char *target = format("%.*s:%s", (int)(colon - word), word, names.items[i]);

		strings_add(&parsed.user_targets, target);
		free(target);
	}
	strings_free(&names);
}

static void take_word(struct strings *list, const char *word)
{
	if (is_report() && parsed.capture)
		refuse_with_usage("report reads one FILE, and '%s' is a second", word);
	else if (is_report())
		parsed.capture = word;
	else if (parsed.verb != TRACE && parsed.verb != WHY)
		refuse_with_usage("expected -- before '%s'", word);
	else if (parsed.verb == TRACE && strchr(word, '/'))
		add_user_targets(word);
	else
		strings_add_list(list, word);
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

		if (option == NOT_AN_OPTION) {
			take_word(list, optarg);
		} else {
			take_option(option);
			list = option == 'i' ? &parsed.inside : &parsed.targets;
		}
	}

	parsed.filter = filter_parse(typed_filter, parsed.user_targets.nr ?
				     PERF_SAMPLE_BRANCH_USER : PERF_SAMPLE_BRANCH_KERNEL);
	combinations_check();
}

/* For a report, take over the options that were in force when the capture was made. */
void options_adopt(const struct origin *origin)
{
	size_t nr_words = origin->command.nr;

	combinations_check_capture(origin);
	parsed.filter = origin->filter;
	parsed.entry = origin->entry;
	parsed.by_null = origin->by_null;
	parsed.by_false = origin->by_false;
	if (nr_words)
		parsed.command = memcpy(checked(calloc(nr_words + 1, sizeof(char *))),
					origin->command.items, nr_words * sizeof(char *));
}

/* The kernel turns its errors for a restart into EINTR only after the last tracepoint. */
bool options_want_error(int error)
{
	return !parsed.by_error || parsed.errors[error] ||
	       (parsed.errors[EINTR] && error >= ERESTARTSYS && error <= ERESTART_RESTARTBLOCK);
}
