#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Twelve counters are multiplexed and the CPUs idle between calls. Every call has its branches.
cd "$(mktemp -d)" || exit
fail() { echo "busy-counters fail: $*"; exit; }
cat >count.c <<'C'
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS };
	for (int i = 0; i < 24; i++)
		if (syscall(SYS_perf_event_open, &attr, -1, i % 2, -1, 0) < 0)
			return 1;
	return pause();
}
C
gcc -o count count.c || fail "(script) no compiler"
./count & counters=$!
trap 'kill $counters' EXIT
sleep 1; kill -0 $counters || fail "(script) no counters"
timeout 60 lbrsnap trace do_prlimit -e EINVAL --no-lines -n 1 -- perl -e 'for (1..20) { select undef, undef, undef, 0.1; syscall 302, 0, 99, 0, 0 }' >out 2>err
cat err
[ "$(grep -c -e ' -> ' out)" = 20 ] || fail "$(grep -c -e ' -> ' out) of 20 calls have branches"
echo "busy-counters pass"
