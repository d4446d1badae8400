/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Work out from their addresses which records are the tracer's and which the kernel's.
 * "The tracer" means all code that runs only because a probe is attached: trampolines,
 * probe handlers, the BPF program and the snapshot helper. lbrsnap and its bpftrace library
 * share this file, so it is written for the BPF verifier too.
 *
 * Some of that code can be recognised by name, because nothing else runs it. But the
 * tracer also calls code that the whole kernel shares, such as __rcu_read_lock() and
 * thunks. A record in shared code counts as the tracer's if it lies between a call from
 * the tracer and the return to it. The snapshot may have only one of the two, so call
 * follow_call() for each step from the oldest on, and then follow_return() from the newest.
 */
#ifndef LBRSNAP_MARKING_H
#define LBRSNAP_MARKING_H

#include "owners.h"
#include "probe_site.h"

#define MAX_STEPS	32

/* One record. The starts are those of the functions at its ends, or 0 if they have no name. */
struct step {
	__u64 from, to;
	__u64 from_start, to_start;
	__u8 from_owner, to_owner;
	__u8 to_is_cold;
	__u8 is_interrupt;
	__u8 for_tracer;	/* the branch instruction ran on the tracer's behalf */
	__u8 is_tracers;	/* the result: the record is wasted */
};

/*
 * @called: the functions that the tracer has entered since the kernel's last branch.
 * @function_returns: the newer records with which a probed function returned.
 */
struct marking {
	struct step steps[MAX_STEPS];
	__u64 called[MAX_STEPS];
	struct {
		__u64 to, to_start;
	} function_returns[MAX_STEPS];
	__u32 nr;
	__u32 has_met_kernel;
};

static inline int is_tracer(enum owner owner)
{
	return owner == TRACER || owner == EXIT_GATE;
}

static inline int enters(const struct step *step)
{
	return step->to == step->to_start;
}

/* Return true for the call to its probes with which a function starts. */
static inline int calls_probes(const struct step *step)
{
	return step->from_owner == KERNEL && step->from - step->from_start <= PROBE_SITE &&
	       !step->is_interrupt;
}

static inline int is_functions_return(const struct step *step)
{
	return step->to_owner == EXIT_GATE && !calls_probes(step);
}

/*
 * The loops below count with these two instead of branching, because the verifier would
 * follow every combination of their branches. LLVM 21 makes a branch of any value that it
 * can tell to be 0 or 1, so both the operand and the result are hidden from it.
 */
static inline __u64 top_bit(__u64 value)
{
	asm("" : "+r"(value));
	value >>= 63;
	asm("" : "+r"(value));
	return value;
}

static inline __u64 is_zero(__u64 value)
{
	return top_bit(~(value | -value));
}

static inline int was_called(const struct marking *marking, __u64 function)
{
	__u64 count = 0;

	for (int i = 0; i < MAX_STEPS; i++)
		count += is_zero(marking->called[i] - function);
	return function && count;
}

/*
 * Mark a branch in a function that the tracer has called. The filter may hide returns, so
 * calls cannot be paired with them. Instead, such a function counts as the tracer's until
 * the next branch that is the kernel's.
 */
static inline void follow_call(struct marking *marking, __u32 i)
{
	const struct step *before = &marking->steps[(i - 1) % MAX_STEPS];
	struct step *step = &marking->steps[i % MAX_STEPS];

	if (step->from_owner == THUNK)
		step->for_tracer = i && before->to_owner == THUNK && before->for_tracer;
	else
		step->for_tracer = is_tracer(step->from_owner) ||
				   was_called(marking, step->from_start);

	if (!step->for_tracer)
		for (int j = 0; j < MAX_STEPS; j++)
			*(volatile __u64 *)&marking->called[j] = 0;
	else if (enters(step) || step->to_is_cold)
		marking->called[i % MAX_STEPS] = step->to_start;
}

/*
 * Return true if @step is a return to the tracer from something that ran on its behalf.
 *
 * A trampoline calls both its own helpers and the traced function, and the function's
 * return is the kernel's record. The helpers in question are called before the
 * function, so they return to lower addresses. A return is therefore a helper's if a
 * later one goes to a higher address in the same trampoline.
 */
static inline int returns_to_tracer(const struct marking *marking, const struct step *step)
{
	__u64 count = 0;

	if (enters(step) || calls_probes(step) || !is_tracer(step->to_owner))
		return 0;
	if (step->to_owner == TRACER || step->from_owner == PROGRAM)
		return 1;

	/* Kernel addresses are close together, so the sign of their difference orders them. */
	for (int i = 0; i < MAX_STEPS; i++)
		count += is_zero(marking->function_returns[i].to_start - step->to_start) &
			 top_bit(step->to - marking->function_returns[i].to) &
			 top_bit(marking->function_returns[i].to);
	return count;
}

/*
 * Mark a branch that led to a return to the tracer. This finds what follow_call() misses
 * when the call was overwritten or filtered out.
 */
static inline void follow_return(struct marking *marking, __u32 i)
{
	const struct step *next = &marking->steps[(i + 1) % MAX_STEPS];
	struct step *step = &marking->steps[i % MAX_STEPS];
	int continues = i + 1 < marking->nr && next->for_tracer && !is_tracer(next->from_owner) &&
			((step->to_start && step->to_start == next->from_start) ||
			 (step->to_owner == THUNK && next->from_owner == THUNK));

	step->for_tracer |= continues || returns_to_tracer(marking, step);
	if (!step->for_tracer && is_functions_return(step)) {
		marking->function_returns[i % MAX_STEPS].to = step->to;
		marking->function_returns[i % MAX_STEPS].to_start = step->to_start;
	}

	step->is_tracers = step->for_tracer ||
			   (is_tracer(step->to_owner) && !is_functions_return(step));
	marking->has_met_kernel |= !step->is_tracers;

	/*
	 * Keep the branches of another BPF program that ran earlier, such as an LSM program,
	 * because it may have made the decision that the user looks for.
	 */
	if (marking->has_met_kernel && step->from_owner == PROGRAM)
		step->is_tracers = 0;
}

#endif
