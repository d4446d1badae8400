/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Benchmarks and tests in the guest use these queries to talk to the model of the
 * CPU that they run on. Each query is a CPUID leaf, because CPUID needs no
 * privilege and no help from the kernel.
 */
#ifndef MODEL_QUERIES_H
#define MODEL_QUERIES_H

#include <linux/types.h>

enum query_leaf {
	/* Return the first four fields of struct stats in EAX, EBX, ECX and EDX. */
	QUERY_STATS = 0x4c425230,

	/*
	 * Read the log entry whose number is in ECX. Entries are numbered from
	 * boot, and the last LOG_SIZE of them are kept.
	 *
	 * QUERY_LOG_KIND returns the entry's enum branch_kind in EAX, and the
	 * number that the next new entry will get in EBX. QUERY_LOG_ADDRESSES
	 * returns the branch's source in EBX:EAX and its target in EDX:ECX.
	 */
	QUERY_LOG_KIND,
	QUERY_LOG_ADDRESSES,

	/* From now on, delay each PMI by a random number of instructions, up to ECX. */
	QUERY_SKID,

	/*
	 * Make two rare events happen at random, with odds of one in ECX, or never
	 * if ECX is 0. On AMD, a phantom record (see lbr.h) is added ahead of a
	 * real one. Where KVM lends the LBR, the vCPU is scheduled out just before
	 * it reads a record.
	 */
	QUERY_MISHAPS,

	/*
	 * For these queries, RBX points to a struct mark, a struct audit or a
	 * struct trap. The struct must be resident in RAM, because the model cannot
	 * fault a page in.
	 */
	QUERY_MARK,
	QUERY_AUDIT,
	QUERY_SET_TRAP,
	QUERY_CLEAR_TRAP,

	/* Return the field xsaves of struct stats in EAX. */
	QUERY_XSAVES,
};

/* These totals wrap around, so only the difference between two readings is meaningful. */
struct stats {
	__u32 instructions;
	__u32 msr_reads;
	__u32 msr_writes;
	__u32 interrupts;	/* exceptions are not counted */
	__u32 xsaves;		/* this counts XRSTORS too */
};

/*
 * While the PMU is active, the model logs every taken branch, whether or not the
 * LBR records it. An entry of kind BRANCH_NONE marks a point at which the LBR
 * stopped or was wiped.
 */
#define LOG_SIZE	65536

/* The state of the PMU and of the log at one moment, for comparison with a later one. */
struct mark {
	__u64 controls;		/* a hash of the registers that control the PMU */
	__u32 position;		/* the number of the log's next entry */
	/*
	 * This equals @position unless a PMI is pending or the LBR is frozen. Then
	 * it is the log's position at the overflow, because the records may end
	 * there.
	 */
	__u32 current;
};

enum verdict {
	VERDICT_TRUE = 1,
	VERDICT_WRONG,
	VERDICT_TOO_OLD,	/* the log no longer reaches back far enough */
};

/*
 * Ask the model whether the records that the kernel has reported are true. They are
 * if they match the branches that led up to some stop of the LBR since @since.
 *
 * The guest fills in these fields:
 * @records: the address of an array of struct perf_branch_entry.
 * @nr: the number of records in that array.
 * @asked: the number of records that the kernel was asked for.
 * @since: the log position from which to look for a stop.
 * @is_sample: the records come from a sample, which may leave some out.
 *
 * The model fills in the rest:
 * @verdict: an enum verdict.
 * @stop: the log position of the stop that matched.
 * @oldest: for a snapshot, the log position of its oldest record.
 */
struct audit {
	__u64 records;
	__u32 nr, asked;
	__u32 since;
	__u32 is_sample;

	__u32 verdict;
	__u32 stop, oldest;
};

enum trap_kind {
	TRAP_NONE,		/* nothing happens; the trap only counts instructions */
	TRAP_SCHEDULE_OUT,	/* the vCPU is scheduled out, unnoticed by the guest */
	TRAP_IRQ,
	TRAP_NMI,
	TRAP_PMI,
	TRAP_LATE_PMI,		/* a counter overflows; its PMI is @skid instructions late */
	NR_TRAP_KINDS,
};

/*
 * Traps can nest: an interrupt handler may set a second trap while the trap that
 * caused the interrupt is still set.
 */
#define NR_TRAP_LEVELS	2

/*
 * A trap asks the model to interrupt the CPU after @step + 1 more instructions. The
 * count is exact only while QEMU is stepping, that is, while it translates each
 * instruction as a block of its own.
 *
 * The guest fills in the first five fields. @level is the nesting level, from 0,
 * @kind is an enum trap_kind, and @vector is the vector for TRAP_IRQ.
 *
 * The model fills in the rest when the guest clears the trap:
 * @steps: the number of instructions from setting the trap to clearing it.
 * @disturbed: another interrupt came first, so the trap did not fire.
 * @fired: the trap has fired.
 * @position: the log's position when the trap fired.
 * @landed: the number of instructions from setting the trap to the first interrupt
 *	after it fired.
 */
struct trap {
	__u32 level, kind, vector, step, skid;

	__u32 steps;
	__u32 disturbed;
	__u32 fired;
	__u32 position;
	__u32 landed;
};

#endif
