// SPDX-License-Identifier: GPL-2.0
/*
 * Test BPF_F_BRANCH_EARLY on each kind of hook. With that flag, the hook stops the
 * LBR as it is entered and restarts it as it is left. This "early stop" keeps the
 * tracer's own branches from overwriting the records that the program wants.
 */
#include <sys/prctl.h>
#include "branch_snapshot_reader.h"
#include "progs/branch_snapshot_early.h"
#include "branch_snapshot_early.skel.h"
#include "branch_snapshot_plain.skel.h"
#include "sysctl_helpers.h"
#include "trace_helpers.h"

#define EARLY_SYSCTL	"/proc/sys/kernel/bpf_branch_snapshot_early"
#define JIT_SYSCTL	"/proc/sys/net/core/bpf_jit_enable"
#define FUNCTION	"bpf_test_branches_take"
#define TRACEPOINT	"task_rename"
#define TRACEPOINT_HOST	"__set_task_comm"
#define MAX_LINKS	64

/*
 * A wasted record is one of a branch that the tracer itself took. These are the
 * numbers that Documentation/bpf/branch_snapshot_early.rst allows with an early
 * stop.
 */
#define FEXIT_WASTE	0
#define FENTRY_WASTE	1
#define PROBE_WASTE	2
#define LIST_WASTE	1
/* At its function's entry, an exit probe also wastes records on the way back from the stop. */
#define RESTART_WASTE	2
/* Use this where the number depends on the kernel's entry code or on other probes. */
#define ANY_WASTE	-1
#define KASAN_WASTE	2

/*
 * A function's return takes up to three records, as it may go through two thunks.
 * This number also covers the branch before the return.
 */
#define RETURN_RECORDS	4

enum place { AT_ENTRY, AT_EXIT, AT_TRACEPOINT, AT_SYSCALL };

static struct branch_env fixture;
static struct branch_snapshot_early *skel;
static struct ksyms *ksyms;
static struct bpf_link *links[MAX_LINKS];
static int nr_links;
/*
 * trigger() sets this if the thread was switched out while it ran. That matters
 * with PREEMPT_RT, where a task switch ends the early stop.
 */
static bool switched;

static bool keep(struct bpf_link *link)
{
	if (!ASSERT_OK_PTR(link, "attach"))
		return false;

	links[nr_links++] = link;
	return true;
}

static bool attach(struct bpf_program *prog)
{
	return keep(bpf_program__attach(prog));
}

static bool attach_if_known(struct bpf_program *prog)
{
	return !bpf_program__autoload(prog) || attach(prog);
}

static bool attach_to_event(struct bpf_program *prog, struct perf_event_attr *attr)
{
	return keep(bpf_program__attach_perf_event(prog, branch_event_open(attr, 0)));
}

static void detach_all(void)
{
	while (nr_links)
		bpf_link__destroy(links[--nr_links]);
}

static void trigger(enum place place)
{
	__u32 nested_mistakes = skel->bss->nested_mistakes;
	long switches = branch_switches();
	char name[16] = "";

	prctl(PR_GET_NAME, name);
	memset(skel->bss->shots, 0, sizeof(skel->bss->shots));
	skel->bss->at_return = place == AT_EXIT;
	/*
	 * Enable the programs only for the call below, because some hooks also fire
	 * for the system calls that the test makes for its checks.
	 */
	skel->bss->test_tid = fixture.skel->bss->test_tid;

	if (place == AT_TRACEPOINT)
		prctl(PR_SET_NAME, name);
	else if (place == AT_SYSCALL)
		syscall(__NR_getpgid, 0);
	else
		branch_run(skel->progs.call_function);

	skel->bss->test_tid = -1;

	switched = branch_switches() != switches;
	if (switched)
		skel->bss->nested_mistakes = nested_mistakes;
}

static void trigger_unswitched(enum place place)
{
	do
		trigger(place);
	while (branch_retry(switched));
}

static const char *symbol_at(__u64 address)
{
	struct ksym *symbol = ksym_search_local(ksyms, address);

	return symbol ? symbol->name : "";
}

