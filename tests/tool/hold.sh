#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# This script runs in the guest. It tests lbrsnap doctor, lbrsnap hold, and other people's programs
# that rely on lbrsnap hold or on the installed headers to arm the LBR.
. "$(dirname "$0")/lib.sh"

prlimit=$(awk '$3 == "do_prlimit" { print $1 }' /proc/kallsyms)

# The expected counts come from the benchmark. That finds the wasted records by another method, from
# the model's log, so it is an independent check of doctor.
measures_waste() {
	local fexit="$TOOL_FEXIT_WASTE +0"
	stops_early || fexit=${STOCK_FEXIT_WASTE:-[0-9]+}
	lbrsnap doctor | tee out
	grep -q '^Snapshots work on Linux' out
	grep -q '^Of 32 records' out
	grep -qE "^  fexit +$fexit$" out
	! stops_early || grep -qE '^  fentry +[0-9]+ +1$' out
	[ "$(grep -cE '^  [a-z_:.*]+ +[0-9]+' out)" = "$([ "$HAS_KPROBE_MULTI" ] && echo 9 || echo 7)" ]
}
check "doctor measures the waste of each attach type" measures_waste

as_user() { setpriv --reuid 1000 --inh-caps -all "$@"; }
check "doctor wants root" gives 1 'No snapshots. privileges: .*Run as root' as_user lbrsnap doctor
check "trace wants root" gives 125 'privileges: .*Run as root' as_user lbrsnap trace do_prlimit -- true
check "doctor names a root without capabilities" gives 1 'privileges: .*CAP_PERFMON' \
	setpriv --bounding-set -all lbrsnap doctor

# pretending KIND COMMAND...
pretending() { LD_PRELOAD=$(dirname "$(command -v lbr-calls)")/pretend.so PRETEND=$1 "${@:2}"; }
check "doctor names a kernel without bpf()" gives 1 'config: .*CONFIG_BPF_SYSCALL' \
	pretending no-bpf lbrsnap doctor
check "doctor names lockdown" gives 1 'privileges: .*lockdown=confidentiality' \
	pretending lockdown lbrsnap doctor
check "doctor sees that the LBR does not record" gives 1 '^No snapshots' pretending unarmed lbrsnap doctor
for kind in 6.8 mediated; do
	check "trace arms the LBR on a kernel like $kind" gives 0 'do_prlimit\+0x.* -> ' \
		pretending $kind symbols_only -x do_prlimit -- lbr-calls limit-files 9
done

paranoid() {
	sysctl kernel.perf_event_paranoid=3
	trap 'sysctl kernel.perf_event_paranoid=2' EXIT
	gives 1 'paranoid=3, perf needs CAP_SYS_ADMIN' \
		pretending paranoid setpriv --bounding-set -sys_admin lbrsnap doctor
}
check "doctor names perf_event_paranoid 3" paranoid

without_sysctl() {
	unshare --mount sh -c 'mount -t tmpfs none /proc/sys/kernel && lbrsnap doctor' | grep 'plain  early'
}
! stops_early || check "the early stop is found without its sysctl" without_sysctl

check "doctor names another user of the LBR" gives 1 'another LBR user: .*same --filter' \
	lbrsnap hold --filter any_ret -- lbrsnap doctor
check "two users can share a filter" gives 0 'do_prlimit returned -1' \
	lbrsnap hold -- lbrsnap trace --no-lines -x do_prlimit -- lbr-calls limit-files 3

check "hold passes the status on" gives 7 '^ran$' lbrsnap hold -- sh -c 'echo ran; exit 7'
check "hold reports a missing command" gives 127 "cannot run 'nothing'" lbrsnap hold -- nothing

# usual_on CPU MODE...
# Run lbr-probes on CPU, and print its most common result. It does not arm the LBR itself.
usual_on() { taskset -c "$1" lbr-probes "${@:2}" | sort | uniq -c | sort -rn | head -n 1; }
has_records() { usual_on "$1" count | grep ' 32 records'; }
export -f usual_on has_records until_true

