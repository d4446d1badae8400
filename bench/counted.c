// SPDX-License-Identifier: GPL-2.0
/* Count the instructions of a workload with a performance counter, as a real machine must. */
#include <err.h>
#include <limits.h>
#include <sys/mman.h>
#include <unistd.h>
#include <x86intrin.h>

#include "bench.h"

#define NR_ROUNDS	100
#define NR_TRIES	10

/* A real counter may be off by a few. An interrupt adds hundreds. */
#define SLACK		16

/* This uses RDPMC, because a system call would hit some of the hooks that are being measured. */
static __u64 instructions_so_far(void)
{
	static struct perf_event_mmap_page *page;
	__u32 lock, index, unused_bits;
	__u64 count;

	if (!page)
		page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, open_instructions(), 0);
	if (page == MAP_FAILED)
		err(1, "cannot map the instruction counter");

	do {
		lock = __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE);
		index = page->index;
		if (!page->cap_user_rdpmc || !index)
			errx(1, "cannot read the instruction counter with RDPMC");

		unused_bits = 64 - page->pmc_width;
		_mm_lfence();
		count = page->offset + ((__s64)(__rdpmc(index - 1) << unused_bits) >> unused_bits);
		_mm_lfence();
	} while (lock != __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE));

	return count;
}

static int count_one_run(workload_t *workload)
{
	__u64 before;

	for (int i = 0; i < WARM_UP_RUNS; i++)
		workload();

	before = instructions_so_far();
	workload();
	return instructions_so_far() - before;
}

/*
 * An interrupt only ever adds instructions, so the shortest run had none. The last run must be such
 * a run too, because it leaves the snapshot that the caller looks at.
 */
struct run run_counted(workload_t *workload)
{
	for (int round = 0; round < NR_ROUNDS; round++) {
		int least = INT_MAX;

		for (int try = 0; try < 2 * NR_TRIES; try++) {
			int count = count_one_run(workload);

			least = count < least ? count : least;
			if (try >= NR_TRIES && count <= least + SLACK)
				return (struct run){ .instructions = least };
		}
	}

	errx(1, "interrupts disturbed every try");
}
