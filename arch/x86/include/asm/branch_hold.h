/* SPDX-License-Identifier: GPL-2.0 */
/* The functions that linux/perf_branch_hold.h needs for an early stop of the LBR */
#ifndef _ASM_X86_BRANCH_HOLD_H
#define _ASM_X86_BRANCH_HOLD_H

#include <linux/percpu.h>
#include <linux/stringify.h>
#include <linux/types.h>

struct perf_branch_entry;

/* This is the MSR that has the enable bit while a hook may stop the LBR, and otherwise 0. */
DECLARE_PER_CPU(u32, lbr_holdable_msr);

/* The driver clears this when it wipes or disarms the LBR, or changes its filter. */
DECLARE_PER_CPU(bool, lbr_held_unchanged);

#define BRANCH_STOPPED	2

/*
 * This code disables IRQs, closes the gate and clears the enable bit. It leaves the old
 * flags in %rsi and a token in %edi, and clobbers %rax, %rcx and %rdx. The token is 0 if
 * the LBR was left alone, and otherwise BRANCH_STOPPED plus the old enable bit. The first
 * field of lbr_gate is its state, and that of lbr_switch is the enable bit's mask.
 *
 * It is written in assembly so that no compiler option can add a branch, and so that a
 * JIT can copy it. For the JIT's sake, its addresses are absolute.
 */
#define BRANCH_STOP_ASM					\
	"	pushfq\n"				\
	"	popq	%%rsi\n"			\
	"	cli\n"					\
	"	xorl	%%edi, %%edi\n"			\
	"	movl	%%gs:lbr_holdable_msr, %%ecx\n"	\
	"	testl	%%ecx, %%ecx\n"			\
	"	jz	1f\n"				\
	"	cmpb	$0, %%gs:lbr_gate\n"		\
	"	jne	1f\n"				\
	"	movb	$1, %%gs:lbr_gate\n"		\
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

static __always_inline void arch_branch_watch(void)
{
	this_cpu_write(lbr_held_unchanged, true);
}

static __always_inline bool arch_branch_unchanged(void)
{
	return this_cpu_read(lbr_held_unchanged);
}

unsigned int arch_branch_read(struct perf_branch_entry *entries, unsigned int cnt);
int arch_branch_emit_stop(u8 *buf);

#endif /* _ASM_X86_BRANCH_HOLD_H */