check "hold gives other programs every record" lbrsnap hold -- bash -c 'has_records 0'
! stops_early || check "without hold they get none" gives 0 ' 0 records' usual_on 0 count

# The newest record must be the function's return, although the program tests a predicate first.
# Another program uses the library too, in the middle of the first.
uses_library() {
	lbrsnap hold -- bash -c "usual_on 0 library $prlimit" | tee out
	grep -qE ' ([0-9]+) records, \1 filled, 0 of the tracer, .* cycles 1,' out
	grep -qE 'at \+(0x[0-9a-f]+), .* symbol do_prlimit\+\1/0x[0-9a-f]+, path do_prlimit( \+0x[0-9a-f]+)+ \+\1$' out
	! stops_early || grep -q ' 29 records' out
}
[ -z "$RUNS_BPFTRACE" ] ||
	check "the bpftrace library's C half keeps the kernel's records, and only those" uses_library

online=/sys/devices/system/cpu/cpu1/online
arms_new_cpus() {
	echo 0 >$online
	lbrsnap hold -- bash -c "echo 1 >$online && until_true has_records 1 &&
		echo 0 >$online && echo 1 >$online && until_true has_records 1"
}
check "hold arms a CPU each time it comes online" arms_new_cpus

runs_example() {
	[ "$(cat /repo/tools/bpf/lbrsnap/example/*.c | wc -l)" -lt 70 ]
	[ "$("${UNPREEMPTED[@]}" lbr-snapshot | grep -cE '^[0-9a-f]+ -> ffff[0-9a-f]{12}$')" = 32 ]
}
check "the libbpf example is short, and gets every record" runs_example

# Without the series, the LBR still has the records of the tests above.
! stops_early || check "the example says why a snapshot is empty" \
	gives 1 'no records: the LBR was not armed' pretending unarmed lbr-snapshot
check "the example arms the LBR on a kernel like 6.8" gives 0 ' -> ' pretending 6.8 lbr-snapshot

# headers STEP...
# Take the steps that headers.c describes. The BPF object is the same for every kernel.
object=$(command -v lbr-headers).bpf.o
headers() { lbr-headers "$object" "$@"; }

fits_the_kernel() {
	"${UNPREEMPTED[@]}" lbr-headers "$object" arm on=0 disarm off=0 arm-calls on=1 | tee out
	if stops_early; then
		sed -n 1p out | grep -x 'has 111, reason 0, depth 32, filter 0xa, flags 2, 32 records'
		sed -n 2p out | grep -x 'has 111, reason 2, depth 32, filter 0, flags 0, 0 records'
		sed -n 3p out | grep 'reason 0, depth 32, filter 0x12,'
	else
		[ "$(grep -c '^has 100, reason -1, depth 0, filter 0, flags 0,' out)" = 3 ]
		sed -n 1p out | grep ' 32 records'
	fi
}
check "snapshot.h picks the flag, and gives the status that the kernel has" fits_the_kernel

follows_hotplug() {
	echo 0 >$online
	trap 'echo 1 >$online' EXIT
	headers arm on=0 fork on=0 "echo 1 >$online" on=1 signal "echo 0 >$online" "echo 1 >$online" \
		on=1 disarm off=0 off=1
}
check "lbrsnap_arm() arms a CPU each time it comes online, also after a fork" follows_hotplug

# The program has given up root by the time it writes, so it gets the file already open.
reports_late_failure() {
	echo 0 >$online
	trap 'echo 1 >$online' EXIT
	gives 0 'lbrsnap_arm_error: Permission denied' headers arm unprivileged 'echo 1 >&7' error 7>$online
}
check "lbrsnap_arm_error() reports a CPU that could not be armed" reports_late_failure

check "lbrsnap_arm() reports another user of the LBR" gives 1 'lbrsnap_arm: Address already in use' \
	lbrsnap hold --filter any_ret -- lbr-headers "$(command -v lbr-headers).bpf.o" arm
check "lbrsnap_arm() refuses to arm twice" gives 1 'lbrsnap_arm: Operation already' headers arm arm

check "no kernel warning" quiet_kernel
