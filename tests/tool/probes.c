// SPDX-License-Identifier: GPL-2.0
/*
 * lbr-probes loads one of the programs in probes.bpf.c:
 *   lbr-probes neighbour COMMAND...            runs COMMAND beside a program with many branches
 *   lbr-probes on-demand                       runs a program for the tool to trace
 *   lbr-probes count                           prints how many records its snapshots have
 *   lbr-probes library ADDRESS_OF_DO_PRLIMIT   prints what the bpftrace library sees
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <bpf/bpf.h>

#include "probes.skel.h"

/* Code is slow when QEMU first runs it, so an interrupt often spoils the first few runs. */
#define REPEATS	20

/* With KASLR, modules and BPF code start here. */
#define GENERATED_CODE	0xffffffffc0000000

static struct probes_bpf *bpf;

static void load_only(struct bpf_program *wanted, struct bpf_program *also)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, bpf->obj)
		bpf_program__set_autoload(program, program == wanted || program == also);
	if (probes_bpf__load(bpf) || probes_bpf__attach(bpf))
		err(1, "cannot load");
}

static int run_beside_neighbour(char **argv)
{
	int status;

	load_only(bpf->progs.busy_neighbour, NULL);
	if (!fork()) {
		execvp(argv[0], argv);
		err(1, "%s", argv[0]);
	}

	wait(&status);
	return status || !bpf->bss->turns;
}

/* The tool can read the program's lines only while it is loaded, so wait here to be killed. */
static int run_on_demand(void)
{
	LIBBPF_OPTS(bpf_test_run_opts, opts);

	load_only(bpf->progs.on_demand, NULL);
	for (int i = 0; i < REPEATS; i++)
		if (bpf_prog_test_run_opts(bpf_program__fd(bpf->progs.on_demand), &opts))
			err(1, "cannot run");
	return pause();
}

static const struct rlimit wrong = { 2, 1 };

static int count_records(void)
{
	load_only(bpf->progs.plain, NULL);
	bpf->bss->pid = getpid();

	for (int i = 0; i < REPEATS; i++) {
		setrlimit(RLIMIT_CORE, &wrong);
		printf("%llu records\n", bpf->bss->nr);
	}

	return 0;
}

static int use_library(const char *address)
{
	load_only(bpf->progs.with_predicate, bpf->progs.intruder);
	bpf->bss->function = strtoull(address, NULL, 16);
	bpf->bss->pid = getpid();

	for (int i = 0; i < REPEATS; i++) {
		int filled = 0, tracers = 0;

		setrlimit(RLIMIT_CORE, &wrong);
		for (size_t j = 0; j < sizeof(bpf->bss->from) / sizeof(__u64); j++) {
			filled += bpf->bss->from[j] && bpf->bss->to[j];
			tracers += bpf->bss->from[j] >= GENERATED_CODE;
		}
		printf("%llu records, %d filled, %d of the tracer, ", bpf->bss->nr, filled,
		       tracers);
		printf("newest at +%#llx, cycles %d, symbol %s, path %s\n",
		       bpf->bss->from[0] - bpf->bss->function, !!bpf->bss->cycles,
		       bpf->bss->symbol, bpf->bss->path);
	}

	return !bpf->bss->mispredicted || !bpf->bss->turns;
}

int main(int argc, char **argv)
{
	bpf = probes_bpf__open();
	if (bpf && argc > 2 && !strcmp(argv[1], "neighbour"))
		return run_beside_neighbour(argv + 2);
	if (bpf && argc == 2 && !strcmp(argv[1], "on-demand"))
		return run_on_demand();
	if (bpf && argc == 2 && !strcmp(argv[1], "count"))
		return count_records();
	if (bpf && argc == 3 && !strcmp(argv[1], "library"))
		return use_library(argv[2]);
	errx(2, "see the top of " __FILE__);
}
