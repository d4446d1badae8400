/* SPDX-License-Identifier: GPL-2.0 */
/* The LBR's side of linux/perf_branch_hold.h */
#ifndef _ASM_X86_BRANCH_HOLD_H
#define _ASM_X86_BRANCH_HOLD_H

#include <linux/percpu.h>
#include <linux/stringify.h>
#include <linux/types.h>

struct perf_branch_entry;

/* The control MSR while the LBR can be held, otherwise 0 */
DECLARE_PER_CPU(u32, lbr_holdable_msr);

#define BRANCH_STOPPED	2

/*
 * Leaves the token in %edi and the old flags in %rsi, and clobbers %rax, %rcx
 * and %rdx. The token is BRANCH_STOPPED and the enable bit as it was. The first
 * field of lbr_hold is its state, and that of lbr_switch the enable bit.
 *
 * It is assembly because no compiler option may add a branch, and so that a JIT
 * can copy it. For that, its addresses are absolute.
 */
#define BRANCH_STOP_ASM					\
	"	pushfq\n"				\
	"	popq	%%rsi\n"			\
	"	cli\n"					\
	"	xorl	%%edi, %%edi\n"			\
	"	movl	%%gs:lbr_holdable_msr, %%ecx\n"	\
	"	testl	%%ecx, %%ecx\n"			\
	"	jz	1f\n"				\
	"	cmpb	$0, %%gs:lbr_hold\n"		\
	"	jne	1f\n"				\
	"	movb	$1, %%gs:lbr_hold\n"		\
	"	rdmsr\n"				\
	"	movl	lbr_switch, %%edi\n"		\
	"	andl	%%eax, %%edi\n"			\
	"	xorl	%%edi, %%eax\n"			\
	"	wrmsr\n"				\
	"	orl	$" __stringify(BRANCH_STOPPED) ", %%edi\n" \
	"1:\n"

static __always_inline u32 arch_branch_stop(unsigned long *flags)
{
	u32 token;

	asm volatile(BRANCH_STOP_ASM : "=D" (token), "=S" (*flags)
		     : : "rax", "rcx", "rdx", "memory");

	return token;
}

static __always_inline bool arch_branch_was_live(u32 token)
{
	return token != BRANCH_STOPPED;
}

void arch_branch_restart(bool was_live);
unsigned int arch_branch_read(struct perf_branch_entry *entries, unsigned int cnt);
int arch_branch_emit_stop(u8 *buf);

#endif /* _ASM_X86_BRANCH_HOLD_H */
