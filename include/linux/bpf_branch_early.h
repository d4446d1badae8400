/* SPDX-License-Identifier: GPL-2.0 */
/* Programs that want the branch recorder stopped as their hook is entered */
#ifndef _LINUX_BPF_BRANCH_EARLY_H
#define _LINUX_BPF_BRANCH_EARLY_H

#include <linux/bpf.h>
#include <linux/bpf_branch_snapshot.h>
#include <linux/filter.h>
#include <linux/perf_branch_hold.h>

/* The site of a hold that the calling program's trampoline has opened, if it has */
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

#endif /* _LINUX_BPF_BRANCH_EARLY_H */
