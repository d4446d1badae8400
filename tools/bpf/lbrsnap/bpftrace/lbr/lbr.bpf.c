// SPDX-License-Identifier: GPL-2.0
/* The C half of the library, which bpftrace compiles into a script. See lbr.bt. */

/* The headers in bpftrace warn without it. */
#define __EXPORTED_HEADERS__

#include <linux/types.h>
#include <stddef.h>

#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>

/* Older kernels give a program 4 MB of variables. */
#define LBR_MAX_CPUS	4096
#define LBR_MAX_RECORDS	32

/* The sizes of the strings in lbr.bt */
#define LBR_SYMBOL_SIZE	96
#define LBR_PATH_SIZE	416

/* " +0x12345" */
#define LBR_STEP_SIZE	10

/* A function starts with ENDBR at most, and then the call of its probes. */
#define LBR_PROBE_SITE		4
#define LBR_PAST_PROBE_SITE	9

/* struct perf_branch_entry */
struct lbr_record {
	__u64 from;
	__u64 to;
	__u64 mispredicted:1, predicted:1, in_tx:1, abort:1, cycles:16;
};

struct lbr_snapshot {
	struct lbr_record records[LBR_MAX_RECORDS];
	__u64 nr;
};

enum bpf_branch_snapshot_flags___lbr {
	BPF_F_BRANCH_EARLY___lbr = 2,
};

/* The records do not fit the BPF stack, and a map lookup would cost some. */
static struct lbr_snapshot lbr_snapshots[LBR_MAX_CPUS];

static __always_inline struct lbr_snapshot *lbr_mine(void)
{
	return &lbr_snapshots[bpf_get_smp_processor_id() % LBR_MAX_CPUS];
}

/* What lies beyond the count is zero, as the helper clears it. */
static __always_inline struct lbr_record lbr_record(__u64 i)
{
	struct lbr_record none = {};

	return i < LBR_MAX_RECORDS ? lbr_mine()->records[i] : none;
}

__attribute__((always_inline)) __u64 __lbr_capture(void)
{
	/* A product, as a choice could cost a branch. The verifier sees a constant. */
	__u64 flags = BPF_F_BRANCH_EARLY___lbr *
		      bpf_core_enum_value_exists(enum bpf_branch_snapshot_flags___lbr,
						 BPF_F_BRANCH_EARLY___lbr);
	struct lbr_snapshot *mine = lbr_mine();
	long size = bpf_get_branch_snapshot(mine->records, sizeof(mine->records), flags);

	mine->nr = size > 0 ? size / sizeof(struct lbr_record) : 0;
	return mine->nr;
}

__attribute__((always_inline)) __u64 __lbr_count(void)
{
	return lbr_mine()->nr;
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

/* "name+0x1d/0x2a0", or the number */
__attribute__((always_inline)) void __lbr_symbol(__u64 address, char *out)
{
	static const char format[] = "%pS";

	bpf_snprintf(out, LBR_SYMBOL_SIZE, format, &address, sizeof(address));
}

/* The size of the function at @start, which only its symbol's text gives away */
static __always_inline __u64 lbr_function_size(__u64 start, char *scratch)
{
	unsigned long size = 0;

	__lbr_symbol(start, scratch);
	for (int i = 0; i < LBR_SYMBOL_SIZE; i++) {
		if (scratch[i] == '/') {
			bpf_strtoul(scratch + i + 1, LBR_STEP_SIZE, 0, &size);
			break;
		}
	}

	return size;
}

/* How many records are newer than the start of the function at @start */
static __always_inline __u64 lbr_since(__u64 start)
{
	const struct lbr_record *records = lbr_mine()->records;
	__u64 i = 0;

	while (i < LBR_MAX_RECORDS && records[i].from - start > LBR_PROBE_SITE &&
	       records[i].to - start > LBR_PAST_PROBE_SITE)
		i++;

	return i;
}

/* "name +0x1d +0x34 +0x9d", and "name ... +0x9d" if the function's start is gone */
__attribute__((always_inline)) void __lbr_path(__u64 start, char *out)
{
	static const char whole[] = "%ps", part[] = "%ps ...", step[] = " +0x%llx";
	__u64 size = lbr_function_size(start, out), since = lbr_since(start), length;
	const struct lbr_record *records = lbr_mine()->records;

	/* Map keys are compared to their full size. */
	for (int i = 0; i < LBR_PATH_SIZE; i++)
		((volatile char *)out)[i] = 0;

	if (since < LBR_MAX_RECORDS)
		length = bpf_snprintf(out, LBR_SYMBOL_SIZE, whole, &start, sizeof(start)) - 1;
	else
		length = bpf_snprintf(out, LBR_SYMBOL_SIZE, part, &start, sizeof(start)) - 1;

	for (__u64 i = LBR_MAX_RECORDS; i-- && length <= LBR_PATH_SIZE - LBR_STEP_SIZE;) {
		__u64 offset = records[i].from - start;

		if (i < since && offset < size)
			length += bpf_snprintf(out + length, LBR_STEP_SIZE, step, &offset,
					       sizeof(offset)) - 1;
	}
}
