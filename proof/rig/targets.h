/* SPDX-License-Identifier: GPL-2.0 */
/* The names under which trampolines attach. bpf_test_lend.h explains the stand-ins. */
#ifndef RIG_TARGETS_H
#define RIG_TARGETS_H

#ifdef LENT_FIRST_ID
#define TARGET(function, stand_in)	"bpf_fentry_test" #stand_in
#else
#define TARGET(function, stand_in)	#function
#endif

#define HOOK_TARGET		TARGET(rig_hook, 2)
#define IRQ_HOOK_TARGET		TARGET(rig_irq_hook, 3)
#define NMI_HOOK_TARGET		TARGET(rig_nmi_hook, 4)
#define IN_SOFTIRQ_TARGET	TARGET(rig_in_softirq, 5)
#define IN_NMI_TARGET		TARGET(rig_in_nmi, 6)

#endif
