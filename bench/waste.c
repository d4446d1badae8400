// SPDX-License-Identifier: GPL-2.0
/* Count the records newer than the last branch that the unprobed kernel takes too. */
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "bench.h"

#define FUNCTION	"do_readlinkat"
#define ENDBR_SIZE	4

typedef bool landmark_t(const struct perf_branch_entry *record);

static __u64 function_start, function_end;
static struct perf_branch_entry unprobed[32];

static void locate_function(void)
{
	FILE *file = fopen("/proc/kallsyms", "r");
	char name[512];
	__u64 address;

	while (file && !function_end &&
	       fscanf(file, "%llx %*c %511s%*[^\n]", &address, name) == 2) {
		if (function_start)
			function_end = address;
		else if (!strcmp(name, FUNCTION))
			function_start = address;
	}

	if (!function_end)
		errx(1, "cannot find " FUNCTION);
	fclose(file);
}

static bool is_call(const struct perf_branch_entry *record)
{
	return record->to == function_start || record->to == function_start + ENDBR_SIZE;
}

static bool is_return(const struct perf_branch_entry *record)
{
	return record->from >= function_start && record->from < function_end;
}

static bool is_unprobed(const struct perf_branch_entry *record)
{
	for (size_t i = 0; i < ARRAY_SIZE(unprobed); i++)
		if (unprobed[i].from == record->from && unprobed[i].to == record->to)
			return true;

	return false;
}

static unsigned int count_wasted(struct probes *probes, struct bpf_program *prog,
				 workload_t *workload, landmark_t *is_landmark)
{
	unsigned int wasted = 0;

	run_probed(prog, workload);
	while (wasted < nr_records(probes) && !is_landmark(&probes->bss->records[wasted]))
		wasted++;

	return wasted;
}

void measure_waste(struct probes *probes)
{
	const struct {
		const char *name;
		struct bpf_program *prog;
		workload_t *workload;
		landmark_t *is_landmark;
	} hooks[] = {
		{ "fexit", probes->progs.deep_32, deep_workload, is_return },
		{ "fexit, after three helpers", probes->progs.after_helpers,
		  deep_workload, is_return },
		{ "fentry", probes->progs.on_fentry, deep_workload, is_call },
		{ "raw tracepoint", probes->progs.on_raw_tp, shallow_workload, is_unprobed },
		{ "tp_btf", probes->progs.on_tp_btf, shallow_workload, is_unprobed },
		{ "tracepoint", probes->progs.on_tracepoint, shallow_workload, is_unprobed },
		{ "kprobe", probes->progs.on_kprobe, deep_workload, is_call },
		{ "kretprobe", probes->progs.on_kretprobe, deep_workload, is_return },
		{ "kprobe.multi", probes->progs.on_kprobe_multi, deep_workload, is_call },
		{ "kretprobe.multi", probes->progs.on_kretprobe_multi, deep_workload, is_return },
	};
	int fd = arm_lbr(KERNEL_ANY);
	unsigned int own;

	locate_function();

	/* The path past the tracepoint while it is off, less what fexit adds */
	own = count_wasted(probes, probes->progs.deep_32, deep_workload, is_return);
	run_probed(probes->progs.shallow_32, shallow_workload);
	memcpy(unprobed, probes->bss->records + own, sizeof(unprobed) - own * sizeof(*unprobed));

	for (size_t h = 0; h < ARRAY_SIZE(hooks); h++) {
		unsigned int wasted = count_wasted(probes, hooks[h].prog, hooks[h].workload,
						   hooks[h].is_landmark);

		printf("waste\t%s\t%u\t%u\n", hooks[h].name, wasted, nr_records(probes));
	}

	close(fd);
}
