// SPDX-License-Identifier: GPL-2.0
/*
 * Find a workload's path without the model's log. The workload runs again and again under a
 * profiler, and each sample has a piece of the path. The pieces overlap, so they can be joined.
 */
#include <err.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench.h"

#define PERIOD		20011
#define NR_SAMPLES	2000
#define MAX_RUNS	10000000
#define MAX_JITTER	64
#define MAX_CHOICES	8
#define RING_SIZE	(4 << 20)	/* So large that perf's buffer never wraps */

/* The user's branches tell two system calls apart, where the kernel's path is the same for both. */
#define FILTER		(KERNEL_ANY | PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_TYPE_SAVE)

struct sample {
	struct perf_event_header header;
	__u64 nr;
	struct perf_branch_entry records[];
};

static const struct sample *samples[NR_SAMPLES];
static unsigned int depth;

/* The path ends at the call of this function. Its delay keeps the samples from falling in step. */
static __attribute__((noinline)) void end_of_path(void)
{
	for (int i = rand() % MAX_JITTER; i; i--)
		asm volatile("");
}

static void take_samples(struct perf_event_mmap_page *page, workload_t *workload)
{
	unsigned int nr = 0, runs = 0;
	__u64 tail = 0;

	while (nr < NR_SAMPLES) {
		const struct sample *sample = (void *)page + page->data_offset + tail;

		if (tail == __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE)) {
			if (++runs == MAX_RUNS)
				errx(1, "the profiler got only %u samples with branches", nr);
			workload();
			end_of_path();
			continue;
		}

		if (sample->header.type == PERF_RECORD_SAMPLE && sample->nr) {
			samples[nr++] = sample;
			depth = sample->nr > depth ? sample->nr : depth;
		}
		tail += sample->header.size;
	}
}

static bool same_branch(const struct perf_branch_entry *a, const struct perf_branch_entry *b)
{
	return a->from == b->from && a->to == b->to;
}

/*
 * @known has the last @nr branches of the path, newest first. Return how many of the oldest of them
 * the sample has right after its record @i.
 */
static unsigned int overlap(const struct sample *sample, unsigned int i,
			    const struct perf_branch_entry **known, unsigned int nr)
{
	unsigned int n = 0;

	if (!nr)
		return sample->records[i].to == (uintptr_t)end_of_path;

	while (n < i && n < nr && same_branch(&sample->records[i - 1 - n], known[nr - 1 - n]))
		n++;
	return n;
}

/*
 * Return the branch before the known ones, or NULL if no sample has it. The samples that overlap
 * the most decide. They vote, because an interrupt may have come in a few of them.
 */
static const struct perf_branch_entry *branch_before(const struct perf_branch_entry **known,
						     unsigned int nr)
{
	const struct perf_branch_entry *choices[MAX_CHOICES];
	unsigned int votes[MAX_CHOICES], nr_choices = 0, best = 0, longest = 1;
	unsigned int enough = depth * 3 / 4;

	for (int s = 0; s < NR_SAMPLES; s++) {
		for (unsigned int i = 0; i < samples[s]->nr; i++) {
			const struct perf_branch_entry *record = &samples[s]->records[i];
			unsigned int n = overlap(samples[s], i, known, nr), c = 0;

			/* Few samples overlap in full, and one alone must not decide. */
			n = n < enough ? n : enough;
			if (n < longest)
				continue;
			if (n > longest) {
				longest = n;
				nr_choices = 0;
				best = 0;
			}

			while (c < nr_choices && !same_branch(choices[c], record))
				c++;
			if (c == MAX_CHOICES)
				continue;
			if (c == nr_choices)
				votes[nr_choices++] = 0;
			choices[c] = record;
			if (++votes[c] > votes[best])
				best = c;
		}
	}

	return nr_choices ? choices[best] : NULL;
}

/* waste.c needs to know only which branches are returns and which are jumps. */
static struct branch as_branch(const struct perf_branch_entry *record)
{
	struct branch branch = { .from = record->from, .to = record->to, .kind = BRANCH_JCC };

	if (record->type == PERF_BR_RET)
		branch.kind = BRANCH_RET;
	else if (record->type == PERF_BR_UNCOND)
		branch.kind = BRANCH_REL_JMP;

	return branch;
}

void sample_path(workload_t *workload, struct path *path)
{
	const struct perf_branch_entry *known[MAX_PATH];
	int fd = open_cycles(0, -1, FILTER, PERIOD);
	size_t size = getpagesize() + RING_SIZE;
	void *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (page == MAP_FAILED)
		err(1, "cannot map the profiler's buffer");

	take_samples(page, workload);
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);

	for (path->length = 0; path->length < MAX_PATH; path->length++) {
		known[path->length] = branch_before(known, path->length);
		if (!known[path->length])
			errx(1, "the samples have only %u branches of a path", path->length);
		path->branches[MAX_PATH - 1 - path->length] = as_branch(known[path->length]);
	}

	munmap(page, size);
	close(fd);
}
