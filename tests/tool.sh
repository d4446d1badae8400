#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: lbrsnap as a user runs it. tool.sh CPU
. "$(dirname "$0")/check.sh"
cd /tmp || exit

if [ "$1" = none ]; then
	check "tool names the missing LBR" gives 125 'cannot arm the LBR' lbrsnap trace do_prlimit -- true
	exit
elif [ "$1" = v1 ]; then
	check "tool says that there are no snapshots" gives 125 'takes no snapshots on this CPU' \
		lbrsnap trace do_prlimit -- true
	exit
fi

too_many_files=(prlimit --nofile=2000000000 true)

# Three times, as an interrupt may push out the branches of one.
trace_failure() {
	lbrsnap trace do_prlimit -- sh -c "for i in 1 2 3; do ${too_many_files[*]}; done" >out ||
		[ $? = 1 ]
}

shows_path() {
	trace_failure
	cat out
	grep -q '^do_prlimit returned -1 (EPERM) in prlimit (pid [0-9]*)$' out
	# The newest branch shown is the function's own return, or its thunk's.
	grep -B1 -E "^  $own more records went to" out |
		grep -qE ' (do_prlimit|srso_.*safe_ret)\+0x[0-9a-f]+ +-> bpf_trampoline'
}
# Older kernels inline less of the way to the program.
declare -A own_records=([7.3]=6 [6.12]=9 [5.10]=8)
own=${own_records[$BASE]}
[ "$1" != zen4 ] || own='[0-9]+'
check "tool shows the path to a failure" shows_path
[ "$1" = skl ] || exit 0

hides_no_real_record() {
	sysctl kernel.bpf_branch_snapshot_early=1
	trace_failure
	sysctl kernel.bpf_branch_snapshot_early=0
	grep -qE '^  32  do_prlimit\+0x[0-9a-f]+ +-> bpf_trampoline' out
	! grep 'more records went' out
}
check "tool gains from the sysctl, and trims nothing then" hides_no_real_record

only_the_command() {
	(while :; do "${too_many_files[@]}" 2>/dev/null || :; done) &
	lbrsnap trace do_prlimit -- sh -c 'sleep 1; env true' >out
	kill $!
	grep -q ' in env ' out
	! grep ' in prlimit ' out
}
check "tool follows descendants and no other process" only_the_command

escapes_names() {
	cp /bin/true $'./a\e[2J\nb'
	lbrsnap trace do_prlimit -- $'./a\e[2J\nb' >out
	grep -qF 'in a\x1b[2J\x0ab (pid' out
}
check "tool escapes a process name" escapes_names

in_module() {
	insmod /build/selftests/bpf_testmod.ko
	gives 0 ' bpf_testmod_loop_test\+0x[0-9a-f]+ \[bpf_testmod\]' \
		lbrsnap trace bpf_testmod_loop_test -- sh -c 'for i in 1 2; do head -c 99 /sys/kernel/bpf_testmod; done; :'
	rmmod bpf_testmod
}
if kernel_has DEBUG_INFO_BTF_MODULES; then
	check "tool traces a function in a module" in_module
else
	check "tool refuses what would recurse" gives 125 'would crash' lbrsnap trace __rcu_read_lock -- true
	check "tool traces a helper that it calls" gives 0 'interrupted another' \
		lbrsnap trace bpf_get_current_pid_tgid -- lbrsnap trace do_prlimit -- true
	bpftool=/build/selftests/bpftool/bpftool
	check "bpftool lists the helper, and no reserved number" \
		test "$($bpftool feature probe | grep -o 'bpf_get_branch_snapshot\|bpf_reserved' | sort -u)" = \
		bpf_get_branch_snapshot
fi

stops_cleanly() {
	lbrsnap trace do_prlimit -- sh -c 'touch started; exec sleep 600' >out &
	until [ -e started ]; do kill -0 $!; sleep 0.2; done
	kill $!
	wait $! || [ $? = 143 ]
	grep -q '^do_prlimit returned' out
	for _ in {1..50}; do
		[ "$(bpftool link)" ] || return 0
		sleep 0.2
	done
	return 1
}
check "tool flushes and detaches on SIGTERM" stops_cleanly

check "tool passes the status on" gives 7 'did not call ksys_sync' lbrsnap trace ksys_sync -- sh -c 'exit 7'
check "tool takes any letter case" gives 0 '^do_prlimit returned 0' lbrsnap TRACE Do_Prlimit -- true
check "tool refuses an unknown function" gives 125 "no function 'no\\\\x1bsuch'" lbrsnap trace $'no\esuch' -- true
check "tool reports a missing command" gives 127 "cannot run 'nothing'" lbrsnap trace do_prlimit -- nothing
check "tool wants --" gives 125 "expected -- before 'true'" lbrsnap trace do_prlimit true
check "tool wants root" gives 125 'Run as root' \
	setpriv --reuid 1000 --inh-caps -all lbrsnap trace do_prlimit -- true
check "tool has help" gives 0 '^Usage: lbrsnap trace' lbrsnap --help
