// SPDX-License-Identifier: GPL-2.0
/* lbr-bench runs in the guest, and prints the model's counts in rows that rows.awk describes. */
#include <cpuid.h>
#include <err.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "bench.h"

#define MAX_TRIES	10000

/* With so few descriptors poll() allocates no memory. The allocator's path would vary. */
#define NR_POLLED	24

bool without_model;

void deep_workload(void)
{
	static struct pollfd fds[NR_POLLED];

	if (!fds[0].events) {
		struct pollfd idle = { .fd = eventfd(0, 0), .events = POLLIN };

		for (int i = 0; i < NR_POLLED; i++)
			fds[i] = idle;
	}

	if (poll(fds, NR_POLLED, 0))
		errx(1, "poll() should have found nothing");
}

void shallow_workload(void)
{
	if (prctl(-1, 0, 0, 0, 0) >= 0)
		errx(1, "prctl() should have failed");
}

void rename_workload(void)
{
	if (prctl(PR_SET_NAME, "b", 0, 0, 0))
		err(1, "cannot rename this thread");
}

void call_function(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
}

/*
 * A real Intel CPU answers an unknown leaf with its highest one, which may depend on the subleaf.
 * The subleaf is therefore fixed, or changing answers could be taken for the model's.
 */
static struct stats read_stats(void)
{
	struct stats now;
	uint32_t unused;

	__cpuid_count(QUERY_XSAVES, 0, now.xsaves, unused, unused, unused);
	__cpuid_count(QUERY_STATS, 0, now.instructions, now.msr_reads, now.msr_writes,
		      now.interrupts);
	return now;
}

static uint32_t log_position(void)
{
	uint32_t kind, next, unused;

	__cpuid_count(QUERY_LOG_KIND, 0, kind, next, unused, unused);
	return next;
}

/*
 * Return the model's counts for one run of @workload. A few runs come before it, so that the ring
 * starts in the same state each time. If an interrupt comes during any of them, all are repeated.
 */
struct run run(workload_t *workload)
{
	if (without_model)
		return run_counted(workload);

	for (int try = 0; try < MAX_TRIES; try++) {
		struct stats start = read_stats(), before, after;
		struct run run;

		for (int i = 0; i < WARM_UP_RUNS; i++)
			workload();

		run.log_start = log_position();
		before = read_stats();
		workload();
		after = read_stats();
		run.log_end = log_position();

		if (read_stats().interrupts == start.interrupts) {
			run.instructions = after.instructions - before.instructions;
			run.msr_reads = after.msr_reads - before.msr_reads;
			run.msr_writes = after.msr_writes - before.msr_writes;
			run.xsaves = after.xsaves - before.xsaves;
			return run;
		}
	}

	errx(1, "interrupts disturbed every try");
}

unsigned int nr_records(long size)
{
	if (size < 0)
		errx(1, "the helper returned %ld", size);

	return size / sizeof(struct perf_branch_entry);
}

void print_counts(struct run with, struct run without)
{
	printf("\t%d\t%d\t%d\t%d\n", with.msr_reads - without.msr_reads,
	       with.msr_writes - without.msr_writes, with.instructions - without.instructions,
	       with.xsaves - without.xsaves);
}

/*
 * Print the rows that a real machine can check. The stock helper stops the counters, so they cannot
 * count its instructions.
 */
static void measure_checkable(void)
{
	setlinebuf(stdout);
	if (kernel_has_early_stop())
		measure_cost(false);
	measure_checkable_hooks();
}

int main(int argc, char **argv)
{
	bool on_model;

	/*
	 * The model counts for each CPU, so stay on one. On a hybrid CPU, the first is a big core.
	 */
	if (!move_to(0, 0))
		err(1, "cannot move to CPU 0");
	on_model = read_stats().instructions != read_stats().instructions;

	if (argc == 2 && !strcmp(argv[1], "--cycles")) {
		measure_cycles(on_model);
		return 0;
	}

	if (argc == 2 && !strcmp(argv[1], "--on-model")) {
		puts(on_model ? "yes" : "no");
		return 0;
	}

	without_model = argc == 2 && !strcmp(argv[1], "--machine");
	if (!on_model && !without_model)
		errx(1, "this needs the LBR model. Use make bench.");

	if (without_model || (argc == 2 && !strcmp(argv[1], "--checkable"))) {
		measure_checkable();
		return 0;
	}

	if (argc == 2 && !strcmp(argv[1], "--records")) {
		list_records();
		return 0;
	}

	measure_bystanders();
	if (argc == 2 && !strcmp(argv[1], "--bystanders-only"))
		return 0;

	if (kernel_has_helper())
		measure_cost(true);
	if (argc < 2 || strcmp(argv[1], "--cost-only"))
		measure_hooks();
	return 0;
}
