// SPDX-License-Identifier: GPL-2.0
/*
 * Work out from their addresses which records are the tracer's and which the kernel's.
 * "The tracer" means all code that runs only because a probe is attached: trampolines,
 * probe handlers, the tool's BPF program and the snapshot helper.
 *
 * Some of that code can be recognised by name, because nothing else runs it. But the
 * tracer also calls code that the whole kernel shares, such as __rcu_read_lock() and
 * thunks. A record in shared code counts as the tracer's if it lies between a call from
 * the tracer and the return to it. The snapshot may have only one of the two, so
 * follow_calls() works forwards from calls, and follow_returns() backwards from
 * returns.
 */
#include <string.h>

#include "lbrsnap.h"

/*
 * A function starts with an optional 4-byte ENDBR, followed by the 5-byte call to its
 * probes. These are the largest offsets of that call and of the instruction after it.
 */
#define PROBE_SITE	4
#define PAST_PROBE_SITE	9

enum owner {
	KERNEL,
	THUNK,		/* code that anyone's returns and indirect calls pass through */
	PROGRAM,	/* a BPF program other than the tool's */
	TRACER,
	EXIT_GATE,	/* the tracer's code that a probed function returns to */
};

static const char * const exit_gates[] = {
	"arch_rethook_trampoline", "__kretprobe_trampoline", "kretprobe_trampoline",
	"return_to_handler", NULL,
};

/*
 * Code that runs only for a tracer. A name that ends in '*' is a prefix. Functions that
 * set probes up must not count, because they are ordinary kernel work that a user may
 * want to trace. not_tracer_code[] lists the exceptions to the prefixes.
 */
static const char * const tracer_code[] = {
	/* The snapshot */
	"bpf_get_branch_snapshot*", "intel_pmu_snapshot_*", "__intel_pmu_snapshot_*",
	"amd_pmu_v2_snapshot_*", "x86_lbr_snapshot", "perf_branch_hold_open",
	"perf_branch_release", "arch_branch_restart",
	/* Trampolines */
	"__bpf_prog_enter*", "__bpf_prog_exit*", "__bpf_tramp_enter", "__bpf_tramp_exit",
	/* Tracepoints */
	"__traceiter_*", "__bpf_trace_*", "bpf_trace_run*", "bpf_trace_syscall_held",
	"tracepoint_branch_hold", "perf_trace_*", "perf_syscall_e*",
	"__perf_syscall_e*", "perf_call_bpf_*", "trace_call_bpf*",
	/* ftrace, kprobes and fprobes */
	"ftrace_caller", "ftrace_call", "ftrace_regs_caller", "ftrace_regs_call",
	"ftrace_regs_caller_jmp", "ftrace_regs_caller_end", "ftrace_caller_end",
	"ftrace_caller_op_ptr", "ftrace_regs_caller_op_ptr", "ftrace_epilogue",
	"arch_ftrace_ops_list_func", "ftrace_ops_list_func", "ftrace_ops_assist_func",
	"call_direct_funcs", "ftrace_graph_func*", "ftrace_return_*", "__ftrace_return_to_handler*",
	"function_graph_enter*", "kprobe_ftrace_handler*", "__kprobe_ftrace_handler",
	"kprobe_int3_handler*", "asm_exc_int3", "optimized_callback*", "__optimized_callback",
	"aggr_pre_handler", "pre_handler_kretprobe", "kprobe_dispatcher", "kprobe_perf_func",
	"kretprobe_dispatcher", "kretprobe_perf_func", "kretprobe_rethook_handler",
	"trampoline_handler*", "__kretprobe_trampoline_handler", "rethook_trampoline_handler",
	"arch_rethook_trampoline_callback", "rethook_handler_held", "fprobe_handler*",
	"fprobe_ftrace_entry*", "__fprobe_ftrace_entry", "fprobe_fgraph_entry", "fprobe_return",
	"kprobe_multi_link_handler", "kprobe_multi_link_exit_handler",
	"kprobe_multi_link_prog_run*", NULL,
};

static const char * const not_tracer_code[] = {
	"perf_trace_init", "perf_trace_destroy", "perf_trace_event_*", "perf_trace_add",
	"perf_trace_del", "__bpf_trace_printk", NULL,
};

static const char * const thunks[] = {
	"__x86_return_thunk", "__x86_indirect_*", "srso_*", "retbleed_return_thunk",
	"zen_return_thunk", "its_return_thunk", "call_depth_return_thunk", "__x86_return_skl",
	"__SCT__*", "__pfx_*", NULL,
};

static const char * const interrupts[] = {
	"asm_sysvec_*", "asm_common_interrupt", "irq_entries_start", "asm_exc_nmi",
	"asm_exc_page_fault", "native_irq_return_iret", "nmi_restore", NULL,
};

struct step {
	const struct symbol *from, *to;
	enum owner from_owner, to_owner;
	bool enters;		/* the branch goes to the first instruction of @to */
	bool calls_probes;	/* the branch is the call to probes at the start of @from */
	bool is_interrupt;
	bool for_tracer;	/* the branch instruction ran on the tracer's behalf */
};

