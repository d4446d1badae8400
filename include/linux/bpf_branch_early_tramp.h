/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_BPF_BRANCH_EARLY_TRAMP_H
#define _LINUX_BPF_BRANCH_EARLY_TRAMP_H

struct bpf_prog;

/**
 * struct bpf_branch_phase - the programs that a trampoline runs at entry or at exit
 * @slots: what it keeps for each, in the order in which they run
 * @nr: how many there are
 * @prog_of: finds the program in a slot
 * @nr_held: so many first ones run under a branch hold
 */
struct bpf_branch_phase {
	void			**slots;
	int			nr;
	const struct bpf_prog	*(*prog_of)(const void *slot);
	int			nr_held;
};

void bpf_branch_plan_holds(struct bpf_branch_phase *entry, struct bpf_branch_phase *exit);

#endif /* _LINUX_BPF_BRANCH_EARLY_TRAMP_H */
