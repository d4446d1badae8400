// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <bpf/btf.h>

#include "setup.h"

bool kernel_has_helper(void)
{
	return libbpf_probe_bpf_helper(BPF_PROG_TYPE_KPROBE, BPF_FUNC_get_branch_snapshot,
				       NULL) > 0;
}

const struct btf *kernel_btf(void)
{
	static struct btf *btf;

	if (!btf)
		btf = btf__load_vmlinux_btf();
	if (!btf)
		err(1, "cannot read the kernel's BTF");

	return btf;
}

bool kernel_has_fprobes(void)
{
	static int id;

	if (!id)
		id = btf__find_by_name_kind(kernel_btf(), "fprobe", BTF_KIND_STRUCT);

	return id > 0;
}

bool kernel_has_early_stop(void)
{
	return !access(EARLY_SYSCTL, F_OK);
}

bool move_to(pid_t tid, int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	return !sched_setaffinity(tid, sizeof(cpus), &cpus);
}

static int try_event(__u32 type, __u64 config, pid_t tid, int cpu, __u64 filter, __u64 period)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = type,
		.config = config,
		.sample_period = period,
		.sample_type = filter ? PERF_SAMPLE_BRANCH_STACK : PERF_SAMPLE_IP,
		.branch_sample_type = filter,
	};

	return syscall(SYS_perf_event_open, &attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

bool lbr_has_filter(__u64 filter)
{
	return !close(try_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 0, -1, filter, 0));
}

static int open_event(__u32 type, __u64 config, pid_t tid, int cpu, __u64 filter, __u64 period)
{
	int fd = try_event(type, config, tid, cpu, filter, period);

	if (fd < 0)
		err(1, "cannot open an event");
	return fd;
}

int open_cycles(pid_t tid, int cpu, __u64 filter, __u64 period)
{
	return open_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, tid, cpu, filter, period);
}

int open_instructions(void)
{
	return open_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 0, -1, 0, 0);
}

int open_tracepoint(const char *name, __u64 filter)
{
	char path[128];
	FILE *file;
	int id;

	snprintf(path, sizeof(path), "/sys/kernel/tracing/events/%s/id", name);
	file = fopen(path, "r");
	if (!file || fscanf(file, "%d", &id) != 1)
		err(1, "%s", path);
	fclose(file);

	return open_event(PERF_TYPE_TRACEPOINT, id, 0, -1, filter, 1);
}

int open_switches(pid_t tid, __u64 filter)
{
	return open_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, tid, -1, filter, 1);
}

struct bpf_link *attached(struct bpf_link *link)
{
	if (!link)
		err(1, "cannot attach a program");
	return link;
}
