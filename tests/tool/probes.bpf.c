// SPDX-License-Identifier: GPL-2.0
/*
 * These programs stand for other people's. Two are there for the tool to meet while it traces,
 * one takes plain snapshots, and the others use the C half of the bpftrace library.
 */
#include <linux/bpf.h>

#include "bpftrace/lbr/lbr.bpf.c"

char LICENSE[] SEC("license") = "GPL";

int pid;
__u64 nr, from[MAX_STEPS + 1], to[MAX_STEPS + 1], cycles, mispredicted;
__u64 function;
char path[LBR_PATH_SIZE], symbol[LBR_SYMBOL_SIZE];
volatile int rounds = 40, turns;

SEC("fexit/do_prlimit")
int busy_neighbour(void *ctx __attribute__((unused)))
{
	for (int i = 0; i < 64 && i < rounds; i++)
		turns++;
	return 0;
}

SEC("raw_tp")
int on_demand(void *ctx __attribute__((unused)))
{
	for (int i = 0; i < 3 && i < rounds; i++)
		turns++;
	return turns & 1; /* debuginfo.sh looks for this, the last line of on_demand. */
}

SEC("fexit/do_prlimit")
int plain(void *ctx __attribute__((unused)))
{
	static struct lbr_record records[MAX_STEPS];

	if (bpf_get_current_pid_tgid() >> 32 == (__u64)pid)
		nr = bpf_get_branch_snapshot(records, sizeof(records), 0) / sizeof(*records);
	return 0;
}

SEC("fentry/bpf_get_numa_node_id")
int intruder(void *ctx __attribute__((unused)))
{
	__lbr_capture();
	turns++;
	return 0;
}

SEC("fexit/do_prlimit")
int with_predicate(void *ctx __attribute__((unused)))
{
	if (bpf_get_current_pid_tgid() >> 32 != (__u64)pid)
		return 0;

	nr = __lbr_capture();
	bpf_get_numa_node_id();

	cycles = __lbr_cycles(0);
	for (int i = 0; i <= MAX_STEPS; i++) {
		from[i] = __lbr_from(i);
		to[i] = __lbr_to(i);
		mispredicted |= __lbr_mispredicted(i);
	}

	__lbr_symbol(__lbr_from(0), symbol);
	__lbr_path(function, path);
	return 0;
}
