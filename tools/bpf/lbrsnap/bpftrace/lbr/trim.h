/* SPDX-License-Identifier: GPL-2.0 */
/* Pick the kernel's records out of a snapshot, in BPF. marking.h has the method. */
#ifndef LBRSNAP_TRIM_H
#define LBRSNAP_TRIM_H

#include "marking.h"

#define LBR_NAME_SIZE	128
#define LBR_CACHE_SIZE	4096
#define LBR_WRONG_PATH	1	/* PERF_BR_SPEC_WRONG_PATH */

/* One taken branch, with the layout of the kernel's struct perf_branch_entry */
struct lbr_record {
	__u64 from;
	__u64 to;
	__u64 mispredicted:1, predicted:1, in_tx:1, abort:1, cycles:16, type:4, speculation:2;
};

/* What is known of an address. It fits one word, so that no CPU can read half of one. */
union lbr_code {
	__u64 word;
	struct {
		__u64 tag:32;
		__u64 offset:26;
		__u64 owner:3;
		__u64 has_name:1;
		__u64 is_cold:1;
	};
};

/*
 * @records: as the helper gave them, newest first.
 * @record_of: the index in @records of each step of @marking.
 * @kept: the indexes in @records of the kernel's own branches, newest first.
 *
 * The other fields are working memory, for which the BPF stack is too small.
 */
struct lbr_snapshot {
	struct lbr_record records[MAX_STEPS];
	struct marking marking;
	__u8 record_of[MAX_STEPS];
	__u8 kept[MAX_STEPS];
	__u32 nr_records, nr_kept;
	__u64 task;
	__u64 own_program;
	__u32 epoch;
	union lbr_code code;
	int entry;
	char name[LBR_NAME_SIZE + 16];
};

static struct lbr_snapshot lbr_nothing;
static __u64 lbr_cache[LBR_CACHE_SIZE];

/* The functions below that return a long are the bodies of loops, which 1 ends. */
static long lbr_match_name(__u64 i, struct lbr_snapshot **context)
{
	struct lbr_snapshot *mine = *context;

	if (i >= sizeof(owned_names) / sizeof(*owned_names))
		return 1;
	if (!name_matches_owned(mine->name, owned_names[i].name))
		return 0;

	mine->code.owner = owned_names[i].owner;
	return 1;
}

static long lbr_find_offset(__u64 i, struct lbr_snapshot **context)
{
	struct lbr_snapshot *mine = *context;
	const char *at = &mine->name[i % LBR_NAME_SIZE];
	unsigned long offset = 0;

	if (at[0] == '.' && at[1] == 'c' && at[2] == 'o' && at[3] == 'l')
		mine->code.is_cold = 1;
	if (*at != '+')
		return !*at;

	bpf_strtoul(at + 1, 12, 0, &offset);
	mine->code.offset = offset;
	mine->code.has_name = 1;
	return 1;
}

/*
 * All kernel addresses have the same upper half. Modules come and go, so the tag changes
 * each second.
 */
static __always_inline __u32 lbr_tag(const struct lbr_snapshot *mine, __u64 address)
{
	return address ^ mine->epoch * 0x9e3779b1;
}

/* A BPF program can learn about an address only from the text that %pS prints for it. */
static __always_inline void lbr_look_up(struct lbr_snapshot *mine, __u64 address)
{
	static const char format[] = "%pS", program[OWNED_NAME_SIZE] = "bpf_prog_*";
	unsigned char code[3] = {};

	mine->code = (union lbr_code){ .tag = lbr_tag(mine, address) };
	bpf_snprintf(mine->name, LBR_NAME_SIZE, format, &address, sizeof(address));

	/* Code without a name is a thunk, or a trampoline of ftrace or BPF. */
	if (mine->name[0] == '0') {
		bpf_probe_read_kernel(code, sizeof(code), (void *)address);
		mine->code.owner = is_jump_to_register(code) ? THUNK : EXIT_GATE;
		return;
	}

	bpf_loop(LBR_NAME_SIZE, lbr_find_offset, &mine, 0);
	bpf_loop(sizeof(owned_names) / sizeof(*owned_names), lbr_match_name, &mine, 0);

	/* A program's name goes on with its tag, a function's with words such as "run". */
	if (name_matches_owned(mine->name, program) && mine->name[25] == '_' &&
	    mine->name[9] <= 'f' && mine->name[10] <= 'f' && mine->name[11] <= 'f' &&
	    mine->name[12] <= 'f')
		mine->code.owner = PROGRAM;

	/* Generated code comes and goes, so it is looked up each time. */
	if (mine->code.owner != PROGRAM && mine->code.owner != EXIT_GATE)
		lbr_cache[address % LBR_CACHE_SIZE] = mine->code.word;
}

