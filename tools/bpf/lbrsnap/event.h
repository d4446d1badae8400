/* SPDX-License-Identifier: GPL-2.0 */
/* What the BPF program and the loader share. */
#ifndef LBRSNAP_EVENT_H
#define LBRSNAP_EVENT_H

#include <linux/perf_event.h>
#include <linux/types.h>

#define MAX_RECORDS	32
#define COMM_SIZE	16

/* The values of enum bpf_branch_reason, which installed headers may lack */
enum reason {
	REASON_OK,
	REASON_NO_HARDWARE,
	REASON_UNARMED,
	REASON_GUEST,
	REASON_PAUSED,
	REASON_NESTED,
	REASON_UNKNOWN = -1,
};

/* Threads of the command and its descendants that can exist at a time */
#define MAX_FOLLOWED	250000

/* One return of the traced function */
struct event {
	struct perf_branch_entry records[MAX_RECORDS];
	__u64 retval;
	__u32 nr_records;
	__s32 reason;		/* if there are no records */
	__u32 pid;
	char comm[COMM_SIZE];
};

struct scratch {
	struct event event;
	__u32 busy;
};

#endif
