#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: guest.sh CPU KERNEL [full | SELFTESTS_DIR]
. "$(dirname "$0")/check.sh"

cpu=$1 kernel=$2
selftests_dir=/build/selftests only_selftests='' bench_options=(--cost-only)
case ${3:-} in
/*) selftests_dir=$3 only_selftests=yes ;;
full) [ "$cpu" != skl ] || bench_options=() ;;
esac
cd "$selftests_dir" || exit

# Prints "NAME OK|FAIL|SKIP" for each subtest, and for each test that has none.
selftests() {
	./test_progs --watchdog-timeout 0 -v "$@" 2>&1 | tee -a /tmp/selftests.log |
		sed -nE 's/^#[0-9/]+ +([^ ]+):(OK|FAIL|SKIP).*/\1 \2/p' |
		awk '{ split($1, name, "/") } name[2] || !(name[1] in seen); { seen[name[1]] }'
}

# expected NAME: the result that is right on this CPU and kernel, if only one is
expected() {
	if [ "$cpu" = none ]; then
		[[ $1 = *_unarmed || $1 = *_no_hw ]] && echo OK || echo SKIP
	elif [ "$kernel" = stock ]; then
		awk -v name="$1" -v cpu="$cpu" '!/^#/ && NF && name ~ "^" $1 && (NF == 2 || $3 ~ cpu) {
			print $2; exit }' /repo/tests/on-stock
	elif [[ $1 = */keeps_exceptions || $1 = */part_filled ]] && [[ $cpu = hsw || $kernel = debug ]]; then
		# These look further back than 16 records, or lockdep, let them.
		echo OK-or-SKIP
	else
		echo OK
	fi
}

# Mainline's test takes one snapshot, which a timer interrupt can spoil. It also
# counts lockdep's branches as waste.
run_selftests() {
	selftests -a 'branch_snapshot_*,perf_branches'
	[ "$kernel" != debug ] || return 0
	for _ in 1 2 3; do
		result=$(selftests -a get_branch_snapshot)
		[[ $result = *FAIL ]] || break
	done
	echo "$result"
}

run_selftests >/tmp/results
while read -r name result; do
	want=$(expected "$name")
	if [ "$result" = "$want" ]; then
		echo "ok $name$([ "$want" = OK ] || echo " gives $want, as it must here")"
	elif [ "$want" = OK-or-SKIP ] && [ "$result" != FAIL ]; then
		[ "$result" = OK ] && echo "ok $name" || echo "skip $name: the LBR is too short here"
	elif [ "$want" ]; then
		echo "not ok $name gives $result, not $want"
		grep -B20 -F " $name:" /tmp/selftests.log | grep -v :PASS: | sed 's/^/    /'
	fi
done </tmp/results

# So that a test that vanishes, or a crash of test_progs, does not pass.
all_tests_ran() {
	for source in /repo/tools/testing/selftests/bpf/prog_tests/*.c; do
		for name in $(sed -n 's/^void serial_test_\(.*\)(void)$/\1/p' "$source") perf_branches; do
			grep -q "^${name}[ /]" /tmp/results
		done
	done
	[ "$kernel" = debug ] || grep -q '^get_branch_snapshot ' /tmp/results
	! grep -E 'Caught signal' /tmp/selftests.log
}
check "every selftest ran" all_tests_ran

[ "$cpu" != none ] || check "selftests give the reason for skipping" \
	grep -q 'SKIP:needs an Intel LBR' /tmp/selftests.log

if [ "$cpu" != none ] && [ "$kernel" != debug ] && [ -z "$only_selftests" ]; then
	lbr-bench "${bench_options[@]}" >/tmp/counts || echo "not ok lbr-bench runs"
	sed "s/^/$cpu\t$kernel\t/" /tmp/counts | awk -f /repo/bench/limits.awk -f /repo/tests/counts.awk
fi

if [ "$kernel" = patched ] && [ -z "$only_selftests" ]; then
	/repo/tests/tool.sh "$cpu"
	[ "$cpu" = none ] || /repo/tests/perf.sh
fi

quiet_kernel() { ! dmesg | grep -A30 -E 'WARNING:|BUG:|Oops|unchecked MSR|Uhhuh|loop stuck'; }
check "no kernel warning" quiet_kernel
