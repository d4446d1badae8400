#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# This script runs in the guest. It tests which calls lbrsnap trace reports, and how it starts and
# ends.
. "$(dirname "$0")/lib.sh"

total() { awk '/^[0-9]+ times?: / { sum += $1 } END { print sum + 0 }' "$@"; }

three_ways() {
	symbols_only do_prlimit --errors --summary -- \
		lbr-calls limit-order 200 limit-fine 50 limit-resource 300 limit-files 100 >out
	grep times out
	[ "$(total out)" = 600 ]
	grep -v 'came in between' out | awk 'BEGIN { RS = "" } NR <= 3 { printf "%.1f %s ", $1 / 1000, $6 }' |
		grep -x '0.3 (EINVAL) 0.2 (EINVAL) 0.1 (EPERM) '
}
check "a summary has the three ways in which 600 calls failed" three_ways

one_error() {
	lbrsnap TRACE --no-lines Do_Prlimit -e $'eperm,-2\r' -- lbr-calls limit-order 3 limit-files 2 >out
	[ "$(grep -c '^do_prlimit returned -1 (EPERM) in lbr-calls (pid [0-9]*)$' out)" = 2 ]
	[ "$(grep -c returned out)" = 2 ]
}
check "--error keeps the errors named, however they are typed" one_error

names() {
	symbols_only 'do_prl*t' 'Readlink(2)' sys_mount -xn 1 -- \
		lbr-calls limit-files 1 readlink 1 mount-type 1 >out
	[ "$(awk '/returned/ { print $1 }' out | xargs)" = 'do_prlimit __x64_sys_readlink __x64_sys_mount' ]
	[ "$(sources out | wc -l)" = 3 ]
}
check "targets can be globs and system calls" names

only_the_command() {
	lbr-calls limit-files 100000000 &
	symbols_only do_prlimit -- sh -c 'sleep 0.1; env true; exit 7' >out 2>&1 || echo "status $?" >>out
	kill $!
	grep -q '^do_prlimit returned 0 in env ' out
	grep -q '^status 7$' out
	lacks ' in lbr-calls ' out
}
check "it follows descendants and no other process, and passes the status on" only_the_command

check "it follows the command in a PID namespace" gives 0 'EPERM. in lbr-calls \(pid 2\)' \
	unshare --pid --fork --mount-proc lbrsnap trace --no-lines -x do_prlimit -- lbr-calls limit-files 1

by_pid() {
	mkfifo go
	(read -r <go || :; exec lbr-calls limit-order 50) &
	local wanted=$!
	trace_in_background --no-lines do_prlimit -x --pid $wanted --count 5
	lbr-calls limit-files 3
	echo >go
	wait "$tracer"
	[ "$(grep -c "^do_prlimit returned -22 .*(pid $wanted)$" out)" = 5 ]
	[ "$(grep -c returned out)" = 5 ]
}
check "--pid keeps one process, and --count ends the trace" by_pid

by_comm() {
	cp "$(command -v lbr-calls)" ./a-Name-that-is-too-long
	trace_in_background --no-lines do_prlimit -x --summary --comm a-name-that-is-too-long
	lbr-calls limit-files 3
	taskset 1 ./a-Name-that-is-too-long limit-order 20
	taskset 2 ./a-Name-that-is-too-long limit-order 20
	kill -INT "$tracer"
	wait "$tracer"
	[ "$(total out)" = 40 ]
	lacks 'EPERM|no branches' out
	until_true nothing_attached
}
check "--comm keeps one name on every CPU, and Ctrl-C flushes and detaches" by_comm

counts_losses() {
	trace_in_background --no-lines do_prlimit -e EPERM --summary
	kill -STOP "$tracer"
	lbr-calls limit-files 21000
	kill -CONT "$tracer"
	kill -INT "$tracer"
	wait "$tracer"
	cat said
	[ $(($(total out) + $(sed -n 's/^lbrsnap: lost \([0-9]*\) calls.*/\1/p' said))) = 21000 ]
}
check "every call is printed or counted as lost" counts_losses

stops_cleanly() {
	lbrsnap trace --no-lines do_prlimit -- sh -c 'touch started; exec sleep 600' >out &
	until_true test -e started
	kill $!
	wait $! || [ $? = 143 ]
	grep -q '^do_prlimit returned' out
	until_true nothing_attached
}
check "SIGTERM goes on to the command" stops_cleanly

check "a process name is escaped" gives 0 'in a"\\x5c\\x1b\[2J\\x0a\\xc3\\xa9\\xff \(pid' \
	symbols_only -x do_prlimit -- lbr-calls rename 1 limit-files 1
check "it says when nothing was called" gives 127 'did not call ksys_sync' symbols_only ksys_sync -- nothing
check "output that cannot be written is an error" gives 125 'No space left' \
	sh -c 'lbrsnap trace --no-lines do_prlimit -- true >/dev/full'

check "a misspelt name gets near ones" gives 125 "no function 'do_prlimt': misspelt, or.*names: do_prlimit" \
	lbrsnap trace do_prlimt -- true
check "a name is escaped" gives 125 "no function 'no\\\\x1bsuch'" symbols_only $'no\esuch' -- true
check "an inlined function gets its callers" gives 125 'Do_New_Mount is inlined.*caller: path_mount' \
	lbrsnap trace Do_New_Mount -- true
check "a notrace function is called that" gives 125 '__bpf_tramp_enter is notrace' \
	symbols_only __bpf_tramp_enter -- true
check "a misspelt tracepoint gets near ones" gives 125 'Near names: task:task_rename' \
	symbols_only task:task_renam -- true
check "a command wants -- before it" gives 125 "expected -- before 'true'" symbols_only do_prlimit true
check "--errors wants a function that has some" gives 125 'returns no error numbers' \
	symbols_only -x ksys_sync -- true
check "what would recurse is refused" gives 125 'would crash' symbols_only __rcu_read_lock -- true
check "a helper that the tool calls can be traced" gives 0 'interrupted another' \
	symbols_only bpf_get_current_pid_tgid -- lbrsnap trace --no-lines do_prlimit -- true

# The compiler gives some functions a suffix such as .isra.0. Which ones differs between kernels, so
# the test takes either of two.
renamed() {
	local name
	name=$(grep -m1 -E '^(finish_task_switch|link_path_walk)\.' /sys/kernel/tracing/available_filter_functions)
	gives 0 "^$name returned [^ ]+ or nothing in" symbols_only "${name%%.*}" --last 1 -- sleep 0.1
}
check "a function that the compiler renamed is traced" renamed

# Several static functions are named c_start. Reading these two files calls two of them.
namesakes() {
	symbols_only c_start --json -- cat /proc/cpuinfo /proc/consoles >out
	[ "$(grep -o '"from":{"address":"[^"]*","symbol":"c_start","offset":[0-9]*' out |
		awk -F '[":]+' '{ print $5, $NF }' | while read -r address offset; do
			echo $((address - offset))
		done | sort -u | wc -l)" = 2 ]
}
check "each function of one name is traced" namesakes

check "a daemon that the command leaves behind is mentioned" gives 0 'left 1 thread still running' \
	symbols_only ksys_sync -- sh -c 'sleep 9 >&- 2>&- &'

check "no kernel warning" quiet_kernel
