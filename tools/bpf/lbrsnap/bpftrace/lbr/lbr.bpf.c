// SPDX-License-Identifier: GPL-2.0
/* The C half of the library, which bpftrace compiles into each script. lbr.bt has the macros. */

/* The kernel headers that come with bpftrace print a warning unless this is defined. */
#define __EXPORTED_HEADERS__

#include <linux/types.h>
#include <stddef.h>

#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>

#include "trim.h"

#define LBR_MAX_CPUS	4096
#define LBR_MAX_ACTIONS	65536

/* The headers that come with bpftrace lack the kernel's names for these. */
#define LBR_MAP_TYPE_HASH	1
#define LBR_F_NO_PREALLOC	1

/* These must match the sizes of the strings that lbr.bt declares. */
#define LBR_SYMBOL_SIZE	96
#define LBR_PATH_SIZE	416

/* The room for one jump in a path, such as " +0x12345", with its NUL */
#define LBR_STEP_SIZE	10

enum bpf_branch_snapshot_flags___lbr {
	BPF_F_BRANCH_EARLY___lbr = 2,
};

/*
 * The records are too big for the BPF stack. They arrive in a plain array and not in a
 * per-CPU map, because the branches of a map lookup would overwrite some of them.
 */
static struct lbr_inbox {
	struct lbr_record records[MAX_STEPS];
	__u64 busy;
} lbr_inboxes[LBR_MAX_CPUS];

/*
 * From there they move to a place that belongs to the running action. Another probe may
 * interrupt or preempt it, but the kernel never starts a program again on a CPU where it
 * is under way, unless it is on a uprobe.
 */
struct lbr_action {
	__u64 program;
	__u64 cpu;
};

struct {
	__uint(type, LBR_MAP_TYPE_HASH);
	__uint(map_flags, LBR_F_NO_PREALLOC);
	__uint(max_entries, LBR_MAX_ACTIONS);
	__type(key, struct lbr_action);
	__type(value, struct lbr_snapshot);
} lbr_snapshots SEC(".maps");

/* Each program has its own copy of a function, so its address tells programs apart. */
static __always_inline struct lbr_action lbr_this_action(void)
{
	return (struct lbr_action){ (__u64)lbr_add_step, bpf_get_smp_processor_id() };
}

static __always_inline struct lbr_snapshot *lbr_mine(void)
{
	struct lbr_action action = lbr_this_action();
	struct lbr_snapshot *mine = bpf_map_lookup_elem(&lbr_snapshots, &action);

	return mine && mine->task == bpf_get_current_pid_tgid() ? mine : &lbr_nothing;
}

static __always_inline struct lbr_snapshot *lbr_make_mine(void)
{
	struct lbr_action action = lbr_this_action();

	if (!bpf_map_lookup_elem(&lbr_snapshots, &action))
		bpf_map_update_elem(&lbr_snapshots, &action, &lbr_nothing, 0);
	return bpf_map_lookup_elem(&lbr_snapshots, &action);
}

static __always_inline struct lbr_record lbr_record(__u64 i)
{
	const struct lbr_snapshot *mine = lbr_mine();
	struct lbr_record none = {};

	return i < mine->nr_kept ? mine->records[mine->kept[i % MAX_STEPS] % MAX_STEPS] : none;
}

