// SPDX-License-Identifier: GPL-2.0
/* What a BPF program cannot make for itself: hooks in each context, and CPUID. */
#include <linux/bpf.h>
#include <linux/btf.h>
#include <linux/interrupt.h>
#include <linux/module.h>
#include <linux/nmi.h>

#include "targets.h"

#define CREATE_TRACE_POINTS
#include "rig_trace.h"

/* More branches than any LBR holds, and a body that no other function shares */
static __always_inline void take_branches(const int gap)
{
	asm volatile(".rept 33; jmp 1f; .fill %c0, 1, 0xcc\n1:\n.endr" : : "i" (gap));
}

__bpf_kfunc_start_defs();

__bpf_kfunc void rig_in_softirq(void)
{
	asm volatile("nop");
}

__bpf_kfunc void rig_in_nmi(void)
{
	asm volatile("nop; nop");
}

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

#ifdef LENT_FIRST_ID
static const struct lent_function lent[] = {
	LENT(rig_hook, HOOK_TARGET),
	LENT(rig_irq_hook, IRQ_HOOK_TARGET),
	LENT(rig_nmi_hook, NMI_HOOK_TARGET),
	LENT(rig_run_softirq, NULL),
	LENT(rig_cpuid, NULL),
	LENT(rig_in_softirq, IN_SOFTIRQ_TARGET),
	LENT(rig_in_nmi, IN_NMI_TARGET),
};

#define offer_functions()	lend(lent, ARRAY_SIZE(lent))
#define withdraw_functions()	unlend()
#else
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

#define offer_functions()	register_btf_kfunc_id_set(BPF_PROG_TYPE_UNSPEC, &rig_set)
#define withdraw_functions()
#endif

static int __init rig_init(void)
{
	int err = register_nmi_handler(NMI_LOCAL, on_nmi, 0, "rig");

	if (!err) {
		err = offer_functions();
		if (err)
			unregister_nmi_handler(NMI_LOCAL, "rig");
	}

	return err;
}

static void __exit rig_exit(void)
{
	withdraw_functions();
	unregister_nmi_handler(NMI_LOCAL, "rig");
	tasklet_kill(&tasklet);
}

module_init(rig_init);
module_exit(rig_exit);

MODULE_DESCRIPTION("Hooks in each context, for the interrupt sweep and the soak");
MODULE_LICENSE("GPL");
