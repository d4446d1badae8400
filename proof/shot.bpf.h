/* SPDX-License-Identifier: GPL-2.0 */
/* Take a snapshot, and have the model judge it. */
#ifndef PROOF_SHOT_BPF_H
#define PROOF_SHOT_BPF_H

#include <stdbool.h>
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#include "rig/targets.h"
#include "shared.h"

char LICENSE[] SEC("license") = "GPL";

/* A kernel without kfuncs has no program that runs on demand and can be preempted. */
#ifdef LENT_FIRST_ID
#define ON_DEMAND	"raw_tp"

static int (*const rig_hook)(int) = (void *)LENT_FIRST_ID;
static void (*const rig_irq_hook)(void) = (void *)LENT_FIRST_ID + 1;
static void (*const rig_nmi_hook)(void) = (void *)LENT_FIRST_ID + 2;
static void (*const rig_run_softirq)(void) = (void *)LENT_FIRST_ID + 3;
static void (*const rig_cpuid)(__u32, void *, __u32) = (void *)LENT_FIRST_ID + 4;
#else
#define ON_DEMAND	"syscall"

__ksym int rig_hook(int slot);
__ksym void rig_irq_hook(void);
__ksym void rig_nmi_hook(void);
__ksym void rig_run_softirq(void);
__ksym void rig_cpuid(__u32 leaf, void *rbx, __u32 rbx__sz);
#endif

#define query(leaf, object)	rig_cpuid(leaf, object, sizeof(*(object)))

/* @asked is 1 to MAX_RECORDS. Takes no branch before the helper. */
static __always_inline void take(struct shot *shot, __u32 asked, __u64 flags)
{
	__u32 size = ((asked - 1) % MAX_RECORDS + 1) * sizeof(shot->records[0]);

	shot->size = bpf_get_branch_snapshot(shot->records, size, flags);
	shot->asked = asked;
	shot->runs++;
}

static __always_inline void audit(struct shot *shot, __u32 since, bool is_sample)
{
	shot->audit = (struct audit){
		.records = (__u64)shot->records,
		.nr = shot->size > 0 ? (__u64)shot->size / sizeof(shot->records[0]) : 0,
		.asked = shot->asked,
		.since = since,
		.is_sample = is_sample,
	};
	query(QUERY_AUDIT, &shot->audit);
}

#endif
