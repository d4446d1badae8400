// SPDX-License-Identifier: GPL-2.0
/* Which programs of a trampoline run under a branch hold. */
#include <linux/bpf.h>
#include <linux/bpf_branch_early_tramp.h>
#include <linux/filter.h>
#include <linux/string.h>

static bool wants_hold(const struct bpf_branch_phase *phase)
{
	int i;

	for (i = 0; i < phase->nr; i++)
		if (phase->prog_of(phase->slots[i])->aux->branch_hook)
			return true;

	return false;
}

/* Tracing programs already run in any context, unless they are sleepable. */
static bool can_be_held(const struct bpf_prog *prog)
{
	return prog->type == BPF_PROG_TYPE_TRACING && !prog->sleepable;
}

/* Keeps the order within both parts, and returns the size of the first. */
static int move_holdable_first(struct bpf_branch_phase *phase)
{
	int i, nr = 0;

	for (i = 0; i < phase->nr; i++) {
		void *slot = phase->slots[i];

		if (!can_be_held(phase->prog_of(slot)))
			continue;

		memmove(&phase->slots[nr + 1], &phase->slots[nr], (i - nr) * sizeof(slot));
		phase->slots[nr++] = slot;
	}

	return nr;
}

/**
 * bpf_branch_plan_holds - order a trampoline's programs, and set nr_held
 * @entry: those that run before the function
 * @exit: those that run after it
 *
 * Each phase has its own hold, so that the function's branches are recorded.
 */
void bpf_branch_plan_holds(struct bpf_branch_phase *entry, struct bpf_branch_phase *exit)
{
	int nr_entry, nr_exit;

	if (!wants_hold(entry) && !wants_hold(exit))
		return;

	/* Both, as a session finds its cookie by its position in each. */
	nr_entry = move_holdable_first(entry);
	nr_exit = move_holdable_first(exit);

	entry->nr_held = wants_hold(entry) ? nr_entry : 0;
	exit->nr_held = wants_hold(exit) ? nr_exit : 0;
}