/* Describe the source of step @i / 2 if @i is even, and else its target. */
static long lbr_describe_end(__u64 i, struct lbr_snapshot **context)
{
	struct lbr_snapshot *mine = *context;
	struct step *step = &mine->marking.steps[i / 2 % MAX_STEPS];
	__u64 address = i % 2 ? step->to : step->from, start;

	if ((__s64)address >= 0)
		return 0;

	mine->code.word = lbr_cache[address % LBR_CACHE_SIZE];
	if (mine->code.tag != lbr_tag(mine, address))
		lbr_look_up(mine, address);

	start = mine->code.has_name ? address - mine->code.offset : 0;
	if (i % 2 == 0) {
		step->from_start = start;
		step->from_owner = mine->code.owner;
		return 0;
	}

	step->to_start = start;
	step->to_owner = mine->code.owner;
	step->to_is_cold = mine->code.is_cold;

	/* The last program to call the tracer's code is the one that takes this snapshot. */
	if (step->from_owner == PROGRAM && step->to_owner == TRACER && enters(step))
		mine->own_program = step->from_start;
	return 0;
}

/* Without the series, unused records are zeros, and AMD's may never have been executed. */
static long lbr_add_step(__u64 i, struct lbr_snapshot **context)
{
	struct lbr_snapshot *mine = *context;
	__u32 index = (mine->nr_records - 1 - i) % MAX_STEPS, nr = mine->marking.nr % MAX_STEPS;
	const struct lbr_record *record = &mine->records[index];

	if (!record->from || record->speculation == LBR_WRONG_PATH)
		return 0;

	mine->marking.steps[nr] = (struct step){ .from = record->from, .to = record->to };
	mine->record_of[nr] = index;
	mine->marking.nr++;
	return 0;
}

static long lbr_follow_call(__u64 i, struct lbr_snapshot **context)
{
	struct lbr_snapshot *mine = *context;
	struct step *step = &mine->marking.steps[i % MAX_STEPS];

	if (mine->own_program && step->from_start == mine->own_program)
		step->from_owner = TRACER;
	if (mine->own_program && step->to_start == mine->own_program)
		step->to_owner = TRACER;

	follow_call(&mine->marking, i);
	return 0;
}

static long lbr_follow_return(__u64 nr_newer, struct lbr_snapshot **context)
{
	struct lbr_snapshot *mine = *context;
	__u32 i = (mine->marking.nr - 1 - nr_newer) % MAX_STEPS;

	follow_return(&mine->marking, i);
	if (!mine->marking.steps[i].is_tracers)
		mine->kept[mine->nr_kept++ % MAX_STEPS] = mine->record_of[i];
	return 0;
}

/* Fill in the rest of @mine from its first @nr records. */
static __always_inline void lbr_trim(struct lbr_snapshot *mine, __u32 nr)
{
	mine->nr_records = nr;
	mine->nr_kept = 0;
	mine->own_program = 0;
	mine->epoch = bpf_ktime_get_ns() >> 30;
	bpf_probe_read_kernel(&mine->marking, sizeof(mine->marking), &lbr_nothing.marking);

	bpf_loop(nr, lbr_add_step, &mine, 0);
	bpf_loop(2 * mine->marking.nr, lbr_describe_end, &mine, 0);
	bpf_loop(mine->marking.nr, lbr_follow_call, &mine, 0);
	bpf_loop(mine->marking.nr, lbr_follow_return, &mine, 0);
}

#endif
