// SPDX-License-Identifier: GPL-2.0
/* lbrsnap doctor: check that snapshots work, and measure how many records each hook wastes. */
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "capture.h"
#include "debuginfo.h"
#include "options.h"
#include "path.h"

#define EXIT_NO_SNAPSHOTS	1

/* Each hook is hit this many times, because an interrupt spoils some measurements. */
#define NR_CALLS		16

/* One prctl(PR_SET_NAME) hits each of these once, so the tool can trigger them itself. */
#define FUNCTION		SYSCALL_PREFIX "prctl"
#define TRACEPOINT		"task:task_rename"

static const struct {
	enum hook hook;
	const char *target;
	const char *label;
} trials[] = {
	{ HOOK_FEXIT,		FUNCTION,			NULL },
	{ HOOK_FENTRY,		FUNCTION,			NULL },
	{ HOOK_KRETPROBE,	FUNCTION,			NULL },
	{ HOOK_KPROBE,		FUNCTION,			NULL },
	{ HOOK_KRETPROBE_MULTI,	FUNCTION,			"kretprobe.multi" },
	{ HOOK_KPROBE_MULTI,	FUNCTION,			"kprobe.multi" },
	{ HOOK_RAW_TRACEPOINT,	TRACEPOINT,			NULL },
	{ HOOK_TRACEPOINT,	TRACEPOINT,			NULL },
	{ HOOK_TRACEPOINT,	"syscalls:sys_enter_prctl",	"syscalls:*" },
};

/* votes[n] counts the hits that wasted n records. depth is the most records of any hit. */
static unsigned int votes[MAX_RECORDS + 1], depth, nr_with_branches;
static int plain_wastes[ARRAY_SIZE(trials)], early_wastes[ARRAY_SIZE(trials)];

static void on_event(const struct event *event)
{
	struct path path;

	path_build(&path, event);
	nr_with_branches += path.nr > path.nr_tracers;
	if (path.nr && !path.interrupted)
		votes[path.nr_newest_tracers]++;
	if (path.nr > depth)
		depth = path.nr;
}

static bool is_available(const char *name)
{
	char *events, *line = format("%s\n", name);
	bool found = symbols_find_name(name);

	if (!found) {
		events = tracefs_read("available_events");
		found = events && strstr(events, line);
		free(events);
	}

	free(line);
	return found;
}

/* Return the number of records that @hook wastes most often, or -1 if it cannot be measured. */
static int measure(enum hook hook, const char *name)
{
	char comm[COMM_SIZE];
	int waste = -1;

	if (!is_available(name) || targets_add(name, true) || probes_attach_at(&targets, 1, hook))
		goto out;

	memset(votes, 0, sizeof(votes));
	prctl(PR_GET_NAME, comm);
	probes_run(true);
	for (int i = 0; i < NR_CALLS; i++)
		prctl(PR_SET_NAME, comm);
	probes_run(false);
	while (probes_consume())
		;

	for (int i = 0; i <= MAX_RECORDS; i++)
		if (votes[i] > (waste < 0 ? 0 : votes[waste]))
			waste = i;
out:
	hooks_detach();
	targets_free();
	return waste;
}

static int measure_all(int *wastes, bool early)
{
	int err;

	err = probes_load(0, early, on_event);
	for (size_t i = 0; !err && i < ARRAY_SIZE(trials); i++)
		wastes[i] = measure(trials[i].hook, trials[i].target);

	probes_unload();
	return err;
}

static void print_waste(int waste)
{
	if (waste < 0)
		printf("  %5s", "-");
	else
		printf("  %5d", waste);
}

/* Trace this process as "lbrsnap trace" would. Return NULL, or the reason why that failed. */
static char *try_tracing(void)
{
	int err = lbr_arm_cpus();

	lbr_disarm();
	err = err ?: lbr_arm_task(0);
	if (err)
		return diagnose_arming(err);

	if (symbols_load())
		return format("privileges: the kernel's symbols cannot be read, as said above.");

	if (measure_all(plain_wastes, false) ||
	    (kernel_stops_early() && measure_all(early_wastes, true)))
		return format("config: the kernel refuses the tracer, as said above.");

	if (nr_with_branches)
		return NULL;

	return format("config: no hook gave any of the kernel's branches. %s",
		      "Build with CONFIG_KPROBE_EVENTS, and without lock debugging.");
}

static void print_wastes(void)
{
	printf("\nOf %u records, these go to reaching a program. \"-\" is not available.\n\n",
	       depth);
	printf("  %-16s  plain%s\n", "attach type", kernel_stops_early() ? "  early" : "");
	for (size_t i = 0; i < ARRAY_SIZE(trials); i++) {
		printf("  %-16s", trials[i].label ?: hook_name(trials[i].hook));
		print_waste(plain_wastes[i]);
		if (kernel_stops_early())
			print_waste(early_wastes[i]);
		putchar('\n');
	}
}

int doctor(void)
{
	struct lbrsnap_status status;
	char *cause = try_snapshot(&status) ?: try_tracing();
	struct utsname kernel;

	if (cause) {
		fputs("No snapshots. ", stdout);
		print_escaped(stdout, cause);
		putchar('\n');
		free(cause);
		return EXIT_NO_SNAPSHOTS;
	}

	uname(&kernel);
	printf("Snapshots work on Linux %s.\n", kernel.release);
	if (status.reason == LBRSNAP_UNKNOWN)
		puts("It lacks the lbrsnap series: records can be stale, and hooks waste more.");
	if (!debuginfo_of_vmlinux())
		puts("Found no debug info for it, so trace needs --vmlinux to show source lines.");

	print_wastes();
	return 0;
}
