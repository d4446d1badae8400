// SPDX-License-Identifier: GPL-2.0
#include <stdbool.h>
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include "../test_kmods/bpf_test_branches.h"
#include "branch_snapshot.h"
#include "branch_snapshot_early.h"

char _license[] SEC("license") = "GPL";

#define EARLY		BPF_F_BRANCH_EARLY
#define FUNCTION	"/bpf_test_branches_take"
#define TRACEPOINT	"/task_rename"
#define INNER		"/bpf_test_branches_controls"
#define SYSCALL		"/__x64_sys_getpgid"
/* This matches the function, and one that no test calls meanwhile. */
#define TWO_FUNCTIONS	"/bpf_test_branches:bpf_test_branches_*e"

__u32 test_tid;
bool at_return;			/* session programs act at return instead of at entry */
bool provoke_nesting;
__u32 session_halves[2];

struct shot shots[NR_SHOTS];
__u32 nested_runs, nested_mistakes, cookie_mistakes;
__u32 neighbour_may_lock;
__u64 sink;

static bool in_test_thread(void)
{
	return (__u32)bpf_get_current_pid_tgid() == test_tid;
}

static __always_inline void take(enum shot_index index, __u64 flags)
{
	struct shot *shot = &shots[index];

	shot->ret = bpf_get_branch_snapshot(shot->records, sizeof(shot->records), flags);
	bpf_get_branch_snapshot(&shot->status, sizeof(shot->status), BPF_F_BRANCH_STATUS);
	shot->runs++;
}

/* Take enough branches to overwrite every record, if the LBR is still running. */
static __noinline int make_noise(void)
{
	int i;

	for (i = 0; i < 20; i++)
		sink += bpf_get_prandom_u32();
	return 0;
}

/*
 * Before its snapshots, this program does everything that would waste records
 * without an early stop: it tests a condition, and calls helpers and a subprogram.
 */
static __noinline int early_program(void)
{
	if (!in_test_thread())
		return 0;

	make_noise();
	take(FIRST, EARLY);
	if (provoke_nesting) {
		bpf_test_branches_controls(&shots[FIRST].before);
		bpf_printk("");
	}
	take(SECOND, EARLY);
	return 0;
}

static __always_inline int plain_program(void)
{
	if (in_test_thread()) {
		take(NEIGHBOUR, 0);
		neighbour_may_lock = bpf_test_branches_may_lock();
	}
	return make_noise();
}

#define PAIR(name, section)						\
	SEC(section) int early_##name(void *ctx) { return early_program(); } \
	SEC(section) int plain_##name(void *ctx) { return plain_program(); }

PAIR(fentry, "fentry/" TAKE_TARGET)
PAIR(fexit, "fexit/" TAKE_TARGET)
PAIR(fentry_multi, "fentry.multi" TWO_FUNCTIONS)
PAIR(fexit_multi, "fexit.multi" TWO_FUNCTIONS)
PAIR(kprobe, "kprobe" FUNCTION)
PAIR(kretprobe, "kretprobe" FUNCTION)
PAIR(kprobe_multi, "kprobe.multi" FUNCTION)
PAIR(kretprobe_multi, "kretprobe.multi" FUNCTION)
PAIR(raw_tp, "raw_tp" TRACEPOINT)
PAIR(tp_btf, "tp_btf" TRACEPOINT)
PAIR(tracepoint, "tp/task" TRACEPOINT)
PAIR(syscall, "tp/syscalls/sys_enter_getpgid")
PAIR(raw_syscall, "tp/raw_syscalls/sys_enter")
PAIR(syscall_fentry, "fentry" SYSCALL)
PAIR(inside, "kprobe" FUNCTION)

/*
 * A session program runs twice for each call, first at entry and then at return.
 * These programs count their runs to tell the two apart.
 */
#define SESSION_PAIR(name, section)					\
	SEC(section) int early_##name(void *ctx)			\
	{								\
		return (session_halves[0]++ & 1) == at_return ? early_program() : 0; \
	}								\
	SEC(section) int plain_##name(void *ctx)			\
	{								\
		return (session_halves[1]++ & 1) == at_return ? plain_program() : 0; \
	}

SESSION_PAIR(fsession, "fsession/" TAKE_TARGET)
SESSION_PAIR(fsession_multi, "fsession.multi" TWO_FUNCTIONS)
SESSION_PAIR(kprobe_session, "kprobe.session" FUNCTION)

SEC("raw_tp/sys_enter")
int early_sys_enter(void *ctx)
{
	return early_program();
}

