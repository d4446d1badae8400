// SPDX-License-Identifier: GPL-2.0
/*
 * Print how many more instructions a system call takes if its function exists only to return
 * ENOSYS, than if its number is out of range. The two differ by the call of that one function,
 * so a probe on every function adds the cost of one hit.
 */
#include <cpuid.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../model/queries.h"

#define OUT_OF_RANGE	9999
#define NR_TRIES	100

static __u32 instructions(void)
{
	__u32 count, unused;

	__cpuid_count(QUERY_STATS, 0, count, unused, unused, unused);
	return count;
}

/* An interrupt can only add to a count, so the least is the true one. */
static int count(long number)
{
	__u32 least = -1;

	for (int i = 0; i < NR_TRIES; i++) {
		__u32 start = instructions(), taken;

		syscall(number);
		taken = instructions() - start;
		least = taken < least ? taken : least;
	}

	return least;
}

int main(void)
{
	return printf("%d\n", count(SYS_tuxcall) - count(OUT_OF_RANGE)) < 0;
}
