// SPDX-License-Identifier: GPL-2.0
/*
 * Find the wasted records in a snapshot. The workload also runs without a probe, and the model logs
 * its branches. A record that does not line up with that log is one of the tracer's. On a real
 * machine, a path from sampled.c takes the log's place.
 */
#include <cpuid.h>
#include <err.h>
#include <stdio.h>
#include <string.h>

#include "bench.h"

/*
 * When a tracepoint is on, the kernel also skips a few branches that it takes otherwise. So many
 * entries of the log may be missing between two records that match.
 */
#define MAX_LEFT_OUT	2

static struct branch unprobed[LOG_SIZE];
static bool is_own_return[LOG_SIZE];
static int nr_unprobed;

static bool in_function(__u64 address)
{
	return !strcmp(symbol_at(address).name, FUNCTION);
}

static bool in_return_thunk(__u64 address)
{
	const char *name = symbol_at(address).name;

	return strstr(name, "return_thunk") || strstr(name, "safe_ret");
}

/* On AMD, every return makes this same call on its way. It belongs to the return after it. */
static bool within_return_thunk(__u64 from, __u64 to)
{
	return in_return_thunk(from) && in_return_thunk(to);
}

static struct branch read_log(uint32_t position)
{
	uint32_t kind, a, b, c, d;

	__cpuid_count(QUERY_LOG_KIND, position, kind, b, c, d);
	__cpuid_count(QUERY_LOG_ADDRESSES, position, a, b, c, d);

	return (struct branch){
		.kind = kind, .from = (__u64)b << 32 | a, .to = (__u64)d << 32 | c,
	};
}

void remember_unprobed(workload_t *workload, const struct path *sampled, __u64 filter)
{
	struct run log = sampled ? (struct run){ .log_end = sampled->length } : run(workload);
	bool returning = false;

	nr_unprobed = 0;

	for (uint32_t i = log.log_start; i != log.log_end; i++) {
		struct branch branch = sampled ? sampled->branches[i] : read_log(i);

		if (branch.kind == BRANCH_REL_JMP && in_function(branch.from))
			returning = !in_function(branch.to);

		is_own_return[nr_unprobed] = branch.kind == BRANCH_RET &&
					     (in_function(branch.from) || returning);
		returning &= branch.kind != BRANCH_RET;

		if (is_kernel_address(branch.to) && !within_return_thunk(branch.from, branch.to) &&
		    (filter != KERNEL_RETURNS || branch.kind == BRANCH_RET))
			unprobed[nr_unprobed++] = branch;
	}
}

static bool equal(const struct perf_branch_entry *record, int index)
{
	return index >= 0 && record->from == unprobed[index].from &&
	       record->to == unprobed[index].to;
}

/*
 * An exit probe redirects the function's return to the tracer. The function would have returned
 * anyway, so that record is not wasted, whatever its target. Where all returns have one source, the
 * record before it tells which one it is.
 */
static bool same(const struct perf_branch_entry *record, const struct perf_branch_entry *end,
		 int index)
{
	const struct perf_branch_entry *older = record + 1;

	if (!is_own_return[index] || record->from != unprobed[index].from)
		return equal(record, index);

	while (older < end && within_return_thunk(older->from, older->to))
		older++;

	return !in_return_thunk(record->from) || (older < end && equal(older, index - 1));
}

/* Compare the records with the log, going back in time from the log's entry @next. */
static struct waste lay_over(const struct perf_branch_entry *records, unsigned int nr, int next)
{
	struct waste waste = {};
	unsigned int matches = 0;
	bool wasted = true;

	for (unsigned int i = 0; i < nr; i++) {
		if (!within_return_thunk(records[i].from, records[i].to)) {
			int match = next;

			while (match >= 0 && next - match <= MAX_LEFT_OUT &&
			       !same(&records[i], records + nr, match))
				match--;

			wasted = match < 0 || next - match > MAX_LEFT_OUT;
			if (!wasted) {
				next = match - 1;
				/* A jump to the return thunk is only half of a return. */
				matches += !in_return_thunk(records[i].to);
			}
		}

		if (wasted) {
			waste.newest += waste.anywhere == i;
			waste.anywhere++;
			waste.which |= 1ULL << i;
		}
	}

	/*
	 * A lone match among wasted records is chance: it comes from a function that both the
	 * tracer and the workload call.
	 */
	if (matches <= 1 && waste.newest != waste.anywhere)
		return (struct waste){ nr, nr, ~0ULL };

	return waste;
}

struct waste count_waste(const struct perf_branch_entry *records, unsigned int nr)
{
	struct waste best = { nr, nr, ~0ULL };

	for (int end = 0; end < nr_unprobed; end++) {
		struct waste waste = lay_over(records, nr, end);

		if (waste.anywhere < best.anywhere)
			best = waste;
	}

	return best;
}

void list_waste(const struct perf_branch_entry *records, unsigned int nr, struct waste waste)
{
	for (unsigned int i = 0; i < nr; i++) {
		struct symbol from = symbol_at(records[i].from), to = symbol_at(records[i].to);

		printf("  %s %s+%#llx -> %s+%#llx\n", waste.which >> i & 1 ? "tracer" : "kernel",
		       from.name, records[i].from - from.start, to.name, records[i].to - to.start);
	}
}
