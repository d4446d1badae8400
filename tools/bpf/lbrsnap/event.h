/* SPDX-License-Identifier: GPL-2.0 */
/* What the BPF programs and the loader share. */
#ifndef LBRSNAP_EVENT_H
#define LBRSNAP_EVENT_H

#include <linux/perf_event.h>
#include <linux/types.h>

#define MAX_RECORDS	32
#define MAX_ERRNO	4095
#define COMM_SIZE	16

/* Each has a struct scratch, and older kernels give a program 4 MB of variables. */
#define MAX_CPUS	4096

/* Installed headers may lack these flags of bpf_get_branch_snapshot(). */
#define F_BRANCH_STATUS	1
#define F_BRANCH_EARLY	2

/* The values of enum bpf_branch_reason */
enum reason {
	REASON_OK,
	REASON_NO_HARDWARE,
	REASON_UNARMED,
	REASON_GUEST,
	REASON_PAUSED,
	REASON_NESTED,
	REASON_INVALIDATED,
	REASON_UNKNOWN = -1,
};

/* struct bpf_branch_status */
struct status {
	__s32 reason;
	__u32 depth;
	__u64 filter;
};

/* Which values of the return register are error numbers */
enum errors {
	ERRORS_NONE,
	ERRORS_INT,
	ERRORS_LONG,
	ERRORS_POINTER,
	ERRORS_ANY_WIDTH,	/* the type is not known */
};

/*
 * Each hook gets a copy of a program, in which the loader replaces these numbers.
 * That needs neither cookies nor BTF, and costs no branch.
 */
enum placeholder {
	PLACEHOLDER_TARGET = 0x1b50000,
	PLACEHOLDER_REPORTS,
	PLACEHOLDER_ERRORS,
	PLACEHOLDER_RESULT_OFFSET,
	PLACEHOLDER_VERDICT,
};

/* One hit of a hook */
struct event {
	struct perf_branch_entry records[MAX_RECORDS];
	struct status status;
	__u64 result;
	__u32 nr_records;
	__u32 error;		/* positive, or 0 */
	__u32 target;		/* where the records were taken */
	__u32 outer;		/* the target that is reported: the same, or a caller */
	__u32 pid;
	__u32 tid;
	char comm[COMM_SIZE];
};

struct scratch {
	struct event event;
	__u64 stack;
	__u32 busy;
};

/* A second one, as clean-up code can fail too */
#define NR_FAILURES	2

struct failure {
	struct event event;
	__u32 within;		/* the depth of the innermost call that it is still inside */
};

/* A task that is inside a reported function */
struct call {
	struct failure failures[NR_FAILURES];
	__u64 stack;		/* where the outermost call began */
	__u32 depth;
	__u32 newest;
};

struct settings {
	__u64 pid_ns_dev;
	__u64 pid_ns_ino;
	__u64 max_events;
	/* A name matches if it equals @comm once @comm_case is ORed into it. */
	__u64 comm[COMM_SIZE / 8];
	__u64 comm_case[COMM_SIZE / 8];
	__u32 own_pid;		/* 0 if the tool traces itself */
	__u32 command_pid;
	__u8 early;
	__u8 by_pid;
	__u8 by_comm;
	__u8 by_error;
	__u8 inside;
	__u8 errors[MAX_ERRNO + 1];
};

struct counters {
	__u64 sent;
	__u64 lost;		/* the ring buffer was full */
	__u64 missed;		/* the CPU's scratch was in use */
	__u64 unfollowed;
	__u64 unwatched;	/* there was no room to keep a call's callees */
};

#endif