static bool is_listed(const char * const *list, const struct symbol *symbol)
{
	for (; symbol && !symbol->module && *list; list++) {
		const char *wanted = *list, *name = symbol->name;

		while (*wanted && *wanted == *name) {
			wanted++;
			name++;
		}
		if (*wanted == '*' || (!*wanted && (!*name || *name == '.')))
			return true;
	}

	return false;
}

static enum owner classify(const struct symbol *symbol)
{
	if (symbol_is_bpf(symbol)) {
		if (starts_with(symbol->name, "bpf_trampoline_"))
			return EXIT_GATE;
		return symbol_is_own_program(symbol) ? TRACER : PROGRAM;
	}

	if (symbol_is_probe_page(symbol))
		return TRACER;
	if (is_listed(thunks, symbol))
		return THUNK;
	if (is_listed(exit_gates, symbol))
		return EXIT_GATE;
	if (is_listed(tracer_code, symbol) && !is_listed(not_tracer_code, symbol) &&
	    !targets_find(symbol->start))
		return TRACER;

	return KERNEL;
}

/*
 * BPF trampolines may have no symbols, in which case owner_of() takes any unknown
 * kernel address for one. That is always so for the doctor, whose probes come and go
 * too quickly to read the symbols again for each.
 */
static bool generated_code_has_symbols(void)
{
	return symbols_cover_bpf() && options.verb != DOCTOR;
}

/*
 * Classify @address, and set @is_interrupt if it is in code that enters or leaves an
 * interrupt. The answers are cached, because the same few symbols appear in every
 * event.
 */
static enum owner owner_of(__u64 address, const struct symbol *symbol, bool *is_interrupt)
{
	static struct {
		__u64 start;
		enum owner owner;
		bool is_interrupt;
	} cache[1021], *entry;

	if (!symbol)
		return (__s64)address < 0 && !generated_code_has_symbols() ? EXIT_GATE : KERNEL;
	/* Do not cache code outside vmlinux, because its memory can be freed and reused. */
	if (symbol->module)
		return classify(symbol);

	entry = &cache[symbol->start % ARRAY_SIZE(cache)];
	if (entry->start != symbol->start) {
		entry->start = symbol->start;
		entry->owner = classify(symbol);
		entry->is_interrupt = is_listed(interrupts, symbol);
	}

	*is_interrupt |= entry->is_interrupt;
	return entry->owner;
}

static bool is_tracer(enum owner owner)
{
	return owner == TRACER || owner == EXIT_GATE;
}

/*
 * Mark the branches in the functions that the tracer calls. The filter may hide
 * returns, so calls cannot be paired with them. Instead, a function that the tracer has
 * called counts as the tracer's until the next branch that is the kernel's.
 */
static void follow_calls(struct step *steps, unsigned int nr)
{
	const struct symbol *called[MAX_RECORDS];
	unsigned int nr_called = 0;

	for (struct step *step = steps; step < steps + nr; step++) {
		bool was_called = false;

		for (unsigned int i = 0; i < nr_called; i++)
			was_called |= called[i] == step->from;

		if (step->from_owner == THUNK)
			step->for_tracer = step > steps && step[-1].to_owner == THUNK &&
					   step[-1].for_tracer;
		else
			step->for_tracer = is_tracer(step->from_owner) || was_called;

		if (!step->for_tracer)
			nr_called = 0;
		else if (step->enters || (step->to && strstr(step->to->name, ".cold")))
			called[nr_called++] = step->to;
	}
}

static bool is_functions_return(const struct step *step)
{
	return step->to_owner == EXIT_GATE && !step->calls_probes;
}

/*
 * Return true if step @i is a return to the tracer from something that ran on its
 * behalf.
 *
 * A trampoline calls both its own helpers and the traced function, and the function's
 * return is the kernel's record. The helpers in question are called before the
 * function, so they return to lower addresses. A return is therefore a helper's if a
 * later one goes to a higher address in the same trampoline.
 */
static bool returns_to_tracer(const struct step *steps, unsigned int i, const struct path *path)
{
	const struct step *step = &steps[i];

	if (step->enters || step->calls_probes || !is_tracer(step->to_owner))
		return false;
	if (step->to_owner == TRACER || step->from_owner == PROGRAM)
		return true;

	for (unsigned int later = i + 1; later < path->nr; later++)
		if (steps[later].to == step->to && !steps[later].for_tracer &&
		    is_functions_return(&steps[later]) &&
		    path->branches[later].record.to > path->branches[i].record.to)
			return true;

	return false;
}

/*
 * Work backwards from each return to the tracer, and mark the branches that led to it.
 * This finds what follow_calls() misses when the call was overwritten or filtered out.
 */
