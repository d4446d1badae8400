// SPDX-License-Identifier: GPL-2.0
/*
 * These programs do nothing but take a snapshot of a given size, so that its cost can be counted.
 */
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <bpf/bpf_helpers.h>

#include "flags.h"

char LICENSE[] SEC("license") = "GPL";

struct perf_branch_entry records[32];
long size;
int decline;

static __always_inline int snapshot(unsigned int n)
{
	size = bpf_get_branch_snapshot(records, n * sizeof(records[0]), 0);
	return 0;
}

#define PROBE(name, section, n)	\
	SEC(section) int name(void)	\
	{				\
		return snapshot(n);	\
	}

SEC("fexit/__x64_sys_poll")
int deep_empty(void)
{
	return 0;
}

PROBE(deep_1, "fexit/__x64_sys_poll", 1)
PROBE(deep_4, "fexit/__x64_sys_poll", 4)
PROBE(deep_7, "fexit/__x64_sys_poll", 7)
PROBE(deep_8, "fexit/__x64_sys_poll", 8)
PROBE(deep_16, "fexit/__x64_sys_poll", 16)
PROBE(deep_32, "fexit/__x64_sys_poll", 32)

/* This is loaded only on request, because it turns on a static key that others would pay for. */
SEC("?fexit/__x64_sys_poll")
int early_32(void)
{
	if (!decline)
		size = bpf_get_branch_snapshot(records, sizeof(records), F_EARLY);
	return 0;
}

SEC("fexit/__x64_sys_prctl")
int shallow_empty(void)
{
	return 0;
}

PROBE(shallow_32, "fexit/__x64_sys_prctl", 32)
