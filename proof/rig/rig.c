// SPDX-License-Identifier: GPL-2.0
/* What a BPF program cannot make for itself: hooks in each context, and CPUID. */
#include <linux/bpf.h>
#include <linux/btf.h>
#include <linux/interrupt.h>
#include <linux/module.h>
#include <linux/nmi.h>

#define CREATE_TRACE_POINTS
#include "rig_trace.h"

/* More branches than any LBR holds, and a body that no other function shares */
static __always_inline void take_branches(const int gap)
{
	asm volatile(".rept 33; jmp 1f; .fill %c0, 1, 0xcc\n1:\n.endr" : : "i" (gap));
}

__bpf_hook_start();

noinline void rig_in_softirq(void)
{
	asm volatile("nop");
}

noinline void rig_in_nmi(void)
{
	asm volatile("nop; nop");
}

__bpf_hook_end();

static void run_tasklet(struct tasklet_struct *tasklet)
{
	rig_in_softirq();
}

static DECLARE_TASKLET(tasklet, run_tasklet);

/* Claims every NMI, so that the kernel reports none as unknown. */
static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	rig_in_nmi();
	return NMI_HANDLED;
}

__bpf_kfunc_start_defs();

/* One for each level, as a program does not run inside itself. */
__bpf_kfunc int rig_hook(int slot)
{
	take_branches(1);
	trace_rig_hook_tp(slot);
	return slot;
}

__bpf_kfunc void rig_irq_hook(void)
{
	take_branches(2);
}

__bpf_kfunc void rig_nmi_hook(void)
{
	take_branches(3);
}

__bpf_kfunc void rig_run_softirq(void)
{
	local_bh_disable();
	tasklet_schedule(&tasklet);
	local_bh_enable();
}

__bpf_kfunc void rig_cpuid(u32 leaf, void *rbx, u32 rbx__sz)
{
	asm volatile("cpuid" : "+a" (leaf), "+b" (rbx) : : "rcx", "rdx", "memory");
}

__bpf_kfunc_end_defs();

BTF_KFUNCS_START(rig_ids)
BTF_ID_FLAGS(func, rig_hook)
BTF_ID_FLAGS(func, rig_irq_hook)
BTF_ID_FLAGS(func, rig_nmi_hook)
BTF_ID_FLAGS(func, rig_run_softirq)
BTF_ID_FLAGS(func, rig_cpuid)
BTF_KFUNCS_END(rig_ids)

static const struct btf_kfunc_id_set rig_set = {
	.owner	= THIS_MODULE,
	.set	= &rig_ids,
};

static int __init rig_init(void)
{
	return register_btf_kfunc_id_set(BPF_PROG_TYPE_UNSPEC, &rig_set) ?:
	       register_nmi_handler(NMI_LOCAL, on_nmi, 0, "rig");
}

static void __exit rig_exit(void)
{
	unregister_nmi_handler(NMI_LOCAL, "rig");
	tasklet_kill(&tasklet);
}

module_init(rig_init);
module_exit(rig_exit);

MODULE_DESCRIPTION("Hooks in each context, for the interrupt sweep and the soak");
MODULE_LICENSE("GPL");