static bool in_return_thunk(__u64 address)
{
	return strstr(symbol_at(address), "thunk") || strstr(symbol_at(address), "safe_ret");
}

/*
 * Count the wasted records, which are those that are newer than the last branch
 * that the kernel would also take without the probe.
 */
static int count_wasted(const struct shot *shot, enum place place)
{
	const struct known_branch *path = fixture.skel->bss->kernel_path;
	int i;

	for (i = 0; i < branch_count(shot); i++) {
		const struct perf_branch_entry *record = &shot->records[i];

		if (place == AT_ENTRY && record->to < path[0].from &&
		    !strcmp(symbol_at(record->to), FUNCTION))
			break;
		/* The jump to the tracepoint's code is the first wasted record. */
		if (place == AT_TRACEPOINT && strstr(symbol_at(record->to), TRACEPOINT_HOST))
			return i + 1;
		if (place == AT_EXIT && branch_is(record, &path[KERNEL_PATH_LEN - 1])) {
			/*
			 * The function's return is not wasted, even if it goes
			 * through thunks.
			 */
			do
				i--;
			while (i > 0 && in_return_thunk(shot->records[i].to));
			break;
		}
	}

	return i;
}

/*
 * Count the wasted records that lie before the function's own, from its call of the tracer on.
 * A return that goes through thunks counts once.
 */
static int count_wasted_at_entry(const struct shot *shot)
{
	const struct known_branch *path = fixture.skel->bss->kernel_path;
	int i, nr = 0;

	for (i = branch_find(shot, &path[0]) + 1; i < branch_count(shot); i++) {
		nr += !in_return_thunk(shot->records[i].to);
		if (!strcmp(symbol_at(shot->records[i].from), FUNCTION))
			break;
	}

	return nr;
}

/* KASAN checks the loads with which a kprobe's handler decides to stop, and that can branch. */
static int kprobe_waste(void)
{
	return PROBE_WASTE + (ksym_get_addr_local(ksyms, "kasan_report") ? KASAN_WASTE : 0);
}

/* Where each fprobe has ftrace_ops of its own, two on one function go through ftrace's list. */
static int fprobe_waste(void)
{
	return kprobe_waste() + (ksym_get_addr_local(ksyms, "fprobe_handler") ? LIST_WASTE : 0);
}

static bool check_held(enum shot_index index)
{
	const struct shot *shot = &skel->bss->shots[index], *first = &skel->bss->shots[FIRST];

	return ASSERT_GT(shot->ret, 0, "records") &&
	       ASSERT_EQ(shot->status.reason, BPF_BRANCH_OK, "reason") &&
	       ASSERT_EQ(shot->status.flags, BPF_F_BRANCH_EARLY, "stopped early") &&
	       ASSERT_OK(memcmp(shot->records, first->records, sizeof(shot->records)),
			 "same records");
}

static bool check_plain(enum shot_index index)
{
	const struct shot *shot = &skel->bss->shots[index];

	return ASSERT_GT(shot->ret, 0, "records") &&
	       ASSERT_EQ(shot->status.reason, BPF_BRANCH_OK, "reason") &&
	       ASSERT_EQ(shot->status.flags, 0, "not stopped early");
}

/*
 * Returns true if the run must be repeated: either the thread was switched out, or
 * an interrupt came just before the hook and its branches would count as wasted
 * records.
 */
static bool interrupted_at_hook(const struct shot *shot, int limit)
{
	return switched ||
	       (limit != ANY_WASTE && branch_interrupted(&fixture, shot, limit + RETURN_RECORDS));
}

/*
 * Hit the hook, to which the caller has attached its programs. Both snapshots of a
 * hit must come from an early stop and be equal, and at most @limit records may be
 * wasted.
 */
static void check_hook(enum place place, int limit)
{
	const struct shot *first = &skel->bss->shots[FIRST];
	int i;

	for (i = 0; i < ROUNDS; i++) {
		do
			trigger(place);
		while (branch_retry(interrupted_at_hook(first, limit)));

		if (!check_held(FIRST) || !check_held(SECOND))
			break;
		if (limit != ANY_WASTE &&
		    !ASSERT_LE(count_wasted(first, place), limit, "wasted records"))
			break;
	}
}

