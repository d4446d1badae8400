// SPDX-License-Identifier: GPL-2.0
/* Runs in the guest, and prints counts as tab-separated rows for report.awk. */
#include <cpuid.h>
#include <err.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bench.h"

#define MAX_TRIES	10000
#define WARM_UP_RUNS	8

void deep_workload(void)
{
	char target;

	if (readlink("/proc/sys/kernel", &target, 1) >= 0)
		errx(1, "readlink() should have failed");
}

void shallow_workload(void)
{
	if (prctl(-1, 0, 0, 0, 0) >= 0)
		errx(1, "prctl() should have failed");
}

int arm_lbr(__u64 filter)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.sample_type = PERF_SAMPLE_BRANCH_STACK,
		.branch_sample_type = filter,
	};
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

	if (fd < 0)
		err(1, "cannot arm the LBR");
	return fd;
}

static struct stats read_stats(void)
{
	struct stats now;

	__cpuid(STATS_CPUID_LEAF, now.instructions, now.msr_reads, now.msr_writes, now.interrupts);
	return now;
}

/*
 * The model's counts for one run of @workload. The runs before it leave the LBR
 * in the same state each time, provided that no interrupt came during any.
 */
struct stats run_probed(struct bpf_program *prog, workload_t *workload)
{
	struct bpf_link *link = bpf_program__attach(prog);

	if (!link)
		err(1, "cannot attach %s", bpf_program__name(prog));

	for (int try = 0; try < MAX_TRIES; try++) {
		struct stats start = read_stats(), before, after;

		for (int i = 0; i < WARM_UP_RUNS; i++)
			workload();

		before = read_stats();
		workload();
		after = read_stats();

		if (after.interrupts == start.interrupts) {
			bpf_link__destroy(link);
			return (struct stats){
				.instructions = after.instructions - before.instructions,
				.msr_reads = after.msr_reads - before.msr_reads,
				.msr_writes = after.msr_writes - before.msr_writes,
			};
		}
	}

	errx(1, "%s never ran without an interrupt", bpf_program__name(prog));
}

unsigned int nr_records(const struct probes *probes)
{
	if (probes->bss->size < 0)
		errx(1, "the helper returned %ld", probes->bss->size);

	return probes->bss->size / sizeof(struct perf_branch_entry);
}

int main(void)
{
	struct probes *probes;
	cpu_set_t cpus;

	/* The model counts per CPU. */
	CPU_ZERO(&cpus);
	CPU_SET(0, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "cannot move to CPU 0");
	if (read_stats().instructions == read_stats().instructions)
		errx(1, "this needs the LBR model. Use make bench.");

	probes = probes__open_and_load();
	if (!probes)
		err(1, "cannot load the BPF programs");

	measure_cost(probes);
	measure_waste(probes);
	probes__destroy(probes);
	return 0;
}
