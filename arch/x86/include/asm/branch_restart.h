/* SPDX-License-Identifier: GPL-2.0 */
/* The end of an early stop. It is not in asm/branch_hold.h, which every tracepoint includes. */
#ifndef _ASM_X86_BRANCH_RESTART_H
#define _ASM_X86_BRANCH_RESTART_H

#include <asm/lbr_gate.h>

static __always_inline void arch_branch_restart(bool was_live)
{
	lbr_gate_open(was_live);
}

#endif /* _ASM_X86_BRANCH_RESTART_H */