/* The code that hooks a function's return must not overwrite the records of its caller. */
static void check_entry_of_exit_probe(int waste_before_stop)
{
	const struct known_branch *path = fixture.skel->bss->kernel_path;
	const struct shot *shot = &skel->bss->shots[FIRST];
	int limit = waste_before_stop + RESTART_WASTE, i;

	for (i = 0; i < ROUNDS; i++) {
		do
			trigger(AT_EXIT);
		while (branch_retry(shot->interruptions));

		if (!ASSERT_GE(branch_find(shot, &path[0]), 0, "the function's first branch") ||
		    !ASSERT_LE(count_wasted_at_entry(shot), limit, "wasted records at the entry"))
			break;
	}
}

/* A program that is triggered from inside an early stop must get no records. */
static void check_nested_get_nothing(enum place place)
{
	skel->bss->nested_runs = 0;
	skel->bss->nested_mistakes = 0;
	skel->bss->provoke_nesting = true;

	if (attach(skel->progs.nested_fentry) && attach(skel->progs.nested_fexit) &&
	    attach(skel->progs.nested_kretprobe) &&
	    attach_if_known(skel->progs.nested_kretprobe_multi) &&
	    attach(skel->progs.nested_raw_tp) && attach(skel->progs.nested_tracepoint))
		check_hook(place, ANY_WASTE);

	skel->bss->provoke_nesting = false;
	/* Inside some hooks, the kernel runs only three of the six nested programs. */
	ASSERT_GE(skel->bss->nested_runs, 3, "nested runs");
	ASSERT_EQ(skel->bss->nested_mistakes, 0, "nested programs that got records");
}

