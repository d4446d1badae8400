#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: run test_progs, and judge its results as they come, so that a later crash leaves them.
# selftests.sh CPU KERNEL selftests | pebs-selftest | whole-test-progs | mainline
. "$(dirname "$0")/check.sh"
. "$(dirname "$0")/../harness/facts.sh"

cpu=$1 kernel=$2 has_lbr=yes
[[ $cpu != none && $cpu != v1 ]] || has_lbr=''
cd /build/selftests || exit
: >/tmp/judged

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

# judge NAME RESULT LOG
judge() {
	local want=OK
	[[ $has_lbr && $kernel != stock ]] || want=$(expected "$1")
	echo "$1" >>/tmp/judged

	if [ "$2" = "$want" ]; then
		[ "$want" = OK ] && echo "ok $1" || echo "ok $1 gives $want, as it must here"
	elif [[ $want && $2 = SKIP && $HOOKLESS_SUBTESTS && $1 =~ $HOOKLESS_SUBTESTS ]]; then
		echo "skip $1: this base has no such hook"
	elif [[ $want && $2 = SKIP ]]; then
		echo "skip $1: $(sed -n 's/.*:SKIP://p' <<<"$3" | tail -n 1)"
	elif [ "$want" ]; then
		echo "not ok $1 gives $2, not $want"
		tail -n 40 <<<"$3" | sed 's/^/    /'
	fi
}

# A test with subtests is judged by them, unless it has failed outside all of them.
judge_results() {
	local line name result log='' test_with_subtests='' failed_test=''
	while read -r line; do
		if ! [[ $line =~ ^#[0-9/]+\ +([^ ]+):(OK|FAIL|SKIP) ]]; then
			[[ $line != *'disturbed and repeated' ]] || echo "    $line"
			[[ $line != *'Caught signal'* ]] || echo "not ok test_progs: $line"
			log+=$line$'\n'
			continue
		fi

		name=${BASH_REMATCH[1]} result=${BASH_REMATCH[2]}
		if [[ $name = */* ]]; then
			test_with_subtests=${name%/*}
			[ "$result" != FAIL ] || failed_test=${name%/*}
		fi
		[[ $name = "$test_with_subtests" && ($result != FAIL || $name = "$failed_test") ]] ||
			judge "$name" "$result" "$log"
		log=''
	done
}

# run PATTERN
run() {
	/repo/harness/test_progs.sh -v -t "$1" 2>&1 |
		grep --line-buffered -vE ':PASS:|^(actual|expected):$|^\s*([0-9a-f]{2}\s*)*$' |
		tee /tmp/selftests.log | judge_results
}

# Where a test stops before its subtests, only the tests can be compared.
ran_those_listed() {
	local depth=1-
	[[ $has_lbr && $kernel != stock ]] || depth=1
	# shellcheck disable=SC2086 # words are wanted
	diff <({ grep '^[^#]' /repo/tests/subtests; printf '%s\n' $OWN_SUBTESTS; } | grep . | cut -d/ -f$depth | sort -u) \
		<(cut -d/ -f$depth /tmp/judged | sort -u)
}

our_tests() {
	run branch_snapshot_
	check "the selftests are those in tests/subtests" ran_those_listed
	[ "$has_lbr" ] || check "selftests give the reason for skipping" \
		grep -q 'SKIP:needs an LBR' /tmp/selftests.log
}

# Each judges by one snapshot or sample, which an interrupt would spoil. So they run once, in a
# guest whose ticks are as rare as on hardware.
mainline_tests() {
	run perf_branches
	check "perf_branches ran" grep -q '^perf_branches/perf_branches_hw' /tmp/judged
	[ "$HAS_MAINLINE_HELPER" ] || return 0

	# On the debug kernel, lockdep's branches fill the LBR before a plain program runs.
	if [[ $kernel = debug || ($kernel = patched && $MAINLINE_TEST_NEEDS_EARLY = *$cpu*) ]]; then
		echo 1 >/proc/sys/kernel/bpf_branch_snapshot_early
	fi
	run get_branch_snapshot
	check "get_branch_snapshot ran" grep -qx get_branch_snapshot /tmp/judged
}

case $3 in
selftests) our_tests ;;
pebs-selftest) run branch_snapshot_pmi/beside_pebs ;;
whole-test-progs) cd ../selftests-all && our_tests ;;
mainline) mainline_tests ;;
esac
