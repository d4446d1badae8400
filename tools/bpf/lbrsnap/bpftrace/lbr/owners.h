/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel functions by whose names lbrsnap and its bpftrace library recognise the tracer. */
#ifndef LBRSNAP_OWNERS_H
#define LBRSNAP_OWNERS_H

enum owner {
	KERNEL,
	THUNK,		/* code that anyone's returns and indirect calls pass through */
	PROGRAM,	/* a BPF program other than the one that takes the snapshot */
	TRACER,
	EXIT_GATE,	/* the tracer's code that a probed function returns to */
};

#define OWNED_NAME_SIZE	36

/* The first match counts. A name that ends in '*' is a prefix. */
static const struct owned_name {
	char name[OWNED_NAME_SIZE - 1];
	char owner;
} owned_names[] = {
	/* These set probes up, which is ordinary kernel work that a user may want to trace. */
	{ "perf_trace_init", KERNEL },
	{ "perf_trace_destroy", KERNEL },
	{ "perf_trace_event_*", KERNEL },
	{ "perf_trace_add", KERNEL },
	{ "perf_trace_del", KERNEL },
	{ "__bpf_trace_printk", KERNEL },
	/* Thunks */
	{ "__x86_return_thunk", THUNK },
	{ "__x86_indirect_*", THUNK },
	{ "srso_*", THUNK },
	{ "retbleed_return_thunk", THUNK },
	{ "zen_return_thunk", THUNK },
	{ "its_return_thunk", THUNK },
	{ "call_depth_return_thunk", THUNK },
	{ "__x86_return_skl", THUNK },
	{ "__SCT__*", THUNK },
	{ "__pfx_*", THUNK },
	/* Where probed functions return to */
	{ "arch_rethook_trampoline", EXIT_GATE },
	{ "__kretprobe_trampoline", EXIT_GATE },
	{ "kretprobe_trampoline", EXIT_GATE },
	{ "return_to_handler", EXIT_GATE },
	{ "bpf_trampoline_*", EXIT_GATE },
	/* The snapshot */
	{ "bpf_get_branch_snapshot*", TRACER },
	{ "intel_pmu_snapshot_*", TRACER },
	{ "__intel_pmu_snapshot_*", TRACER },
	{ "amd_pmu_v2_snapshot_*", TRACER },
	{ "x86_lbr_snapshot", TRACER },
	{ "perf_branch_hold_open", TRACER },
	{ "perf_branch_release", TRACER },
	{ "arch_branch_restart", TRACER },
	/* Trampolines */
	{ "__bpf_prog_enter*", TRACER },
	{ "__bpf_prog_exit*", TRACER },
	{ "__bpf_tramp_enter", TRACER },
	{ "__bpf_tramp_exit", TRACER },
	/* Tracepoints */
	{ "__traceiter_*", TRACER },
	{ "__bpf_trace_*", TRACER },
	{ "bpf_trace_run*", TRACER },
	{ "bpf_trace_syscall_held", TRACER },
	{ "tracepoint_branch_hold", TRACER },
	{ "perf_trace_*", TRACER },
	{ "perf_syscall_e*", TRACER },
	{ "__perf_syscall_e*", TRACER },
	{ "perf_call_bpf_*", TRACER },
	{ "trace_call_bpf*", TRACER },
	/* ftrace, kprobes and fprobes */
	{ "ftrace_caller", TRACER },
	{ "ftrace_call", TRACER },
	{ "ftrace_regs_caller", TRACER },
	{ "ftrace_regs_call", TRACER },
	{ "ftrace_regs_caller_jmp", TRACER },
	{ "ftrace_regs_caller_end", TRACER },
	{ "ftrace_caller_end", TRACER },
	{ "ftrace_caller_op_ptr", TRACER },
	{ "ftrace_regs_caller_op_ptr", TRACER },
	{ "ftrace_epilogue", TRACER },
	{ "arch_ftrace_ops_list_func", TRACER },
	{ "ftrace_ops_list_func", TRACER },
	{ "ftrace_ops_assist_func", TRACER },
	{ "call_direct_funcs", TRACER },
	{ "ftrace_graph_func*", TRACER },
	{ "ftrace_return_*", TRACER },
	{ "__ftrace_return_to_handler*", TRACER },
	{ "function_graph_enter*", TRACER },
	{ "kprobe_ftrace_handler*", TRACER },
	{ "__kprobe_ftrace_handler", TRACER },
	{ "kprobe_int3_handler*", TRACER },
	{ "asm_exc_int3", TRACER },
	{ "optimized_callback*", TRACER },
	{ "__optimized_callback", TRACER },
	{ "aggr_pre_handler", TRACER },
	{ "pre_handler_kretprobe", TRACER },
	{ "kprobe_dispatcher", TRACER },
	{ "kprobe_perf_func", TRACER },
	{ "kretprobe_dispatcher", TRACER },
	{ "kretprobe_perf_func", TRACER },
	{ "kretprobe_rethook_handler", TRACER },
	{ "trampoline_handler*", TRACER },
	{ "__kretprobe_trampoline_handler", TRACER },
	{ "rethook_trampoline_handler", TRACER },
	{ "arch_rethook_trampoline_callback", TRACER },
	{ "rethook_handler_held", TRACER },
	{ "fprobe_handler*", TRACER },
	{ "fprobe_ftrace_entry*", TRACER },
	{ "__fprobe_ftrace_entry", TRACER },
	{ "fprobe_fgraph_entry", TRACER },
	{ "fprobe_return", TRACER },
	{ "kprobe_multi_link_handler", TRACER },
	{ "kprobe_multi_link_exit_handler", TRACER },
	{ "kprobe_multi_link_prog_run*", TRACER },
};

/* Return true if @name is the function @wanted, or a variant such as wanted.isra.0. */
static inline int name_matches_owned(const char *name, const char *wanted)
{
	for (int i = 0; i < OWNED_NAME_SIZE - 1; i++) {
		if (!wanted[i])
			return !name[i] || name[i] == '.' || name[i] == '+';
		if (wanted[i] != name[i])
			return wanted[i] == '*';
	}

	return 0;
}

static inline enum owner owner_by_name(const char *name)
{
	const struct owned_name *end = (const struct owned_name *)(&owned_names + 1);

	for (const struct owned_name *owned = owned_names; owned < end; owned++)
		if (*name == *owned->name && name_matches_owned(name, owned->name))
			return owned->owner;

	return KERNEL;
}

/*
 * Return true if @code starts with a jump to a register. The thunks that mitigate
 * Indirect Target Selection are just that, and have no symbols.
 */
static inline int is_jump_to_register(const unsigned char code[3])
{
	const unsigned char rex = 0x41, jump = 0xff, to_register = 0xe0;

	return code[0] == rex ? code[1] == jump && (code[2] & ~7) == to_register :
				code[0] == jump && (code[1] & ~7) == to_register;
}

#endif
