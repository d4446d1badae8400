// SPDX-License-Identifier: GPL-2.0
/*
 * Count the samples of a profiler that have no branch stack because a snapshot had stopped the LBR
 * when they were taken.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench.h"

#define PERIOD		20011
#define NR_SAMPLES	1000
#define RING_SIZE	(4 << 20)	/* So large that perf's buffer never wraps */
#define PAGE_SIZE	4096
#define JOB_FILE	"/tmp/lbr-bench-job"
#define USER_STACKS	(PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK)

struct sample {
	struct perf_event_header header;
	__u64 nr;
};

/* Read and hash a small file, as a server or a build does, and call the probed function once. */
static void file_job(void)
{
	static unsigned char data[PAGE_SIZE];
	int fd = open(JOB_FILE, O_RDONLY);
	unsigned char hash = 0;

	if (read(fd, data, sizeof(data)) != sizeof(data) || close(fd))
		err(1, JOB_FILE);
	for (size_t i = 0; i < sizeof(data); i++)
		hash = hash * 31 + data[i];
	asm volatile("" : : "r" (hash));

	call_function();
}

/* This is a function of its own, so that even its own samples have a call on the user's stack. */
static __attribute__((noinline))
unsigned int count_empty(const struct perf_event_mmap_page *page, workload_t *workload)
{
	unsigned int samples = 0, empty = 0;

	for (__u64 tail = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	     samples < NR_SAMPLES;) {
		const struct sample *sample = (void *)page + PAGE_SIZE + tail;

		if (tail == __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE)) {
			workload();
			continue;
		}

		if (sample->header.type == PERF_RECORD_SAMPLE) {
			samples++;
			empty += !sample->nr;
		}
		tail += sample->header.size;
	}

	return empty;
}

static void print_loss(const char *mode, const char *name, __u64 filter, const char *load,
		       workload_t *workload)
{
	int fd = open_cycles(0, -1, filter, PERIOD);
	void *ring = mmap(NULL, PAGE_SIZE + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	unsigned int empty;

	if (ring == MAP_FAILED)
		err(1, "cannot map the samples");

	empty = count_empty(ring, workload);
	munmap(ring, PAGE_SIZE + RING_SIZE);
	close(fd);
	printf("profiler\t%s\t%s\t%s\t%u\t%u\n", mode, name, load, empty, NR_SAMPLES);
}

void measure_profiler(const char *mode)
{
	int fd = creat(JOB_FILE, 0600);

	if (fd < 0 || ftruncate(fd, PAGE_SIZE) || close(fd))
		err(1, JOB_FILE);

	print_loss(mode, "-b", KERNEL_ANY, "loop", call_function);
	print_loss(mode, "-b", KERNEL_ANY, "files", file_job);
	if (lbr_has_filter(USER_STACKS))
		print_loss(mode, "--call-graph lbr", USER_STACKS, "loop", call_function);

	unlink(JOB_FILE);
}