static void follow_returns(struct step *steps, const struct path *path)
{
	for (unsigned int i = path->nr; i--;) {
		struct step *step = &steps[i], *next = i + 1 < path->nr ? step + 1 : NULL;
		bool continues = next && next->for_tracer && !is_tracer(next->from_owner) &&
				 ((step->to && step->to == next->from) ||
				  (step->to_owner == THUNK && next->from_owner == THUNK));

		step->for_tracer |= continues || returns_to_tracer(steps, i, path);
	}
}

static void mark_tracers(struct path *path, const struct step *steps)
{
	bool is_newest = true;

	for (unsigned int i = path->nr; i--;) {
		const struct step *step = &steps[i];
		bool is_tracers = step->for_tracer ||
				  (is_tracer(step->to_owner) && !is_functions_return(step));

		is_newest &= is_tracers;
		/*
		 * Keep the branches of another BPF program that ran earlier, such as an
		 * LSM program, because it may have made the decision that the user
		 * looks for.
		 */
		if (!is_newest && step->from_owner == PROGRAM)
			is_tracers = false;

		path->branches[i].is_tracers = is_tracers;
		path->nr_tracers += is_tracers;
		path->nr_newest_tracers += is_newest;
	}
}

/*
 * Search backwards for the record at which the traced call began. If there is none, the
 * records do not cover the whole call, and the cause of a failure may be missing.
 */
static void find_start(struct path *path, const struct step *steps, const struct target *target)
{
	const __u64 show_it = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_ANY_CALL |
			      PERF_SAMPLE_BRANCH_ANY_RETURN;
	const struct step *own_return = NULL;
	unsigned int nr_inner_calls = 0;

	path->start = -1;
	path->start_is_known = hook_is_exit(target->hook) && path->filter & show_it &&
			       path->filter & PERF_SAMPLE_BRANCH_KERNEL;

	for (int i = path->nr - path->nr_newest_tracers; path->start_is_known && i--;) {
		const struct step *step = &steps[i];
		__u64 offset = path->branches[i].record.to - target->address;
		bool to_own_trampoline = own_return && symbol_is_bpf(step->to) &&
					 step->to == own_return->to;

		if (!step->for_tracer && is_functions_return(step)) {
			/*
			 * The first return found is that of the traced call. Any further one
			 * from the same function ends a recursive call, whose start must be
			 * skipped.
			 */
			nr_inner_calls += to_own_trampoline ||
					  (own_return && step->from &&
					   step->from->start == target->address);
			own_return = own_return ?: step;
		} else if (nr_inner_calls) {
			nr_inner_calls -= !offset;
		} else if (offset <= (step->for_tracer ? PAST_PROBE_SITE : 0) ||
			   (to_own_trampoline && step->for_tracer)) {
			/*
			 * If the filter records only returns, the call itself is missing. The
			 * start is then marked by a helper's return to the part of the
			 * trampoline that runs before the function.
			 */
			path->start = i;
			break;
		}
	}
}

/*
 * Look for an interrupt or a page fault since the function's start. If the start was
 * not found, look back as far as the entry of the system call.
 */
static void find_interrupt(struct path *path, const struct step *steps)
{
	if (path->start < 0 && !(path->filter & PERF_SAMPLE_BRANCH_ANY))
		return;

	for (int i = path->nr - 1; i > path->start; i--) {
		if (steps[i].to && starts_with(steps[i].to->name, "entry_SYSCALL"))
			break;
		path->interrupted |= steps[i].is_interrupt;
	}
}

/*
 * Return the number of valid records. A kernel without F_BRANCH_STATUS counts every
 * slot of the ring, and its invalid slots are zero or repeat a record. Drop those from
 * the old end.
 */
static unsigned int count_valid(const struct event *event)
{
	const struct perf_branch_entry *records = event->records;
	unsigned int nr = event->nr_records;

	while (event->status.reason == REASON_UNKNOWN && nr &&
	       (!records[nr - 1].from ||
		(nr > 1 && !memcmp(&records[nr - 1], &records[nr - 2], sizeof(*records)))))
		nr--;

	return nr;
}

void path_build(struct path *path, const struct event *event)
{
	struct step steps[MAX_RECORDS] = {};

	*path = (struct path){
		.nr = count_valid(event),
		.filter = event->status.filter ?: options.filter,
	};

	for (unsigned int i = 0; i < path->nr; i++) {
		const struct perf_branch_entry *record = &event->records[path->nr - 1 - i];
		struct step *step = &steps[i];

		path->branches[i].record = *record;
		step->from = symbols_find(record->from);
		step->to = symbols_find(record->to);
		step->from_owner = owner_of(record->from, step->from, &step->is_interrupt);
		step->to_owner = owner_of(record->to, step->to, &step->is_interrupt);
		step->enters = step->to && record->to == step->to->start;
		step->calls_probes = step->from_owner == KERNEL && step->from &&
				     record->from - step->from->start <= PROBE_SITE &&
				     !step->is_interrupt;
	}

	follow_calls(steps, path->nr);
	follow_returns(steps, path);
	mark_tracers(path, steps);
	find_start(path, steps, &targets[event->target]);
	find_interrupt(path, steps);
}
