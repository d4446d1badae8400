/* SPDX-License-Identifier: GPL-2.0 */
/* Definitions that the BPF programs share with the user-space code that loads them. */
#ifndef LBRSNAP_EVENT_H
#define LBRSNAP_EVENT_H

#include <lbrsnap/snapshot.h>

#define MAX_RECORDS	LBRSNAP_MAX_RECORDS
#define MAX_ERRNO	4095
#define COMM_SIZE	16
#define TEXT_PAGE_SIZE	4096

/* Each CPU needs a struct scratch, and older kernels limit a program's variables to 4 MB. */
#define MAX_CPUS	4096

/* How to tell whether a function's return value is an error number */
enum errors {
	ERRORS_NONE,
	ERRORS_INT,
	ERRORS_LONG,
	ERRORS_POINTER,
	ERRORS_ANY_WIDTH,	/* the type is unknown, so accept both int and long */
};

/* What a BPF program needs to know about the target at which it runs */
union description {
	__u32 word;
	struct {
		__u32 target:14;	/* the index in targets[] */
		__u32 reports:1;
		__u32 errors:3;
		__u32 result_at:10;	/* 1 + the result's offset in the context, or 0 */
		__u32 is_set:1;
		__u32 zero_fails:1;	/* for --null or --false */
	};
};

/*
 * Each link gets its own copy of a BPF program, in which fill_in() replaces these
 * numbers. That needs neither BPF cookies nor BTF. A link to many functions has 0 for
 * the description, and gives each function its own as a cookie.
 */
enum placeholder {
	PLACEHOLDER_DESCRIPTION = 0x1b50000,
	PLACEHOLDER_VERDICT,
};

/* Each message in the ring buffer starts with one of these. */
enum message {
	MESSAGE_EVENT,
	MESSAGE_NAME,
};

/* What the BPF program reports about one hit of a hook */
struct event {
	__u32 message;
	__u32 nr_records;
	struct perf_branch_entry records[MAX_RECORDS];
	struct lbrsnap_status status;
	__u64 time;
	__u64 boot_time;	/* the same on bpftrace's clock, only with --marked */
	__u64 result;
	__u32 error;		/* the positive error number, or 0 for no error */
	__u32 target;		/* the index in targets[] of the target that was hit */
	__u32 pid;
	__u32 tid;
	char comm[COMM_SIZE];
};

#define MAX_FRAMES	48
#define MAX_DEPTH	64

/*
 * With --inside or --stack, each event has this longer form. With --inside, a watched
 * function that fails sends one too, and a task numbers the failures of one outermost call
 * in the order of their returns.
 *
 * @frames: the return addresses on the stack, innermost first, and then zeros.
 * @above: the two words above a trampoline's frame, one of which is the return address.
 * @first: the number of the first failure within this call.
 * @number: the number after that of the last one, which is this call's own if it failed.
 * @reports: whether the user asked for this call, and not only for its caller.
 */
struct nested_event {
	struct event event;
	__u64 frames[MAX_FRAMES];
	__u64 above[2];
	__u64 task;
	__u32 first;
	__u32 number;
	__u32 reports;
};

#define MAX_ARGS	12
#define MAX_STRINGS	4
#define STRING_SIZE	256
#define MAX_USER_FRAMES	64

/* @sizes has the size of each string with its NUL, or a negative error number. */
struct args {
	__u64 values[MAX_ARGS];
	__s16 sizes[MAX_STRINGS];
	char strings[MAX_STRINGS][STRING_SIZE];
};

/* @frames has the address in user space and then its return addresses, followed by zeros. */
struct user_stack {
	__u64 frames[MAX_USER_FRAMES];
};

/* The optional parts follow the event at these offsets, which are 0 for those that are absent. */
struct event_layout {
	__u32 is_nested;
	__u32 args_at;
	__u32 user_stack_at;
	__u32 size;
};

/*
 * The offsets at which a target's hook has things in its context.
 *
 * @above_at: that of the words for nested_event's @above, or 0 if there is no trampoline.
 * @is_behind_pointer: whether the offsets of the arguments count from where the pointer
 *   at @pointer_at points instead, as they do for a system call.
 * @has_caller_on_top: whether this is a uprobe at which the stack starts with the return address.
 */
struct context_layout {
	__u16 arg_at[MAX_ARGS];
	__u16 string_at[MAX_STRINGS];
	__u16 nr_strings;
	__u16 above_at;
	__u16 pointer_at;
	__u16 is_behind_pointer;
	__u16 has_caller_on_top;
	__u16 is_at_entry;
};

/* The kernel's name for an address outside vmlinux, as in "name+0x1d/0x2a0 [module]" */
struct name {
	__u32 message;
	__u64 address;
	char text[600];
};

/* The working memory of one CPU. @busy is set while a program is using it. */
struct scratch {
	struct event event;
	__u64 stack;
	__u32 busy;
};

/*
 * With --inside, the state of a task that is inside a reported function.
 *
 * @stack: a stack address from the start of the outermost call, for is_part_of().
 * @depth: how many calls of targets the task has entered and not yet left.
 * @first: for each of those calls, what @nr_failures was at its entry.
 * @has_gap: whether a failure could not be sent, so that the others may mislead.
 */
struct call {
	__u64 stack;
	__u32 depth;
	__u32 nr_failures;
	__u32 first[MAX_DEPTH];
	__u32 has_gap;
};

/* Which tasks to trace */
struct task_choice {
	__u64 pid_ns_dev;
	__u64 pid_ns_ino;
	/*
	 * @comm is in lower case, and @comm_case has the lower-case bit set wherever
	 * @comm has a letter. ORing @comm_case into a task's name therefore makes the
	 * comparison ignore case.
	 */
	__u64 comm[COMM_SIZE / 8];
	__u64 comm_case[COMM_SIZE / 8];
	__u32 own_pid;		/* the tool's PID, to ignore it, or 0 to trace it too */
	__u32 command_pid;
	__u8 by_pid;
	__u8 with_children;	/* the new descendants of those PIDs count too */
	__u8 by_comm;
};

struct settings {
	__u64 max_events;
	__u64 name_from;	/* the lowest address that the programs name, or 0 for none */
	struct event_layout event;
	__u8 early;
	__u8 only_failures;
	__u8 inside;
	__u8 marked;
	__u8 errors[MAX_ERRNO + 1];
};

struct counters {
	__u64 sent;
	__u64 lost;		/* events that did not fit the ring buffer */
	__u64 missed;		/* hits that found the CPU's struct scratch in use */
	__u64 unwatched;	/* calls whose callees could not all be watched */
};

#endif