__attribute__((always_inline)) __u64 __lbr_capture(void)
{
	/*
	 * Pass BPF_F_BRANCH_EARLY only if the kernel has it. Multiply instead of
	 * testing, because a taken branch would waste a record. The verifier still sees
	 * the constant that it requires.
	 */
	__u64 flags = BPF_F_BRANCH_EARLY___lbr *
		      bpf_core_enum_value_exists(enum bpf_branch_snapshot_flags___lbr,
						 BPF_F_BRANCH_EARLY___lbr);
	struct lbr_inbox *inbox = &lbr_inboxes[bpf_get_smp_processor_id() % LBR_MAX_CPUS];
	/* An action that interrupts this copy gets a buffer size of 0, again with no branch. */
	__u64 busy = __sync_lock_test_and_set(&inbox->busy, 1);
	long size = bpf_get_branch_snapshot(inbox->records, sizeof(inbox->records) & (busy - 1),
					    flags);
	struct lbr_snapshot *mine = lbr_make_mine();

	if (mine)
		bpf_probe_read_kernel(mine->records, sizeof(mine->records), inbox->records);
	if (!busy)
		inbox->busy = 0;
	if (!mine)
		return 0;

	mine->task = bpf_get_current_pid_tgid();
	lbr_trim(mine, size > 0 ? size / sizeof(struct lbr_record) : 0);
	return mine->nr_kept;
}

__attribute__((always_inline)) __u64 __lbr_count(void)
{
	return lbr_mine()->nr_kept;
}

/* Return how many records there were, with those of the tracer. */
__attribute__((always_inline)) __u64 __lbr_count_all(void)
{
	return lbr_mine()->marking.nr;
}

__attribute__((always_inline)) __u64 __lbr_from(__u64 i)
{
	return lbr_record(i).from;
}

__attribute__((always_inline)) __u64 __lbr_to(__u64 i)
{
	return lbr_record(i).to;
}

__attribute__((always_inline)) __u64 __lbr_cycles(__u64 i)
{
	return lbr_record(i).cycles;
}

__attribute__((always_inline)) __u64 __lbr_mispredicted(__u64 i)
{
	return lbr_record(i).mispredicted;
}

/* Format @address as "name+0x1d/0x2a0", or as a number if it has no symbol. */
__attribute__((always_inline)) void __lbr_symbol(__u64 address, char *out)
{
	static const char format[] = "%pS";

	bpf_snprintf(out, LBR_SYMBOL_SIZE, format, &address, sizeof(address));
}

/* Return the index of the step with which the function was last entered, or -1. */
static __always_inline int lbr_find_entry(const struct marking *marking, __u64 start)
{
	for (int i = MAX_STEPS - 1; i >= 0; i--)
		if ((__u32)i < marking->nr && (marking->steps[i].from - start <= PROBE_SITE ||
					       marking->steps[i].to - start <= PAST_PROBE_SITE))
			return i;

	return -1;
}

/*
 * Write the offsets of the jumps that the function at @start took, oldest first, as
 * "name +0x1d +0x34 +0x9d". If the snapshot does not reach back to the function's
 * start, write "name ... +0x9d".
 */
__attribute__((always_inline)) void __lbr_path(__u64 start, char *out)
{
	static const char whole[] = "%ps", part[] = "%ps ...", step[] = " +0x%llx";
	struct lbr_snapshot *mine = lbr_mine();
	__u64 length;

	/* Keep the index in memory, or the verifier would follow each of its values in turn. */
	mine->entry = lbr_find_entry(&mine->marking, start);
	barrier();

	/* Zero the whole string, because it will be a map key and all its bytes are compared. */
	for (int i = 0; i < LBR_PATH_SIZE; i++)
		((volatile char *)out)[i] = 0;

	if (mine->entry >= 0)
		length = bpf_snprintf(out, LBR_SYMBOL_SIZE, whole, &start, sizeof(start)) - 1;
	else
		length = bpf_snprintf(out, LBR_SYMBOL_SIZE, part, &start, sizeof(start)) - 1;

	for (int i = 0; i < MAX_STEPS && length <= LBR_PATH_SIZE - LBR_STEP_SIZE; i++) {
		__u64 offset = mine->marking.steps[i].from - start;

		if (mine->marking.steps[i].from_start == start && (__u32)i < mine->marking.nr &&
		    i > mine->entry)
			length += bpf_snprintf(out + length, LBR_STEP_SIZE, step, &offset,
					       sizeof(offset)) - 1;
	}
}
