#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# This script runs in the guest, and tests --marked with the bpftrace that Debian serves.
. "$(dirname "$0")/lib.sh"
calls=$(command -v lbr-calls)

example() {
	lbrsnap trace do_prlimit --marked -- \
		bpftrace /repo/tools/bpf/lbrsnap/bpftrace/marked.bt -c "$calls limit-order 9" | tee out
	[ "$(grep -c '^do_prlimit returned -22 (EINVAL) in lbr-calls' out)" = 9 ]
	grep '^Attaching 1 probe' out
	grep -F "from $(line_of kernel/sys.c do_prlimit 'rlim_cur > new_rlim->rlim_max')" out
	lacks '^lbrsnap ' out
}
check "the example for an older bpftrace prints paths in place of its marks" example

# marks_right_call PROBE PREDICATE WANTED OPTION...
# The marked call lies between two others, so a path from either side has another argument or result.
marks_right_call() {
	symbols_only --marked --args -n 1 "${@:4}" -- bpftrace -q -c "$calls limit-order 1 limit-resource 1 limit-files 1" \
		-e "$1 /pid == cpid && $2/ { printf(\"lbrsnap %s %d %llu\\n\", probe, tid, nsecs); }" | tee out
	[ "$(grep -c ' in lbr-calls ' out)" = 1 ]
	grep -E "$3" out
}
check "a mark at fexit gets its own call" marks_right_call fexit:do_prlimit 'args.resource > 15' 'resource=[1-9][0-9]+,' do_prlimit
check "a mark at a kprobe gets its own call" marks_right_call kprobe:do_prlimit 'arg1 > 15' 'resource=[1-9][0-9]+,' do_prlimit --entry
check "a mark at a kretprobe gets its own call" marks_right_call kretprobe:do_prlimit '(int32)retval == -1' EPERM do_prlimit
check "a mark at a tracepoint gets its own call" \
	marks_right_call tracepoint:syscalls:sys_exit_prlimit64 'args.ret == -1' EPERM syscalls:sys_exit_prlimit64

check "a mark of something else is explained" gives 0 'marks kprobe:do_prlimit, which is not traced' \
	symbols_only do_prlimit --marked -- echo lbrsnap kprobe:do_prlimit 1 1
check "a mark without its call gets no path" gives 0 'no path for the call of do_prlimit in thread 1' \
	symbols_only do_prlimit --marked -- echo lbrsnap kretprobe:do_prlimit 1 1
check "no kernel warning" quiet_kernel
bpftrace --version | sed 's/^/    /'
