#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# make test, and with "full", make test-full
. "$(dirname "$0")/../harness/build.sh"
. "$(dirname "$0")/../harness/boot.sh"
. "$(dirname "$0")/check.sh"

KERNEL=patched
export GUEST_TIMEOUT=1200

# suite NAME COMMAND...: a suite that stops early is a failure of its own
suite() {
	local name=$1 status
	shift
	set +e
	(set -e; "$@") 2>&1 | sed -uE "s/^(ok|not ok|skip) /&$name: /"
	status=${PIPESTATUS[0]}
	set -e
	[ "$status" = 0 ] || echo "not ok $name: stopped with status $status"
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

# on_cpus ARGUMENT CPU...: one at a time, as each guest can keep two cores busy
on_cpus() {
	local CPU
	for CPU in "${@:2}"; do
		suite "$CPU, $KERNEL" guest "$1"
	done
}

full_suites() {
	for KERNEL in stock debug; do
		ensure_selftests
		on_cpus full "${LBR_CPUS[@]}"
	done

	KERNEL=patched CPU=skl
	once selftests-all "$(kernel_key)" "Building all of test_progs" \
		in_root /repo/harness/selftests.sh all
	suite "whole test_progs" guest /build/selftests-all
}

all_suites() {
	ensure_selftests
	echo "Testing on $(base_version)"
	suite model unit_tests
	suite series "$REPO/tests/series.sh" "$WORK/stock"
	suite lint lint
	suite "each patch" "$REPO/tests/each-patch.sh"
	on_cpus "${1:-}" "${LBR_CPUS[@]}" none
	[ "${1:-}" != full ] || full_suites

	# The make targets take the lock themselves.
	flock -u 9
	suite make "$REPO/tests/make.sh"
}

lock_cache
stage_series
results=$SCRATCH/results

set +e
(set -e; all_suites "$@") | tee "$results"
[ "${PIPESTATUS[0]}" = 0 ] || echo "not ok a build step failed" >>"$results"

echo
grep '^not ok ' "$results"
printf '%d passed, %d failed, %d skipped\n' "$(grep -c '^ok ' "$results")" \
	"$(grep -c '^not ok ' "$results")" "$(grep -c '^skip ' "$results")"
! grep -q '^not ok ' "$results"
