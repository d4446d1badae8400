// SPDX-License-Identifier: GPL-2.0
/*
 * There is one program here for each kind of hook. Each takes its snapshot before it does anything
 * else, unless its name says otherwise.
 */
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <bpf/bpf_helpers.h>

#define FUNCTION	"/do_prlimit"
#define TRACEPOINT	"/task_rename"

char LICENSE[] SEC("license") = "GPL";

const volatile __u64 flags;
const volatile int has_helper;
int decline;			/* While this is set, programs take no snapshot. */

struct perf_branch_entry records[32];
long size;
__u64 sink;

static __always_inline int snapshot(void)
{
	if (__builtin_expect(!decline, 1) && has_helper)
		size = bpf_get_branch_snapshot(records, sizeof(records), flags);
	return 0;
}

static __always_inline int call_helpers(void)
{
	sink = bpf_get_current_pid_tgid();
	sink += bpf_get_current_uid_gid();
	sink += bpf_ktime_get_ns();
	return 0;
}

static __noinline int subprogram(void)
{
	return snapshot();
}

#define HOOK(name, section, body)	\
	SEC(section) int name(void)	\
	{				\
		return body;		\
	}

HOOK(on_fexit, "fexit" FUNCTION, snapshot())
HOOK(after_filter, "fexit" FUNCTION, bpf_get_current_pid_tgid() ? snapshot() : 0)
HOOK(after_helpers, "fexit" FUNCTION, call_helpers() + snapshot())
HOOK(in_subprogram, "fexit" FUNCTION, subprogram())
HOOK(first_of_three, "fexit" FUNCTION, call_helpers())
HOOK(second_of_three, "fexit" FUNCTION, call_helpers())
HOOK(on_fentry, "fentry" FUNCTION, snapshot())
/* hooks.c changes the types of these four, if the kernel has them. Three must name no target. */
HOOK(on_fsession, "?fexit" FUNCTION, snapshot())
HOOK(on_fentry_multi, "?raw_tp", snapshot())
HOOK(on_fexit_multi, "?raw_tp", snapshot())
HOOK(on_fsession_multi, "?raw_tp", snapshot())
HOOK(on_raw_tp, "raw_tp" TRACEPOINT, snapshot())
HOOK(on_tp_btf, "tp_btf" TRACEPOINT, snapshot())
HOOK(on_tracepoint, "tp/task" TRACEPOINT, snapshot())
HOOK(on_kprobe, "kprobe" FUNCTION, snapshot())
HOOK(on_kretprobe, "kretprobe" FUNCTION, snapshot())
HOOK(on_kprobe_multi, "kprobe.multi" FUNCTION, snapshot())
HOOK(idle_kprobe_multi, "kprobe.multi" FUNCTION, 0)
HOOK(on_kretprobe_multi, "kretprobe.multi" FUNCTION, snapshot())
HOOK(on_session, "kprobe.session" FUNCTION, snapshot())
HOOK(on_sys_enter, "raw_tp/sys_enter", snapshot())
HOOK(on_syscall_entry, "tp/syscalls/sys_enter_prctl", snapshot())
HOOK(on_syscall_exit, "tp/syscalls/sys_exit_prctl", snapshot())

/* This program is not attached. hooks.c runs it to read a byte of the kernel's code. */
SEC("raw_tp")
int read_opcode(struct bpf_raw_tracepoint_args *ctx)
{
	__u8 opcode = 0;

	bpf_probe_read_kernel(&opcode, sizeof(opcode), (void *)ctx->args[0]);
	return opcode;
}
