#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: guest.sh CPU KERNEL [full | SELFTESTS_DIR]
. "$(dirname "$0")/check.sh"
# shellcheck source=../harness/base/7.3.sh
. "/repo/harness/base/$BASE.sh"

cpu=$1 kernel=$2 has_lbr=yes
[[ $cpu != none && $cpu != v1 ]] || has_lbr=''
selftests_dir=/build/selftests only_selftests='' bench_options=(--cost-only)
case ${3:-} in
/*) selftests_dir=$3 only_selftests=yes ;;
full) [ "$cpu" != skl ] || bench_options=() ;;
esac
cd "$selftests_dir" || exit

# Prints "NAME OK|FAIL|SKIP" for each subtest, and for each test that has none.
selftests() {
	/repo/harness/test_progs.sh -v "$@" 2>&1 | tee -a /tmp/selftests.log |
		sed -nE 's/^#[0-9/]+ +([^ ]+):(OK|FAIL|SKIP).*/\1 \2/p' |
		awk '{ split($1, name, "/") } name[2] || !(name[1] in seen); { seen[name[1]] }'
}

# expected NAME: the result that is right on this CPU and kernel, if only one is
expected() {
	if [ -z "$has_lbr" ]; then
		[[ $1 = *_unarmed || $1 = *_no_hw || $1 = *_number ]] && echo OK || echo SKIP
	elif [ "$kernel" = stock ]; then
		awk -v name="$1" -v cpu="$cpu" '!/^#/ && NF && name ~ "^" $1 && (NF == 2 || $3 ~ cpu) {
			if ($2 != "-") print $2; exit }' /repo/tests/on-stock
	else
		echo OK
	fi
}

excuse() {
	awk -F '\t+' -v name="$1" -v here="$cpu|$kernel|$BASE" '!/^#/ && name ~ $1 "$" && $2 ~ here {
		print $3 }' /repo/tests/may-skip
}

# try_selftest TRIES NAME: for mainline's tests, which judge by a single snapshot or sample
try_selftest() {
	local result
	for _ in $(seq "$1"); do
		result=$(selftests -t "$2")
		[[ $result = *FAIL* ]] || break
	done
	echo "$result"
}

# It samples CPU 0 before it moves there, and an idle CPU has no user branches.
run_perf_branches() (
	taskset -pc 0 $BASHPID >/dev/null
	try_selftest 5 perf_branches
)

# Mainline's test takes one snapshot, which a timer interrupt can spoil. It counts
# lockdep's branches as waste. It fails on the return thunks of zen4, and on the
# longer way to a program in 6.12, unless it stops early.
run_mainline_test() {
	local early=/proc/sys/kernel/bpf_branch_snapshot_early
	[[ $kernel != patched || ($cpu != zen4 && $FEXIT_WASTE -lt 9) ]] || echo 1 >$early
	try_selftest 3 get_branch_snapshot
	[ ! -e $early ] || echo 0 >$early
}

has_mainline_test() { [[ $kernel != debug && $cpu != v1 && $HAS_MAINLINE_HELPER ]]; }

# Mainline's tests take v1, which lists an LBR, to have a usable one.
{
	selftests -t branch_snapshot_
	[ "$cpu" = v1 ] || run_perf_branches
	! has_mainline_test || run_mainline_test
} >/tmp/results

while read -r name result; do
	want=$(expected "$name")
	if [ "$result" = "$want" ]; then
		echo "ok $name$([ "$want" = OK ] || echo " gives $want, as it must here")"
	elif [[ $result = SKIP && $(excuse "$name") ]]; then
		echo "skip $name: $(excuse "$name")"
	elif [ "$want" ]; then
		echo "not ok $name gives $result, not $want"
		grep -B40 -F " $name:" /tmp/selftests.log | grep -v :PASS: | sed 's/^/    /'
	fi
done </tmp/results

# So that a test that vanishes, or a crash of test_progs, does not pass.
# shellcheck disable=SC2013 # words are wanted
all_tests_ran() {
	for source in /base/patched/tools/testing/selftests/bpf/prog_tests/branch_snapshot_*.c; do
		for name in $(sed -n 's/^void serial_test_\(.*\)(void)$/\1/p' "$source"); do
			grep -q "^${name}[ /]" /tmp/results
		done
	done
	[ "$cpu" = v1 ] || grep -q '^perf_branches/' /tmp/results
	! has_mainline_test || grep -q '^get_branch_snapshot ' /tmp/results
	! grep -E 'Caught signal' /tmp/selftests.log
}
check "every selftest ran" all_tests_ran

[ "$has_lbr" ] || check "selftests give the reason for skipping" \
	grep -q 'SKIP:needs an LBR' /tmp/selftests.log

if [ "$has_lbr" ] && [ "$kernel" != debug ] && [ -z "$only_selftests" ]; then
	lbr-bench "${bench_options[@]}" >/tmp/counts || echo "not ok lbr-bench runs"
	sed "s/^/$cpu\t$kernel\t/" /tmp/counts |
		awk -v fexit_waste="$FEXIT_WASTE" -v stock_fexit_waste="$STOCK_FEXIT_WASTE" \
			-f /repo/bench/limits.awk -f /repo/tests/counts.awk
fi

lists_helper() {
	[ "$(/build/selftests/bpftool/bpftool feature probe | grep -o 'bpf_get_branch_snapshot\|bpf_reserved' |
		sort -u)" = bpf_get_branch_snapshot ]
}
[[ $HAS_MAINLINE_HELPER || $cpu$kernel != sklpatched ]] ||
	check "bpftool lists the helper, and no reserved number" lists_helper

# Or an fentry program there could hit kprobes for ever.
kprobe_lookup_is_notrace() {
	! grep -xE 'kprobe_ftrace_handler|get_kprobe|kprobes_inc_nmissed_count' \
		/sys/kernel/tracing/available_filter_functions
}
[[ $FTRACE_GUARDS_KPROBES || $cpu$kernel != sklpatched ]] ||
	check "kprobes cannot recurse through fentry" kprobe_lookup_is_notrace

[ "$only_selftests" ] || /repo/tests/tool/cpu.sh "$cpu" "$kernel"
if [ "$kernel" = patched ] && [ -z "$only_selftests" ]; then
	/repo/tests/perf.sh "$cpu"
	[ "$cpu" != spr ] || /repo/tests/hwtest.sh
fi
[ "$cpu$kernel" != sklstock ] || /repo/tests/hwtest.sh refused

check "no kernel warning" quiet_kernel
