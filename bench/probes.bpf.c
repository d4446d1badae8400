// SPDX-License-Identifier: GPL-2.0
/* The programs that are measured. Each snapshots first, unless its name says otherwise. */
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <bpf/bpf_helpers.h>

char LICENSE[] SEC("license") = "GPL";

struct perf_branch_entry records[32];
long size;
__u64 sink;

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

SEC("fexit/do_readlinkat")
int deep_empty(void)
{
	return 0;
}

PROBE(deep_1, "fexit/do_readlinkat", 1)
PROBE(deep_4, "fexit/do_readlinkat", 4)
PROBE(deep_16, "fexit/do_readlinkat", 16)
PROBE(deep_32, "fexit/do_readlinkat", 32)

SEC("fexit/__x64_sys_prctl")
int shallow_empty(void)
{
	return 0;
}

PROBE(shallow_32, "fexit/__x64_sys_prctl", 32)

SEC("fexit/do_readlinkat")
int after_helpers(void)
{
	sink = bpf_get_current_pid_tgid();
	sink += bpf_get_current_uid_gid();
	sink += bpf_ktime_get_ns();
	return snapshot(32);
}

PROBE(on_fentry, "fentry/do_readlinkat", 32)
PROBE(on_kprobe, "kprobe/do_readlinkat", 32)
PROBE(on_kretprobe, "kretprobe/do_readlinkat", 32)
PROBE(on_kprobe_multi, "kprobe.multi/do_readlinkat", 32)
PROBE(on_kretprobe_multi, "kretprobe.multi/do_readlinkat", 32)
PROBE(on_raw_tp, "raw_tp/task_prctl_unknown", 32)
PROBE(on_tp_btf, "tp_btf/task_prctl_unknown", 32)
PROBE(on_tracepoint, "tp/task/task_prctl_unknown", 32)
