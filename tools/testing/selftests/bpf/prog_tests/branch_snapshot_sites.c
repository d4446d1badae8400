// SPDX-License-Identifier: GPL-2.0
/*
 * All kprobes share their handlers, as do all fprobes and all system call events. Test that
 * those handlers stop the LBR early only where a program has asked for it.
 */
#include "branch_snapshot_reader.h"
#include "branch_snapshot_sites.skel.h"

#define KPROBE_EVENTS	"/sys/kernel/tracing/kprobe_events"
#define EVENT		"branch_snapshot/sites"

static struct branch_env fixture;
static struct branch_snapshot_sites *skel;

struct hook {
	const char *name;
	struct bpf_program *watch, *ask, *ask_again, *ask_elsewhere;
};

static struct bpf_link *attach(struct bpf_program *prog)
{
	struct bpf_link *link = bpf_program__attach(prog);

	return ASSERT_OK_PTR(link, bpf_program__name(prog)) ? link : NULL;
}

static void trigger(void)
{
	skel->bss->hits = 0;
	branch_run(skel->progs.call_function);
	syscall(__NR_getpgid, 0);
}

/* The caller has attached one watching program. With PREEMPT_RT, a task switch ends a stop. */
static void check_stop(bool expected, const char *when)
{
	BRANCH_RUN_UNSWITCHED(trigger());

	ASSERT_EQ(skel->bss->hits, 1, "hits");
	ASSERT_EQ(skel->bss->status.flags, expected ? BPF_F_BRANCH_EARLY : 0, when);
}

static void test_hook(const struct hook *hook)
{
	struct bpf_link *watch = attach(hook->watch), *elsewhere = attach(hook->ask_elsewhere);
	struct bpf_link *first, *second;

	check_stop(false, "asked for elsewhere");
	first = attach(hook->ask);
	check_stop(true, "asked for");
	second = attach(hook->ask_again);
	bpf_link__destroy(first);
	check_stop(true, "still asked for by another");
	bpf_link__destroy(second);
	check_stop(false, "no longer asked for");

	bpf_link__destroy(elsewhere);
	bpf_link__destroy(watch);
}

static void check_pair(struct bpf_program *asking, struct bpf_program *watching, bool expected)
{
	struct bpf_link *ask = attach(asking), *watch = attach(watching);

	check_stop(expected, bpf_program__name(watching));
	bpf_link__destroy(watch);
	bpf_link__destroy(ask);
}

/* A return probe needs a stop at its function's entry too. An entry probe needs only its own. */
static void test_halves(const struct hook *at_entry, const struct hook *at_return)
{
	check_pair(at_return->ask, at_entry->watch, true);
	check_pair(at_entry->ask, at_return->watch, false);
}

static bool change_kprobe_events(const char *command)
{
	int fd = open(KPROBE_EVENTS, O_WRONLY | O_APPEND);
	bool ok = ASSERT_EQ(write(fd, command, strlen(command)), strlen(command), command);

	close(fd);
	return ok;
}

/* A kprobe event can gain further probes after a program has been attached to it. */
static void test_appended_probe(void)
{
	struct bpf_link *ask, *watch;
	struct perf_event_attr attr;

	if (!change_kprobe_events("p:" EVENT " bpf_test_branches_describe"))
		return;

	attr = branch_attr_tracepoint(EVENT, 0);
	ask = bpf_program__attach_perf_event(skel->progs.ask_kprobe, branch_event_open(&attr, 0));
	watch = attach(skel->progs.watch_kprobe);

	if (ASSERT_OK_PTR(ask, "attach")) {
		check_stop(false, "before the probe is appended");
		change_kprobe_events("p:" EVENT " bpf_test_branches_take");
		check_stop(true, "after the probe is appended");
		bpf_link__destroy(ask);
		check_stop(false, "after the program is detached");
	}

	bpf_link__destroy(watch);
	change_kprobe_events("-:" EVENT);
}

static void run_subtests(void)
{
#define HOOK(name) {								\
	#name, skel->progs.watch_##name, skel->progs.ask_##name,		\
	skel->progs.ask_again_##name, skel->progs.ask_elsewhere_##name,		\
}

	enum { KPROBE, KRETPROBE, KPROBE_MULTI, KRETPROBE_MULTI };
	const struct hook hooks[] = {
		HOOK(kprobe), HOOK(kretprobe), HOOK(kprobe_multi), HOOK(kretprobe_multi),
		HOOK(syscall),
	};
#undef HOOK
	int i;

	for (i = 0; i < ARRAY_SIZE(hooks); i++)
		if (test__start_subtest(hooks[i].name) && branch_has_hook(hooks[i].ask))
			test_hook(&hooks[i]);

	if (test__start_subtest("kprobe_halves"))
		test_halves(&hooks[KPROBE], &hooks[KRETPROBE]);
	if (test__start_subtest("kprobe_multi_halves") && branch_has_hook(hooks[KPROBE_MULTI].ask))
		test_halves(&hooks[KPROBE_MULTI], &hooks[KRETPROBE_MULTI]);
	if (test__start_subtest("appended_probe"))
		test_appended_probe();
}

void serial_test_branch_snapshot_sites(void)
{
	int fd;

	if (!branch_env_setup(&fixture))
		return;

	skel = branch_snapshot_sites__open();
	if (!ASSERT_OK_PTR(skel, "open"))
		goto cleanup;
	branch_drop_unknown_hooks(skel->obj);
	if (!ASSERT_OK(branch_snapshot_sites__load(skel), "load"))
		goto cleanup;
	skel->bss->test_tid = fixture.skel->bss->test_tid;

	fd = branch_arm(KERNEL_ANY);
	if (fd >= 0) {
		run_subtests();
		close(fd);
	}
cleanup:
	branch_snapshot_sites__destroy(skel);
	branch_env_cleanup(&fixture);
}
