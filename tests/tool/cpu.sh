#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# cpu.sh CPU KERNEL
# This script runs in the guest, and has those tests of the tool whose outcome depends on the CPU or
# the kernel.
. "$(dirname "$0")/lib.sh"
cpu=$1 kernel=$2

# refuses CAUSE
# Each of the tool's commands must name CAUSE and fail without running the user's command. The
# message must be a single line.
refuses() {
	gives 1 "^No snapshots. $1" lbrsnap doctor
	gives 125 "^lbrsnap: $1" lbrsnap hold -- touch ran
	gives 125 "^lbrsnap: $1" lbrsnap trace do_prlimit -- touch ran
	[ "$(lbrsnap trace do_prlimit 2>&1 | wc -l)" = 1 ]
	[ ! -e ran ]
}

case $cpu in
none) cause='CPU: cannot arm the LBR, as it has no PMU' ;;
v1) cause='CPU: this kernel takes no snapshots on this CPU' ;;
vm) cause='hypervisor: cannot arm the LBR.*cannot pass it through' ;;
zen3) cause='CPU: cannot arm the LBR, as it lacks LbrExtV2' ;;
old) cause="kernel version: Linux $BASE.* has no bpf_get_branch_snapshot" ;;
*) cause='' ;;
esac
if [ "$cause" ]; then
	check "tool names the cause on $cpu" refuses "$cause"
	exit
fi

# shows_path OPTION...
# Trace a failing call. The newest branch that the tool shows must be the function's own return, or
# that of its return thunk.
shows_path() {
	usual_path limit-files --no-lines do_prlimit --errors "$@"
	grep -qE '^[0-9]+ times: do_prlimit returned -1 \(EPERM\)$' path
	grep -e ' -> ' path | tail -n 1 |
		grep -qE ' (do_prlimit|srso_.*safe_ret|call_depth_return_thunk)\+0x[0-9a-f]+ +-> bpf_trampoline'
}

wastes_nothing() {
	shows_path
	lacks 'more records went' path
}

counts_its_own() {
	shows_path --no-early
	[[ $cpu = zen4 || $kernel != patched ]] ||
		grep -q "^  $TOOL_FEXIT_WASTE more records went to reaching the tracer$" path
	grep -q 'more records went' path
}

! stops_early || check "tool wastes no record on the way to a failure" wastes_nothing
if [[ $kernel = patched || ($kernel = stock && $cpu != zen4) ]]; then
	check "tool counts its own records without the early stop" counts_its_own
fi

# The second CPU is the only small core.
without_small_core() {
	taskset -c 1 lbr-snapshot | grep -q -e ' -> '
	echo 0 >/sys/devices/system/cpu/cpu1/online
	trap 'echo 1 >/sys/devices/system/cpu/cpu1/online' EXIT
	lbrsnap hold -- true
	shows_path
}
[ "$cpu" != adl ] || check "tool and example work on each kind of core, also with one offline" without_small_core

arms_late_small_core() {
	local online=/sys/devices/system/cpu/cpu1/online
	echo 0 >$online
	trap 'echo 1 >/sys/devices/system/cpu/cpu1/online' EXIT
	lbr-headers "$(command -v lbr-headers).bpf.o" arm on=0 "echo 1 >$online" on=1 disarm off=0 off=1
}
[ "$cpu" != adl ] || check "lbrsnap_arm() arms a kind of core that comes online later" arms_late_small_core
[[ $cpu = hsw && $kernel = patched ]] || exit 0

# shows_readlink FILTER PATTERN
# With any filter, the 16 records of this CPU must be enough to show where readlink failed.
shows_readlink() {
	usual_path readlink readlink --errors --filter "$1" --no-early
	grep -qE "$2" path
	[ "$1" = cond ] || grep -qE '^  [0-9]+ more records went' path
}
deciding="from $(line_of fs/stat.c do_readlinkat 'bufsiz <= 0')$"
check "tool shows a failing readlink, filter any" shows_readlink any "$deciding"
check "tool shows a failing readlink, filter cond" shows_readlink cond "$deciding"
check "tool shows a failing readlink, filter any_call" shows_readlink any_call '> do_readlinkat\+0x0'
check "tool shows a failing readlink, filter any_ret" shows_readlink any_ret ' do_readlinkat.* -> '

check "tool says when its own code has filled the LBR" gives 125 'the history is lost' \
	symbols_only do_prlimit --kprobe --no-early --error EPERM -- lbr-calls limit-files 1
check "tool names a filter that the CPU lacks" gives 125 'CPU: its LBR has no filter' \
	lbrsnap hold --filter stack,cond -- true
