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
		.sample_type = PERF_SAMPLE_BRANCH_STACK,
		.branch_sample_type = PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_ANY,
	};
	struct snapshot_bpf *bpf = snapshot_bpf__open();

	if (!bpf || syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) < 0)
		err(1, "cannot arm the LBR; try lbrsnap doctor");
	if (!access("/proc/sys/kernel/bpf_branch_snapshot_early", F_OK))
		bpf->rodata->flags = 2; /* BPF_F_BRANCH_EARLY */
	if (snapshot_bpf__load(bpf) || snapshot_bpf__attach(bpf))
		err(1, "cannot attach");

	bpf->bss->pid = getpid();
	close(-1);
	bpf->bss->pid = -1;

	for (int i = bpf->bss->size / (int)sizeof(*bpf->bss->records); i-- > 0;)
		printf("%llx -> %llx\n", bpf->bss->records[i].from, bpf->bss->records[i].to);
	return bpf->bss->size <= 0;
}
