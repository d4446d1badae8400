// SPDX-License-Identifier: GPL-2.0
/* Count the MSR accesses and instructions that a snapshot adds to an empty fexit program. */
#include <err.h>
#include <stdio.h>
#include <unistd.h>

#include "bench.h"
#include "probes.skel.h"

static const struct {
	const char *name;
	__u64 bits;
} filters[] = {
	{ "any", KERNEL_ANY },
	{ "any,no_info", KERNEL_ANY | PERF_SAMPLE_BRANCH_NO_FLAGS | PERF_SAMPLE_BRANCH_NO_CYCLES },
	{ "any_return", KERNEL_RETURNS },
	{ "any,user", KERNEL_ANY | PERF_SAMPLE_BRANCH_USER },
};

static struct run run_probed(struct bpf_program *prog, workload_t *workload)
{
	struct bpf_link *link = attached(bpf_program__attach(prog));
	struct run result = run(workload);

	bpf_link__destroy(link);
	return result;
}

static void print_cost(struct probes *probes, const char *filter, const char *call,
		       unsigned int asked, struct run with, struct run without)
{
	printf("cost\t%s\t%s\t%u\t%u", filter, call, asked, nr_records(probes->bss->size));
	print_counts(with, without);
}

static void measure_filters(struct probes *probes, size_t nr_filters)
{
	const struct {
		struct bpf_program *prog;
		unsigned int asked;
	} sizes[] = {
		{ probes->progs.deep_1, 1 },
		{ probes->progs.deep_4, 4 },
		{ probes->progs.deep_16, 16 },
		{ probes->progs.deep_32, 32 },
	};

	for (size_t f = 0; f < nr_filters; f++) {
		struct run empty;
		int fd;

		/* AMD's LBR cannot be told to leave out the flags and cycle counts. */
		if ((filters[f].bits & PERF_SAMPLE_BRANCH_NO_FLAGS) && __builtin_cpu_is("amd"))
			continue;

		fd = open_cycles(0, -1, filters[f].bits, 0);
		empty = run_probed(probes->progs.deep_empty, deep_workload);

		for (size_t s = 0; s < ARRAY_SIZE(sizes); s++)
			print_cost(probes, filters[f].name, "poll", sizes[s].asked,
				   run_probed(sizes[s].prog, deep_workload), empty);

		empty = run_probed(probes->progs.shallow_empty, shallow_workload);
		print_cost(probes, filters[f].name, "prctl", 32,
			   run_probed(probes->progs.shallow_32, shallow_workload), empty);
		close(fd);
	}
}

void measure_cost(bool all_filters)
{
	struct probes *probes = probes__open_and_load();

	if (!probes)
		err(1, "cannot load the BPF programs");

	measure_filters(probes, all_filters ? ARRAY_SIZE(filters) : 1);
	probes__destroy(probes);
}
