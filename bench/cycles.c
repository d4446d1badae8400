// SPDX-License-Identifier: GPL-2.0
/*
 * Measure a snapshot with the CPU's cycle counter and its time stamp counter (TSC). This needs no
 * model, so make hwtest uses it.
 */
#include <cpuid.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <x86intrin.h>
#include <bpf/btf.h>

#include "bench.h"
#include "probes.skel.h"

#define NR_BATCHES	51
#define BATCH_SIZE	20

#define MAX_RECORDS	32
#define CPUID_XSAVE	0xd
#define XSS_LBR		0x8000

static int compare(const void *a, const void *b)
{
	long difference = *(const long *)a - *(const long *)b;

	return (difference > 0) - (difference < 0);
}

static long read_counter(int fd)
{
	__u64 count;

	if (read(fd, &count, sizeof(count)) != sizeof(count))
		err(1, "cannot read the cycle counter");
	return count;
}

/* These are the cycles that one call took, in the fastest batch and in the median batch. */
struct cycles {
	long least, median;
	long median_ticks;	/* The TSC runs on while the stock helper stops the counters. */
};

static struct cycles measure(int counter, struct bpf_program *prog)
{
	struct bpf_link *link = attached(bpf_program__attach(prog));
	long batches[NR_BATCHES], ticks[NR_BATCHES];

	for (int b = 0; b < NR_BATCHES; b++) {
		long start = read_counter(counter);
		__u64 start_ticks = __rdtsc();

		for (int i = 0; i < BATCH_SIZE; i++)
			deep_workload();
		ticks[b] = (__rdtsc() - start_ticks) / BATCH_SIZE;
		batches[b] = (read_counter(counter) - start) / BATCH_SIZE;
	}

	bpf_link__destroy(link);
	qsort(batches, NR_BATCHES, sizeof(batches[0]), compare);
	qsort(ticks, NR_BATCHES, sizeof(ticks[0]), compare);
	return (struct cycles){ batches[0], batches[NR_BATCHES / 2], ticks[NR_BATCHES / 2] };
}

/* Returns the median. */
static long print_row(int counter, struct cycles empty, const char *name, struct bpf_program *prog)
{
	struct cycles cycles = measure(counter, prog);

	printf("| %s | %ld | %ld | %ld |\n", name, cycles.median - empty.median,
	       cycles.least - empty.least, cycles.median_ticks - empty.median_ticks);
	return cycles.median - empty.median;
}

/* A patched kernel has no early stop if its config leaves that out, but it always has this type. */
static bool kernel_has_series(void)
{
	return btf__find_by_name_kind(kernel_btf(), "bpf_branch_status", BTF_KIND_STRUCT) > 0;
}

static bool lbr_has_xsaves(void)
{
	unsigned int unused, xss;

	return __get_cpuid_count(CPUID_XSAVE, 1, &unused, &unused, &xss, &unused) &&
	       (xss & XSS_LBR);
}

/* Extend the line through the cycles for @low and for @high records to @n records. */
static double on_line(const long *cycles, int low, int high, int n)
{
	return cycles[low] + (double)(cycles[high] - cycles[low]) * (n - low) / (high - low);
}

/* The driver reads up to 7 records with RDMSR, and 8 or more with XSAVES. */
static void print_crossing(const long *cycles)
{
	int cheaper_from = MAX_RECORDS + 1;

	puts("\nBoth ways to read the LBR, as lines through those medians:\n");
	puts("| records | RDMSR | XSAVES |\n| --- | --- | --- |");
	for (int n = 1; n <= MAX_RECORDS; n *= 2)
		printf("| %d | %.0f | %.0f |\n", n, on_line(cycles, 1, 7, n),
		       on_line(cycles, 8, MAX_RECORDS, n));

	for (int n = MAX_RECORDS; n; n--) {
		if (on_line(cycles, 8, MAX_RECORDS, n) >= on_line(cycles, 1, 7, n))
			break;
		cheaper_from = n;
	}

	if (cheaper_from > MAX_RECORDS)
		puts("\nXSAVES is never cheaper, but the driver uses it from 8 records on.");
	else
		printf("\nXSAVES is cheaper from %d records on. The driver uses it from 8 on.\n",
		       cheaper_from);
}

void measure_cycles(bool on_model)
{
	struct probes *probes = probes__open();
	int counter = open_cycles(0, -1, KERNEL_ANY, 0);
	bool patched = kernel_has_series();
	long medians[MAX_RECORDS + 1];
	struct cycles empty;

	if (!probes || bpf_program__set_autoload(probes->progs.early_32, patched) ||
	    probes__load(probes))
		err(1, "cannot load the BPF programs");

	if (on_model)
		puts("These are from the LBR model, where each instruction is one cycle.\n"
		     "The TSC ticks are the emulator's time, and say nothing about hardware.");
	if (!patched)
		puts("This kernel stops the cycle counter in a snapshot. Compare the TSC ticks.");
	puts("Cycles of a poll() with an fexit program, beyond those with an empty one:\n");
	puts("| snapshot | median | least | TSC ticks, median |\n| --- | --- | --- | --- |");

	empty = measure(counter, probes->progs.deep_empty);
	medians[1] = print_row(counter, empty, "1 record", probes->progs.deep_1);
	print_row(counter, empty, "4 records", probes->progs.deep_4);
	medians[7] = print_row(counter, empty, "7 records", probes->progs.deep_7);
	medians[8] = print_row(counter, empty, "8 records", probes->progs.deep_8);
	print_row(counter, empty, "16 records", probes->progs.deep_16);
	medians[32] = print_row(counter, empty, "32 records", probes->progs.deep_32);
	if (!probes->bss->size)
		errx(1, "the snapshots were empty. Is another program using the LBR?");

	if (patched) {
		print_row(counter, empty, "early, 32 records", probes->progs.early_32);
		probes->bss->decline = 1;
		print_row(counter, empty, "early, not read", probes->progs.early_32);
	}

	/* A hypervisor may give its guest fewer records than the lines assume. */
	if (patched && lbr_has_xsaves() && nr_records(probes->bss->size) == MAX_RECORDS)
		print_crossing(medians);

	close(counter);
	probes__destroy(probes);
}
