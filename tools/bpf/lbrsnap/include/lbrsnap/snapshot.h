/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Take branch snapshots with one BPF object on any kernel, whether or not it has
 * BPF_F_BRANCH_STATUS and BPF_F_BRANCH_EARLY. Both the BPF program and its loader can
 * include this file. A program that uses vmlinux.h must include that first.
 *
 * The kernel's own names are in some versions of vmlinux.h and <linux/bpf.h> and not in
 * others, and the preprocessor cannot test for them. So this file has names of its own.
 */
#ifndef LBRSNAP_SNAPSHOT_H
#define LBRSNAP_SNAPSHOT_H

#ifndef __VMLINUX_H__
#include <linux/perf_event.h>
#include <linux/types.h>
#endif

/* No CPU's LBR holds more records than this. */
#define LBRSNAP_MAX_RECORDS	32

/* These flags of bpf_get_branch_snapshot() are BPF_F_BRANCH_STATUS and BPF_F_BRANCH_EARLY. */
#define LBRSNAP_F_STATUS	1
#define LBRSNAP_F_EARLY		2

/*
 * This is the kernel's enum bpf_branch_reason, which says why a snapshot is empty. Later
 * kernels may add reasons. LBRSNAP_UNKNOWN stands for a kernel that gives no status.
 */
enum lbrsnap_reason {
	LBRSNAP_UNKNOWN = -1,
	LBRSNAP_OK,
	LBRSNAP_NO_HARDWARE,
	LBRSNAP_UNARMED,
	LBRSNAP_GUEST,
	LBRSNAP_PAUSED,
	LBRSNAP_NESTED,
	LBRSNAP_INVALIDATED,
};

/**
 * struct lbrsnap_status - the first fields of the kernel's struct bpf_branch_status
 * @reason: an enum lbrsnap_reason.
 * @depth: the number of records that the LBR holds.
 * @filter: the branch_sample_type in force, or 0.
 * @flags: LBRSNAP_F_EARLY if the hook has stopped the LBR for the program.
 */
struct lbrsnap_status {
	__s32 reason;
	__u32 depth;
	__u64 filter;
	__u64 flags;
};

/*
 * Return the number of records in a snapshot for which the helper returned @size. A kernel
 * that gives no status also counts the unused records at the end, which are zeros.
 */
static inline int lbrsnap_count(const struct perf_branch_entry *records, long size)
{
	int nr = 0;

	for (int i = 0; i < LBRSNAP_MAX_RECORDS && (i + 1) * (long)sizeof(*records) <= size; i++)
		if (records[i].from || records[i].to)
			nr = i + 1;

	return nr;
}

#ifdef __bpf__

#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>

/* libbpf ignores the suffix when it looks these names up in the running kernel's BTF. */
enum bpf_func_id___lbrsnap {
	BPF_FUNC_get_branch_snapshot___lbrsnap = 176,
};

enum bpf_branch_snapshot_flags___lbrsnap {
	BPF_F_BRANCH_STATUS___lbrsnap = LBRSNAP_F_STATUS,
	BPF_F_BRANCH_EARLY___lbrsnap = LBRSNAP_F_EARLY,
};

/*
 * libbpf turns each of the next three probes into a constant as it loads the program, so
 * the verifier skips the code that a false one guards.
 */
static __always_inline int lbrsnap_has_helper(void)
{
	return bpf_core_enum_value_exists(enum bpf_func_id___lbrsnap,
					  BPF_FUNC_get_branch_snapshot___lbrsnap);
}

static __always_inline int lbrsnap_has_status(void)
{
	return bpf_core_enum_value_exists(enum bpf_branch_snapshot_flags___lbrsnap,
					  BPF_F_BRANCH_STATUS___lbrsnap);
}

/* A kernel may accept the flag where it cannot stop the LBR. The status tells if it did. */
static __always_inline int lbrsnap_has_early(void)
{
	return bpf_core_enum_value_exists(enum bpf_branch_snapshot_flags___lbrsnap,
					  BPF_F_BRANCH_EARLY___lbrsnap);
}

/*
 * Return the best flags for a snapshot on this kernel. This multiplies instead of testing,
 * because a taken branch would overwrite a record.
 */
static __always_inline __u64 lbrsnap_flags(void)
{
	return (__u64)lbrsnap_has_early() * LBRSNAP_F_EARLY;
}

/*
 * Copy the LBR into the @size bytes at @records, newest record first. Return the number of
 * bytes, or a negative error number. Call this as soon as possible: unless the kernel stops
 * the LBR early, each branch that the program takes before it overwrites a record.
 */
static __always_inline long lbrsnap_snapshot(struct perf_branch_entry *records, __u32 size)
{
	return bpf_get_branch_snapshot(records, size, lbrsnap_flags());
}

/* Learn why a snapshot that is taken here would be empty. Call this after the snapshot. */
static __always_inline void lbrsnap_get_status(struct lbrsnap_status *status)
{
	/* A kernel that refuses the flag may already have written a record into the buffer. */
	if (bpf_get_branch_snapshot(status, sizeof(*status), LBRSNAP_F_STATUS) < 0) {
		__builtin_memset(status, 0, sizeof(*status));
		status->reason = LBRSNAP_UNKNOWN;
	}
}

#else /* __bpf__ */

/* Return words that complete "There are no records: ". */
static inline const char *lbrsnap_reason_text(int reason)
{
	switch (reason) {
	case LBRSNAP_OK:
		return "none was recorded yet";
	case LBRSNAP_NO_HARDWARE:
		return "this kernel takes no snapshots on this CPU";
	case LBRSNAP_UNARMED:
		return "the LBR was not armed on this CPU; another perf event may be in the way";
	case LBRSNAP_GUEST:
		return "a guest owns the LBR";
	case LBRSNAP_PAUSED:
		return "the LBR was paused";
	case LBRSNAP_NESTED:
		return "the call interrupted another snapshot";
	case LBRSNAP_INVALIDATED:
		return "perf reprogrammed the LBR meanwhile";
	default:
		return "this kernel does not say why";
	}
}

#endif /* __bpf__ */
#endif
