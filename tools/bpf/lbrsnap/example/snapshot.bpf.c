// SPDX-License-Identifier: GPL-2.0
#include "lbrsnap/snapshot.h"

char LICENSE[] SEC("license") = "GPL";
/* The records are too big for the BPF stack. To trace several threads, use one array per CPU. */
struct perf_branch_entry records[LBRSNAP_MAX_RECORDS];
struct lbrsnap_status status;
int tid, size;

SEC("fexit/__x64_sys_close")
int on_return(void *ctx __attribute__((unused)))
{
	/* This test wastes no record if the kernel stops the LBR early, and a few if not. */
	if ((int)bpf_get_current_pid_tgid() != tid)
		return 0;

	size = lbrsnap_snapshot(records, sizeof(records));
	lbrsnap_get_status(&status);
	return 0;
}