/* An event takes no sample if a program on it returns 0. */
SEC("tp/syscalls/sys_enter_getpgid")
int early_sampled_syscall(void *ctx)
{
	early_program();
	return 1;
}

/* Choose the flag through CO-RE, as a program that must also load on older kernels would. */
SEC("fexit/" TAKE_TARGET)
int early_if_known(void *ctx)
{
	if (in_test_thread())
		take(FIRST, bpf_core_enum_value_exists(enum bpf_branch_snapshot_flags, EARLY) ?
			    EARLY : 0);
	return 0;
}

SEC("fexit/" TAKE_TARGET)
int noisy_fexit(void *ctx)
{
	return make_noise();
}

SEC("fentry/" TAKE_TARGET)
int idle_fentry(void *ctx)
{
	return 0;
}

/* Define 40 programs that do nothing, which is more than one trampoline accepts. */
#define FILLER(n)	SEC("fexit/" TAKE_TARGET) int filler_##n(void *ctx) { return 0; }
#define FILLERS(n)	FILLER(n##0) FILLER(n##1) FILLER(n##2) FILLER(n##3) FILLER(n##4)

FILLERS(0) FILLERS(1) FILLERS(2) FILLERS(3) FILLERS(4) FILLERS(5) FILLERS(6) FILLERS(7)

SEC("fentry.s" SYSCALL)
int sleepable_fentry(void *ctx)
{
	if (in_test_thread())
		take(NEIGHBOUR, EARLY);
	return 0;
}

SEC("tp.s/syscalls/sys_enter_getpgid")
int sleepable_syscall(void *ctx)
{
	if (in_test_thread())
		take(NEIGHBOUR, EARLY);
	return 0;
}

/*
 * A kernel without kfuncs has no fsession programs either, so the test does not
 * load the programs that use these two. The macros only let them compile.
 */
#ifdef LENT_FIRST_ID
#define bpf_session_is_return(ctx)	(!(ctx))
#define bpf_session_cookie(ctx)		(ctx)
#else
__ksym __weak bool bpf_session_is_return(void *ctx);
__ksym __weak __u64 *bpf_session_cookie(void *ctx);
#endif

/*
 * A trampoline reorders its programs for an early stop. Check that each session
 * program still finds the cookie at return that it stored at entry.
 */
static __always_inline int check_cookie(void *ctx, __u64 mine)
{
	__u64 *cookie = bpf_session_cookie(ctx);

	if (bpf_session_is_return(ctx))
		cookie_mistakes += *cookie != mine;
	else
		*cookie = mine;
	return 0;
}

SEC("fsession" SYSCALL)
int cookie_one(void *ctx)
{
	return check_cookie(ctx, 1);
}

SEC("fsession.s" SYSCALL)
int cookie_two(void *ctx)
{
	return check_cookie(ctx, 2);
}

SEC("raw_tp" TRACEPOINT)
int tail_callee(void *ctx)
{
	return plain_program();
}

struct {
	__uint(type, BPF_MAP_TYPE_PROG_ARRAY);
	__uint(max_entries, 1);
	__type(key, int);
	__type(value, int);
} tail_calls SEC(".maps");

SEC("raw_tp" TRACEPOINT)
int tail_caller(void *ctx)
{
	if (!in_test_thread())
		return 0;

	take(FIRST, EARLY);
	take(SECOND, EARLY);
	bpf_tail_call(ctx, &tail_calls, 0);
	return 0;
}

static __always_inline int nested_program(__u64 flags)
{
	const struct shot *shot = &shots[NESTED];

	if (!in_test_thread())
		return 0;

	take(NESTED, flags);
	nested_runs++;
	nested_mistakes += shot->ret || shot->status.reason != BPF_BRANCH_NESTED;
	return 0;
}

#define NESTED(name, section, flags) \
	SEC(section) int nested_##name(void *ctx) { return nested_program(flags); }

NESTED(fentry, "fentry/" CONTROLS_TARGET, 0)
NESTED(fexit, "fexit/" CONTROLS_TARGET, EARLY)
NESTED(kretprobe, "kretprobe" INNER, EARLY)
NESTED(kretprobe_multi, "kretprobe.multi" INNER, 0)
NESTED(raw_tp, "raw_tp/bpf_trace_printk", 0)
NESTED(tracepoint, "tp/bpf_trace/bpf_trace_printk", 0)

SEC(ON_DEMAND)
int call_function(void *ctx)
{
	COUNTING_INTERRUPTIONS(&shots[FIRST], bpf_test_branches_take());
	return 0;
}
