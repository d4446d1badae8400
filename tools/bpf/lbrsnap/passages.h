/* SPDX-License-Identifier: GPL-2.0 */
/* Definitions that crash.bpf.h shares with the user-space code that loads it. */
#ifndef LBRSNAP_PASSAGES_H
#define LBRSNAP_PASSAGES_H

#include "event.h"

#define NR_PASSAGES		8
#define STACK_COPY_SIZE		8192

/*
 * A passage is one entry of a thread into the kernel, with the snapshot that was taken there.
 * @ip is where the thread goes on afterwards, or 0 if no later passage may be joined to this one.
 * @state is a digest of the thread's registers, which tells one passage from another.
 */
struct passage {
	struct perf_branch_entry records[MAX_RECORDS];
	__u64 ip;
	__u64 state;
	struct lbrsnap_status status;
	__u32 nr_records;
};

/*
 * @registers: the address of the thread's struct pt_regs.
 * @nr: how many passages there have been, of which @list has the latest.
 * @is_in_call: whether a system call that has had a passage is under way.
 */
struct passages {
	struct passage list[NR_PASSAGES];
	__u64 registers;
	__u32 nr;
	__u32 is_in_call;
};

/*
 * The delivery of a signal that ends a process by default.
 *
 * @address: the address of a fault. For a signal that was sent, its low half is the sender.
 * @is_sending: whether the thread is in a system call that sends signals.
 * @has_returned: whether the handler of a signal that was caught has returned.
 * @stack: a copy of the @stack_size bytes from @sp on.
 */
struct delivery {
	__u32 report;
	__u32 signal;
	__s32 code;
	__u32 pid, tid;
	__u32 stack_size;
	__u64 address, time;
	__u64 ip, sp, bp;
	char comm[COMM_SIZE];
	__u8 opcode;
	__u8 is_sending, was_caught, has_returned;
	struct passages passages;
	__u8 stack[STACK_COPY_SIZE];
};

#endif
