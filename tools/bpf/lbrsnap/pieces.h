/* SPDX-License-Identifier: GPL-2.0 */
/* Definitions that why.bpf.c shares with the user-space code that loads it. */
#ifndef LBRSNAP_PIECES_H
#define LBRSNAP_PIECES_H

#include "event.h"

#define NR_ARGUMENTS	6
#define MAX_SYSCALLS	1024

/*
 * All calls that are under way share NR_CHUNKS chunks. A call that has MAX_CHUNKS of them,
 * or finds none free, overwrites its own oldest one.
 */
#define CHUNK_ROOM	4064
#define NR_CHUNKS	16384
#define MAX_CHUNKS	512
#define MAX_UNDER_WAY	16384

enum piece_kind {
	PIECE_ENTRY,
	PIECE_EXIT,
	PIECE_RECORDS,	/* from a hook that is not at one of the call's functions */
};

/* Kernel code lies in the top 2 GB, so half of its address is enough. User space has 0. */
struct short_record {
	__u32 from, to;
};

/*
 * One hit of a hook. It is followed by the @nr_records that are new since the last hit,
 * newest first, and then by @nr_words. Those are the arguments at an entry, and the result at
 * an exit.
 */
struct piece {
	__u8 kind;
	__u8 nr_records;
	__u8 nr_words;
	__u32 function;
	__u64 return_address;
	struct short_record records[];
};

#define MAX_PIECE_SIZE	(sizeof(struct piece) + MAX_RECORDS * sizeof(struct short_record) + \
			 NR_ARGUMENTS * sizeof(__u64))

/* Each message in the ring buffer starts with one of these. */
enum report {
	REPORT_CHUNK,
	REPORT_FAILURE,
	REPORT_COMPLAINT,	/* a write to standard error, as a struct failure */
	REPORT_DELIVERY,	/* two of struct delivery */
};

/* The chunks of a failed call are sent ahead of its struct failure. */
struct chunk {
	__u32 report;
	__u32 used;
	__u64 task;
	__u32 number;
	__u32 next;
	__u8 pieces[CHUNK_ROOM] __attribute__((aligned(8)));
};

/* Why the pieces of a call are not all there */
enum shortfall {
	SHORTFALL_NONE,
	SHORTFALL_START,	/* the oldest were overwritten */
	SHORTFALL_ALL,		/* there was no room for them */
	SHORTFALL_UNSEEN,	/* the call never passed sys_enter */
};

/*
 * @registers: the address of the struct pt_regs from which the kernel took @arguments.
 * @strings: for each argument the text that it points to, if its bit in @has_string is set.
 */
struct failure {
	__u32 report;
	__u32 nr_chunks;
	__u64 task;
	__u64 registers;
	__u64 arguments[NR_ARGUMENTS];
	__u32 number;
	__u32 error;
	__u32 pid;
	__u32 tid;
	char comm[COMM_SIZE];
	__u8 is_32_bit;
	__u8 shortfall;
	__u8 has_string;
	char strings[NR_ARGUMENTS][STRING_SIZE];
};

enum reading { READS_NOTHING, READS_EARLY, READS_LATE };

/*
 * @scheduler: the address of the function that switches tasks.
 * @reads_at_functions, @reads_at_exit: which hooks take a snapshot, if any.
 * @crash_reading: how the programs of crash.bpf.h take theirs.
 * @syscalls: whether each call is wanted, for 64-bit and for 32-bit programs.
 */
struct why_settings {
	__u64 scheduler, scheduler_size;
	__u8 reads_at_functions;
	__u8 reads_at_exit;
	__u8 crash_reading;
	__u8 has_task_registers;
	__u8 has_session;
	__u8 wants_complaints;
	__u8 errors[MAX_ERRNO + 1];
	__u8 syscalls[2][MAX_SYSCALLS];
};

#endif
