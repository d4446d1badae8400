/* SPDX-License-Identifier: GPL-2.0 */
/*
 * BPF programs that pass BPF_F_BRANCH_EARLY, and so ask their hook for the early stop
 * that linux/perf_branch_hold.h describes.
 */
#ifndef _LINUX_BPF_BRANCH_EARLY_H
#define _LINUX_BPF_BRANCH_EARLY_H

#include <linux/bpf.h>
#include <linux/bpf_branch_snapshot.h>
#include <linux/filter.h>
#include <linux/perf_branch_hold.h>

/* Returns the owner that the calling program's trampoline would give to an early stop. */
const void *bpf_trampoline_hit(void);

#ifdef CONFIG_PERF_BRANCH_HOLD
extern int sysctl_bpf_branch_early;

void bpf_branch_early_note_call(struct bpf_prog *prog, u64 known_flags);
void bpf_branch_early_forget(struct bpf_prog_aux *aux);
int bpf_branch_early_inline(struct bpf_prog *prog, struct bpf_insn *insn_buf);
#else
static inline void bpf_branch_early_note_call(struct bpf_prog *prog, u64 known_flags) { }
static inline void bpf_branch_early_forget(struct bpf_prog_aux *aux) { }

static inline int bpf_branch_early_inline(struct bpf_prog *prog, struct bpf_insn *insn_buf)
{
	return prog->jit_requested ? bpf_branch_snapshot_inline(insn_buf) : 0;
}
#endif

static inline bool bpf_branch_early_on_tracepoint(const struct bpf_prog *prog)
{
	return IS_ENABLED(CONFIG_PERF_BRANCH_HOLD) &&
	       prog->aux->branch_hook == PERF_BRANCH_HOOK_TRACEPOINT;
}

/* A faultable event's programs run within an early stop if one asks for it and none may sleep. */
static __always_inline bool bpf_branch_array_wants_hold(const struct bpf_prog_array *array)
{
	const struct bpf_prog_array_item *item = array->items;
	const struct bpf_prog *prog;
	bool early = false, sleepable = false;

	for (; (prog = READ_ONCE(item->prog)); item++) {
		/* The placeholder for a deleted program has no aux. */
		if (unlikely(!prog->len))
			continue;
		early |= bpf_branch_early_on_tracepoint(prog);
		sleepable |= prog->sleepable;
	}

	return early && !sleepable;
}

#endif /* _LINUX_BPF_BRANCH_EARLY_H */
