// SPDX-License-Identifier: GPL-2.0
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>

char LICENSE[] SEC("license") = "GPL";
/* The records are too big for the BPF stack. To trace several threads, use one array per CPU. */
struct perf_branch_entry records[32];
int pid, size;

enum bpf_branch_snapshot_flags___new { BPF_F_BRANCH_EARLY___new = 2 };

SEC("fexit/__x64_sys_close")
int on_return(void *ctx __attribute__((unused)))
{
	int early = bpf_core_enum_value_exists(enum bpf_branch_snapshot_flags___new,
					       BPF_F_BRANCH_EARLY___new);

	/* With BPF_F_BRANCH_EARLY the LBR is already stopped, so this test wastes no record. */
	if (bpf_get_current_pid_tgid() >> 32 == (__u64)pid)
		size = bpf_get_branch_snapshot(records, sizeof(records),
					       early * BPF_F_BRANCH_EARLY___new);
	return 0;
}
