// SPDX-License-Identifier: GPL-2.0
/* check.c runs these programs, to learn whether and how snapshots work on this machine. */
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#include "event.h"

char LICENSE[] SEC("license") = "GPL";

struct perf_branch_entry records[MAX_RECORDS], later_records[MAX_RECORDS];
struct lbrsnap_status status = { .reason = LBRSNAP_UNKNOWN };
struct lbrsnap_status early_status;

/* Between the two snapshots, an LBR that is recording takes other branches. */
SEC("raw_tp")
int take_two(void *ctx __attribute__((unused)))
{
	bpf_get_branch_snapshot(records, sizeof(records), 0);
	bpf_ktime_get_ns();
	bpf_get_branch_snapshot(later_records, sizeof(later_records), 0);
	bpf_get_branch_snapshot(&status, sizeof(status), LBRSNAP_F_STATUS);
	return 0;
}

SEC("raw_tp/task_rename")
int stop_early(void *ctx __attribute__((unused)))
{
	bpf_get_branch_snapshot(records, 0, LBRSNAP_F_EARLY);
	bpf_get_branch_snapshot(&early_status, sizeof(early_status), LBRSNAP_F_STATUS);
	return 0;
}
