// SPDX-License-Identifier: GPL-2.0
/* Print the branches behind a failing close(). lbrsnap(8) says how to build this. */
#include <err.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "snapshot.skel.h"

int main(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.sample_period = 1ULL << 62,	/* Linux 6.8 to 6.11.1 need a period. */
		.exclude_guest = 1,
		.sample_type = PERF_SAMPLE_BRANCH_STACK,
		.branch_sample_type = PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_ANY,
	};
	struct snapshot_bpf *bpf = snapshot_bpf__open_and_load();
	int nr_armed = 0;

	/* A hybrid CPU has a PMU for each kind of core. Naming the CPU picks the right one. */
	for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++)
		nr_armed += syscall(SYS_perf_event_open, &attr, 0, cpu, -1, 0) >= 0;
	if (!nr_armed || !bpf || snapshot_bpf__attach(bpf))
		err(1, "cannot take snapshots; try lbrsnap doctor");

	bpf->bss->pid = getpid();
	close(-1);
	bpf->bss->pid = -1;

	for (int i = bpf->bss->size / (int)sizeof(*bpf->bss->records); i-- > 0;)
		printf("%llx -> %llx\n", bpf->bss->records[i].from, bpf->bss->records[i].to);
	return bpf->bss->size <= 0;
}
