#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# make test, and with "full", make test-full
. "$(dirname "$0")/../harness/build.sh"
. "$(dirname "$0")/../harness/boot.sh"
. "$(dirname "$0")/check.sh"

KERNEL=patched
export GUEST_TIMEOUT=3600

# suite NAME COMMAND...: a suite that stops early is a failure of its own
suite() {
	local name=$1 status
	shift
	wanted "$name" || return 0
	set +e
	(set -e; "$@") 2>&1 | sed -uE "s/^(ok|not ok|skip) /&$name: /"
	status=${PIPESTATUS[0]}
	set -e
	[ "$status" = 0 ] || echo "not ok $name: stopped with status $status"
}

wanted() { grep -qiE -- "$ONLY" <<<"$1"; }

# beside NAME COMMAND...: a suite, in the background once a core is free for it
beside() {
	while [ "$(jobs -rp | wc -l)" -ge "$(nproc)" ]; do wait -n; done
	{
		output=$(suite "$@")
		[ -z "$output" ] || flock "$SCRATCH" cat <<<"$output"
	} &
}

unit_tests() {
	in_root make -s -C /repo/model O=/base/bin /base/bin/model-test
	in_root /base/bin/model-test
}

lint() {
	rm -rf "$WORK/mbox"
	cp -R "$SCRATCH/series" "$WORK/mbox"
	in_root /repo/tests/lint.sh
}

guest() { in_guest "/repo/tests/guest.sh $CPU $KERNEL $*"; }
sweep() { FOR_SWEEP=yes in_guest "/repo/tests/proof.sh $CPU $KERNEL sweep $1"; }
soak() { in_guest "/repo/tests/proof.sh $CPU $KERNEL soak $1"; }

# on_cpus FUNCTION ARGUMENT CPU...
on_cpus() {
	local CPU
	for CPU in "${@:3}"; do
		beside "$1, $CPU, $KERNEL" "$1" "$2"
	done
}

perf_tests() {
	once perf "$(cat "$ROOT/.recipe")" "Building perf" in_root /repo/harness/perf.sh
	in_guest /repo/tests/perf-test.sh
}

all_selftests() {
	once selftests-all "$(kernel_key)" "Building all of test_progs" \
		in_root /repo/harness/selftests.sh all
	guest /build/selftests-all
}

full_suites() {
	local CPU=skl KERNEL

	wait
	for KERNEL in stock debug; do
		ensure_selftests
		ensure_rig
	done

	KERNEL=debug
	# Each has both cores, or the timer ticks of this kernel would leave it no time.
	suite "soak, skl, debug" soak 1000000
	for CPU in "${LBR_CPUS[@]}"; do
		suite "guest, $CPU, debug" guest
	done
	for CPU in hsw zen4; do
		suite "soak, $CPU, debug" soak 50000
	done
	CPU=skl

	KERNEL=stock
	beside "perf test, $CPU, $KERNEL" perf_tests
	on_cpus guest full "${LBR_CPUS[@]}"
	on_cpus sweep 0 "${LBR_CPUS[@]}"

	KERNEL=patched
	beside mutants "$REPO/tests/mutants.sh"
	beside "whole test_progs" all_selftests
	beside "hwtest from source" in_guest "/repo/tests/hwtest.sh from-source"
}

all_suites() {
	ensure_selftests
	ensure_rig
	echo "Testing on $(base_version)"
	suite model unit_tests
	beside "each patch" "$REPO/tests/each-patch.sh"
	on_cpus guest "${1:-}" "${LBR_CPUS[@]}" "${OTHER_CPUS[@]}"
	on_cpus sweep "$([ "${1:-}" = full ] && echo 0 || echo 40)" "${LBR_CPUS[@]}"
	on_cpus soak 10000 skl zen4
	beside series "$REPO/tests/series.sh" "$WORK/stock"
	beside lint lint
	[ "${1:-}" != full ] || full_suites
	wait

	# The make targets take the lock themselves.
	flock -u 9
	suite make "$REPO/tests/make.sh"
}

ONLY=${ONLY:-}
lock_cache
stage_series
results=$SCRATCH/results

set +e
(set -e; all_suites "$@") | tee "$results" | grep --line-buffered -v '^row'
[ "${PIPESTATUS[0]}" = 0 ] || echo "not ok a build step failed" >>"$results"
grep -qE '^(not )?ok ' "$results" || echo "not ok the name of no suite matches ${ONLY@Q}" >>"$results"

! grep -q '^row' "$results" ||
	sed -n 's/^row\t//p' "$results" | sort -s -k1,1 | awk -f "$REPO/proof/report.awk"

echo
grep '^not ok ' "$results"
printf '%d passed, %d failed, %d skipped\n' "$(grep -c '^ok ' "$results")" \
	"$(grep -c '^not ok ' "$results")" "$(grep -c '^skip ' "$results")"
! grep -q '^not ok ' "$results"
