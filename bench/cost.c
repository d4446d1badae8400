// SPDX-License-Identifier: GPL-2.0
/* What one snapshot costs beyond an empty fexit program. */
#include <stdio.h>
#include <unistd.h>

#include "bench.h"

static const struct {
	const char *name;
	__u64 bits;
} filters[] = {
	{ "any", KERNEL_ANY },
	{ "any,no_info", KERNEL_ANY | PERF_SAMPLE_BRANCH_NO_FLAGS | PERF_SAMPLE_BRANCH_NO_CYCLES },
	{ "any_return", PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_ANY_RETURN },
	{ "any,user", KERNEL_ANY | PERF_SAMPLE_BRANCH_USER },
};

static void print_cost(struct probes *probes, const char *filter, const char *call,
		       unsigned int asked, struct stats with, struct stats without)
{
	printf("cost\t%s\t%s\t%u\t%u\t%u\t%u\t%u\n", filter, call, asked, nr_records(probes),
	       with.msr_reads - without.msr_reads, with.msr_writes - without.msr_writes,
	       with.instructions - without.instructions);
}

void measure_cost(struct probes *probes)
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

	for (size_t f = 0; f < ARRAY_SIZE(filters); f++) {
		int fd = arm_lbr(filters[f].bits);
		struct stats empty = run_probed(probes->progs.deep_empty, deep_workload);

		for (size_t s = 0; s < ARRAY_SIZE(sizes); s++)
			print_cost(probes, filters[f].name, "readlink", sizes[s].asked,
				   run_probed(sizes[s].prog, deep_workload), empty);

		empty = run_probed(probes->progs.shallow_empty, shallow_workload);
		print_cost(probes, filters[f].name, "prctl", 32,
			   run_probed(probes->progs.shallow_32, shallow_workload), empty);
		close(fd);
	}
}
