/* SPDX-License-Identifier: GPL-2.0 */
/* The names under which trampolines attach. bpf_test_lend.h explains the stand-ins. */
#ifndef RIG_TARGETS_H
#define RIG_TARGETS_H

#ifdef LENT_FIRST_ID
#define HOOK_TARGET		"bpf_fentry_test2"
#define IRQ_HOOK_TARGET		"bpf_fentry_test3"
#define NMI_HOOK_TARGET		"bpf_fentry_test4"
#define IN_SOFTIRQ_TARGET	"bpf_fentry_test5"
#define IN_NMI_TARGET		"bpf_fentry_test6"
#else
#define HOOK_TARGET		"rig_hook"
#define IRQ_HOOK_TARGET		"rig_irq_hook"
#define NMI_HOOK_TARGET		"rig_nmi_hook"
#define IN_SOFTIRQ_TARGET	"rig_in_softirq"
#define IN_NMI_TARGET		"rig_in_nmi"
#endif

#endif