static void test_hooks(void)
{
#define HOOK(name, prog, place, limit) \
	{ name, skel->progs.early_##prog, skel->progs.plain_##prog, place, limit }
	const struct {
		const char *name;
		struct bpf_program *early, *plain;
		enum place place;
		int limit;
	} hooks[] = {
		HOOK("fentry", fentry, AT_ENTRY, FENTRY_WASTE),
		HOOK("fexit", fexit, AT_EXIT, FEXIT_WASTE),
		HOOK("fsession_entry", fsession, AT_ENTRY, FENTRY_WASTE),
		HOOK("fsession_exit", fsession, AT_EXIT, FEXIT_WASTE),
		HOOK("fentry_multi", fentry_multi, AT_ENTRY, FENTRY_WASTE),
		HOOK("fexit_multi", fexit_multi, AT_EXIT, FEXIT_WASTE),
		HOOK("fsession_multi_entry", fsession_multi, AT_ENTRY, FENTRY_WASTE),
		HOOK("fsession_multi_exit", fsession_multi, AT_EXIT, FEXIT_WASTE),
		HOOK("raw_tp", raw_tp, AT_TRACEPOINT, PROBE_WASTE),
		HOOK("tp_btf", tp_btf, AT_TRACEPOINT, PROBE_WASTE),
		HOOK("tracepoint", tracepoint, AT_TRACEPOINT, PROBE_WASTE),
		HOOK("kprobe", kprobe, AT_ENTRY, kprobe_waste()),
		HOOK("kretprobe", kretprobe, AT_EXIT, kprobe_waste()),
		HOOK("kprobe_multi", kprobe_multi, AT_ENTRY, fprobe_waste()),
		HOOK("kretprobe_multi", kretprobe_multi, AT_EXIT, fprobe_waste()),
		HOOK("kprobe_session_entry", kprobe_session, AT_ENTRY, fprobe_waste()),
		HOOK("kprobe_session_exit", kprobe_session, AT_EXIT, fprobe_waste()),
		HOOK("syscall", syscall, AT_SYSCALL, ANY_WASTE),
		HOOK("raw_syscall", raw_syscall, AT_SYSCALL, ANY_WASTE),
	};
#undef HOOK
	int i;

	for (i = 0; i < ARRAY_SIZE(hooks); i++) {
		if (!test__start_subtest(hooks[i].name) || !branch_has_hook(hooks[i].early))
			continue;

		if (attach(hooks[i].early) && attach(hooks[i].plain)) {
			check_hook(hooks[i].place, hooks[i].limit);
			check_held(NEIGHBOUR);
			if (hooks[i].place == AT_EXIT)
				check_entry_of_exit_probe(hooks[i].limit ?: FENTRY_WASTE);
			check_nested_get_nothing(hooks[i].place);
		}
		detach_all();
		branch_check_recording(&fixture);
	}
}

/*
 * Another program on the same trampoline must not waste records, even if it runs
 * first. noisy_fexit does run first, because it is attached last.
 */
static void test_third_program(void)
{
	if (attach(skel->progs.early_fexit) && attach(skel->progs.plain_fexit) &&
	    attach(skel->progs.noisy_fexit))
		check_hook(AT_EXIT, FEXIT_WASTE);
}

/* Where a function has two ftrace callbacks, one stop must cover ftrace's walk through them. */
static void test_kprobe_beside_fentry(void)
{
	if (attach(skel->progs.early_kprobe) && attach(skel->progs.idle_fentry))
		check_hook(AT_ENTRY, kprobe_waste() + LIST_WASTE);
}

/* Tools such as retsnoop attach one program to the entry and another to the return. */
static void test_two_kprobe_multi(void)
{
	if (branch_has_hook(skel->progs.plain_kprobe_multi) &&
	    attach(skel->progs.early_kretprobe_multi) && attach(skel->progs.plain_kprobe_multi)) {
		check_hook(AT_EXIT, kprobe_waste());
		check_entry_of_exit_probe(kprobe_waste() + LIST_WASTE);
	}
}

/* The LBR must record the function's body between the early stops at its entry and exit. */
static void test_entry_and_exit(void)
{
	const struct known_branch *path = fixture.skel->bss->kernel_path;
	const struct shot *shot = &skel->bss->shots[FIRST];
	int span, i;

	if (!attach(skel->progs.early_fentry) || !attach(skel->progs.early_fexit))
		return;

	for (i = 0; i < ROUNDS; i++) {
		do
			trigger(AT_EXIT);
		while (branch_retry(interrupted_at_hook(shot, KERNEL_PATH_LEN)));

		span = branch_find(shot, &path[0]) - branch_find(shot, &path[KERNEL_PATH_LEN - 1]);
		if (!check_held(FIRST) ||
		    !ASSERT_EQ(span, KERNEL_PATH_LEN - 1, "the function's own branches"))
			break;
	}
}

/* The early stop must also work for a kprobe that traps with int3. */
static void test_inside_function(void)
{
	const struct known_branch *path = fixture.skel->bss->kernel_path;
	struct perf_event_attr attr = branch_attr_kprobe(FUNCTION, false, 0);

	/* Probe a conditional jump, because a kprobe there cannot be optimised. */
	attr.probe_offset = path[2].to - ksym_get_addr_local(ksyms, FUNCTION);
	if (attach_to_event(skel->progs.early_inside, &attr) &&
	    attach_to_event(skel->progs.plain_inside, &attr)) {
		check_hook(AT_ENTRY, ANY_WASTE);
		check_held(NEIGHBOUR);
	}
}

/* A program's early stop must not leave the samples of a syscalls:* event without records. */
static void check_syscall_samples(struct bpf_program *prog)
{
	struct branch_reader reader;
	int i;

	if (!attach(prog))
		return;
	check_hook(AT_SYSCALL, ANY_WASTE);

	if (!branch_reader_open(&reader,
				branch_attr_tracepoint("syscalls/sys_enter_getpgid", KERNEL_ANY)))
		return;
	for (i = 0; i < ROUNDS; i++) {
		trigger(AT_SYSCALL);
		if (!ASSERT_EQ(branch_reader_read(&reader), 1, "samples") ||
		    !ASSERT_GT(reader.shot.ret, 0, "records in a sample"))
			break;
	}
	branch_reader_close(&reader);
}

/* The syscalls:* events are built on the sys_enter tracepoint. */
static void test_sys_enter(void)
{
	check_syscall_samples(skel->progs.early_sys_enter);
}

static void test_sampled_syscall(void)
{
	check_syscall_samples(skel->progs.early_sampled_syscall);
}

/* A program that is reached by a tail call must get the same records as its caller. */
static void test_tail_call(void)
{
	int key = 0, callee = bpf_program__fd(skel->progs.tail_callee);

	if (ASSERT_OK(bpf_map_update_elem(bpf_map__fd(skel->maps.tail_calls), &key, &callee, 0),
		      "update") &&
	    attach(skel->progs.tail_caller)) {
		check_hook(AT_TRACEPOINT, PROBE_WASTE);
		check_held(NEIGHBOUR);
	}
}

/*
 * A sleepable program must run outside the early stop and get a plain snapshot. It
 * is attached last and would normally run first, so the trampoline has to reorder
 * its programs. That must not mix up the cookies of the session programs.
 */
static void test_sleepable_on_trampoline(void)
{
	if (attach(skel->progs.early_syscall_fentry) && attach_if_known(skel->progs.cookie_one) &&
	    attach_if_known(skel->progs.cookie_two) && attach(skel->progs.sleepable_fentry)) {
		check_hook(AT_SYSCALL, ANY_WASTE);
		check_plain(NEIGHBOUR);
		ASSERT_EQ(skel->bss->cookie_mistakes, 0, "session cookies");
	}
}

/* A syscalls:* event that has a sleepable program must make no early stop at all. */
static void test_sleepable_on_event(void)
{
	if (branch_has_hook(skel->progs.sleepable_syscall) &&
	    attach(skel->progs.early_syscall) && attach(skel->progs.sleepable_syscall)) {
		trigger(AT_SYSCALL);
		check_plain(FIRST);
		check_plain(NEIGHBOUR);
	}
}

static void check_locking(struct bpf_program *early, struct bpf_program *plain, enum place place)
{
	__u32 alone;

	if (attach(plain)) {
		trigger(place);
		alone = skel->bss->neighbour_may_lock;

		if (attach(early)) {
			trigger_unswitched(place);
			check_held(NEIGHBOUR);
			ASSERT_EQ(skel->bss->neighbour_may_lock, alone, "may take a lock");
		}
	}
	detach_all();
}

/*
 * With PREEMPT_RT, taking a spinlock_t may sleep. A program that may take one when
 * it is alone on a hook must still be able to when another program adds an early
 * stop.
 */
static void test_locking_neighbour(void)
{
	check_locking(skel->progs.early_fentry, skel->progs.plain_fentry, AT_ENTRY);
	check_locking(skel->progs.early_fexit, skel->progs.plain_fexit, AT_EXIT);
	check_locking(skel->progs.early_raw_tp, skel->progs.plain_raw_tp, AT_TRACEPOINT);
	check_locking(skel->progs.early_syscall, skel->progs.plain_syscall, AT_SYSCALL);
}

/* The early stop must also happen if the program chooses the flag through CO-RE. */
static void test_chosen_by_core(void)
{
	if (attach(skel->progs.early_if_known)) {
		trigger_unswitched(AT_EXIT);
		check_held(FIRST);
	}
}

/*
 * A child inherits a copy of the event, and frees it on exit. That must not drop
 * the parent's request for an early stop, or later programs would get none.
 */
static void test_inherited_event(void)
{
	struct perf_event_attr attr = branch_attr_kprobe(FUNCTION, false, 0);
	pid_t child;

	attr.inherit = 1;
	if (!attach_to_event(skel->progs.early_kprobe, &attr))
		return;

	child = fork();
	if (!child)
		_exit(0);
	ASSERT_EQ(waitpid(child, NULL, 0), child, "child");
	detach_all();

	if (attach(skel->progs.early_kprobe))
		check_hook(AT_ENTRY, kprobe_waste());
}

/*
 * An event that samples kernel branches must get an early stop with no BPF program
 * attached, so that its samples have at most @limit wasted records.
 */
static void check_samples(struct perf_event_attr attr, enum place place, int limit)
{
	struct branch_reader reader;
	int i;

	if (!branch_reader_open(&reader, attr))
		return;

	for (i = 0; i < ROUNDS; i++) {
		do {
			trigger(place);
			ASSERT_EQ(branch_reader_read(&reader), 1, "samples");
		} while (branch_retry(interrupted_at_hook(&reader.shot, limit)));

		if (!ASSERT_GT(branch_count(&reader.shot), limit, "records") ||
		    !ASSERT_LE(count_wasted(&reader.shot, place), limit, "wasted records"))
			break;
	}
	branch_reader_close(&reader);
}

static void test_samples(void)
{
	check_samples(branch_attr_kprobe(FUNCTION, false, KERNEL_ANY), AT_ENTRY, kprobe_waste());
	check_samples(branch_attr_kprobe(FUNCTION, true, KERNEL_ANY), AT_EXIT, kprobe_waste());
	check_samples(branch_attr_tracepoint("task/" TRACEPOINT, KERNEL_ANY), AT_TRACEPOINT,
		      PROBE_WASTE);
}

static void test_not_asked_for(void)
{
	if (attach(skel->progs.plain_fexit)) {
		trigger(AT_EXIT);
		check_plain(NEIGHBOUR);
	}
}

/*
 * The sysctl gives an early stop to programs that do not ask for one. Load such a
 * program with the sysctl set to @value, and check which kind of snapshot it gets.
 */
static void check_sysctl(const char *value, const char *jit, __u64 expected_flags)
{
	struct branch_snapshot_plain *plain;
	char old_value[16], old_jit[16];
	struct bpf_branch_status *status;

	if (sysctl_set_or_fail(EARLY_SYSCTL, old_value, value))
		return;
	sysctl_set_or_fail(JIT_SYSCTL, old_jit, jit);
	plain = branch_snapshot_plain__open_and_load();
	sysctl_set_or_fail(JIT_SYSCTL, NULL, old_jit);
	sysctl_set_or_fail(EARLY_SYSCTL, NULL, old_value);
	if (!ASSERT_OK_PTR(plain, "open_and_load"))
		return;

	status = (void *)plain->bss->area.buf;
	plain->bss->size = sizeof(*status);
	plain->bss->flags = BPF_F_BRANCH_STATUS;
	if (keep(bpf_program__attach_raw_tracepoint(plain->progs.call_helper, TRACEPOINT))) {
		trigger_unswitched(AT_TRACEPOINT);
		ASSERT_EQ(plain->bss->ret, sizeof(*status), "status");
		ASSERT_EQ(status->flags, expected_flags, "kind of snapshot");

		plain->bss->size = RECORD_SIZE + 1;
		plain->bss->flags = BPF_F_BRANCH_EARLY;
		plain->bss->area.buf[RECORD_SIZE] = 1;
		trigger_unswitched(AT_TRACEPOINT);
		ASSERT_EQ(plain->bss->ret, RECORD_SIZE, "one record");
		ASSERT_EQ(plain->bss->area.buf[RECORD_SIZE], 0, "odd byte");
	}

	detach_all();
	branch_snapshot_plain__destroy(plain);
}

static void test_sysctl(void)
{
	check_sysctl("0", "1", 0);
	check_sysctl("1", "1", BPF_F_BRANCH_EARLY);
	check_sysctl("0", "0", 0);
	check_sysctl("1", "0", BPF_F_BRANCH_EARLY);
}

/*
 * A trampoline must fit in one page, even when it has the maximum number of
 * programs and makes early stops at both entry and exit.
 */
static void test_full_trampoline(void)
{
	struct bpf_program *prog;
	struct bpf_link *link;
	long err = 0;

	if (!attach(skel->progs.early_fentry) || !attach(skel->progs.early_fexit))
		return;

	bpf_object__for_each_program(prog, skel->obj) {
		if (err || !strstr(bpf_program__name(prog), "filler_"))
			continue;
		link = bpf_program__attach(prog);
		err = libbpf_get_error(link);
		if (!err)
			keep(link);
	}

	ASSERT_EQ(err, -E2BIG, "full");
	ASSERT_GE(nr_links, 36, "programs");
	check_hook(AT_EXIT, FEXIT_WASTE);
}

/*
 * The next two tests run before the LBR is armed for the others. test_unarmed()
 * needs it unarmed, and test_call_stack() arms it in call-stack mode.
 */
static void test_unarmed(void)
{
	const struct shot *shot = &skel->bss->shots[FIRST];
	bool ok = attach(skel->progs.early_fexit);
	int i;

	for (i = 0; ok && i < ROUNDS; i++) {
		trigger(AT_EXIT);
		ok = ASSERT_EQ(shot->ret, 0, "records") &&
		     ASSERT_EQ(shot->status.reason, BPF_BRANCH_UNARMED, "reason");
	}

	detach_all();
}

/*
 * In call-stack mode, each call adds a record and each return removes one. An fexit
 * trampoline returns on behalf of the function, so it can leave the record of its
 * own call behind at each hit. Those records would fill the ring, and any call
 * would then push the oldest one out. Open a new event for each run to start with
 * an empty ring.
 */
static bool trigger_with_new_call_stack(void)
{
	struct perf_event_attr attr = branch_event_attr(BR(KERNEL) | BR(CALL_STACK));
	int fd = branch_event_open(&attr, 0);

	if (fd < 0)
		return false;

	trigger(AT_EXIT);
	close(fd);
	return true;
}

/* In call-stack mode there must be no early stop, and two snapshots must be equally deep. */
static void test_call_stack(void)
{
	const struct shot *shot = &skel->bss->shots[FIRST];
	bool ok;
	int i;

	if (branch_skip_if_kernel_stuffs_calls())
		return;
	if (!trigger_with_new_call_stack()) {
		branch_skip("this LBR has no call-stack mode");
		return;
	}

	ok = attach(skel->progs.early_fexit);
	for (i = 0; ok && i < ROUNDS; i++) {
		do
			ok = ASSERT_TRUE(trigger_with_new_call_stack(), "event");
		while (branch_retry(ok && shot->interruptions));

		ok = ok && check_plain(FIRST) &&
		     ASSERT_EQ(skel->bss->shots[SECOND].ret, shot->ret, "same depth");
	}

	detach_all();
}

void serial_test_branch_snapshot_early(void)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} subtests[] = {
		{ "third_program", test_third_program },
		{ "kprobe_beside_fentry", test_kprobe_beside_fentry },
		{ "two_kprobe_multi", test_two_kprobe_multi },
		{ "entry_and_exit", test_entry_and_exit },
		{ "inside_function", test_inside_function },
		{ "sys_enter", test_sys_enter },
		{ "sampled_syscall", test_sampled_syscall },
		{ "tail_call", test_tail_call },
		{ "sleepable_on_trampoline", test_sleepable_on_trampoline },
		{ "sleepable_on_event", test_sleepable_on_event },
		{ "locking_neighbour", test_locking_neighbour },
		{ "chosen_by_core", test_chosen_by_core },
		{ "inherited_event", test_inherited_event },
		{ "samples", test_samples },
		{ "not_asked_for", test_not_asked_for },
		{ "sysctl", test_sysctl },
		{ "full_trampoline", test_full_trampoline },
	};
	int fd, i;

	if (!branch_env_setup(&fixture))
		return;

	ksyms = load_kallsyms_local();
	skel = branch_snapshot_early__open();
	if (!ASSERT_OK_PTR(ksyms, "kallsyms") || !ASSERT_OK_PTR(skel, "open"))
		goto cleanup;
	branch_drop_unknown_hooks(skel->obj);
	if (!ASSERT_OK(branch_snapshot_early__load(skel), "load"))
		goto cleanup;
	skel->bss->test_tid = -1;

	if (test__start_subtest("unarmed"))
		test_unarmed();
	if (test__start_subtest("call_stack"))
		test_call_stack();

	fd = branch_arm(KERNEL_ANY);
	if (fd < 0)
		goto cleanup;

	test_hooks();
	for (i = 0; i < ARRAY_SIZE(subtests); i++) {
		if (!test__start_subtest(subtests[i].name))
			continue;
		subtests[i].run();
		detach_all();
		branch_check_recording(&fixture);
	}

	close(fd);
cleanup:
	branch_snapshot_early__destroy(skel);
	free_kallsyms_local(ksyms);
	branch_env_cleanup(&fixture);
}
