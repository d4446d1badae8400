// SPDX-License-Identifier: GPL-2.0
/* Which programs of a trampoline run under a branch hold. */
#include <linux/bpf.h>
#include <linux/string.h>

static bool wants_hold(const struct bpf_tramp_nodes *phase)
{
	int i;

	for (i = 0; i < phase->nr_nodes; i++)
		if (phase->nodes[i]->link->prog->aux->branch_hook)
			return true;

	return false;
}

/* Tracing programs already run in any context, unless they are sleepable. */
static bool can_be_held(const struct bpf_prog *prog)
{
	return prog->type == BPF_PROG_TYPE_TRACING && !prog->sleepable;
}

/* Keeps the order within both parts, and returns the size of the first. */
static int move_holdable_first(struct bpf_tramp_nodes *phase)
{
	int i, nr = 0;

	for (i = 0; i < phase->nr_nodes; i++) {
		struct bpf_tramp_node *node = phase->nodes[i];

		if (!can_be_held(node->link->prog))
			continue;

		memmove(&phase->nodes[nr + 1], &phase->nodes[nr], (i - nr) * sizeof(node));
		phase->nodes[nr++] = node;
	}

	return nr;
}

/**
 * bpf_trampoline_plan_holds - set nr_held for the entry and the exit programs
 * @tnodes: the programs of a trampoline, by enum bpf_tramp_prog_type
 *
 * Each phase has its own hold, so that the function's branches are recorded.
 */
void bpf_trampoline_plan_holds(struct bpf_tramp_nodes *tnodes)
{
	struct bpf_tramp_nodes *fentry = &tnodes[BPF_TRAMP_FENTRY];
	struct bpf_tramp_nodes *fexit = &tnodes[BPF_TRAMP_FEXIT];
	int nr_entry, nr_exit;

	if (!wants_hold(fentry) && !wants_hold(fexit))
		return;

	/* Both, as a session finds its cookie by its position in each. */
	nr_entry = move_holdable_first(fentry);
	nr_exit = move_holdable_first(fexit);

	fentry->nr_held = wants_hold(fentry) ? nr_entry : 0;
	fexit->nr_held = wants_hold(fexit) ? nr_exit : 0;
}
