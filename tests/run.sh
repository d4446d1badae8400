#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The suites of one base, for all.sh. run.sh [full | first | short | compile]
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
	(set -e; "$@") 2>&1 | sed -uE "s/^(ok|not ok|skip) /&$name, $BASE: /"
	status=${PIPESTATUS[0]}
	set -e
	[ "$status" = 0 ] || echo "not ok $name, $BASE: stopped with status $status"
}

wanted() { grep -qiE -- "$ONLY" <<<"$1"$'\n'"$1, $BASE"; }

# An oops at an int3, whose dump of the code has none: see docs/model.md.
ran_stale_int3() { grep -A12 'int3: 0000' | grep '^Code: ' | grep -v ' cc <' >/dev/null; }

# beside NAME COMMAND...: a suite, in the background once a core is free for it
beside() {
	while [ "$(jobs -rp | wc -l)" -ge "$(nproc)" ]; do wait -n; done
	{
		output=$(suite "$@")
		if ran_stale_int3 <<<"$output"; then
			output=$(echo "QEMU ran an int3 that was gone, so $1 runs again"; suite "$@")
		fi
		[ -z "$output" ] || flock "$SCRATCH" cat <<<"$output"
	} &
}

unit_tests() {
	in_root make -s -C /repo/model O=/base/bin /base/bin/model-test
	in_root /base/bin/model-test
}

# The checkpatch of older bases does not know today's tags and macros.
lint() {
	local newest=$WORK
	[ "$BASE" = 7.3 ] || newest=$CACHE/7.3
	WORK=$newest BASE=7.3 LINUX='' ensure_source
	rm -rf "$WORK/mbox"
	cp -R "$SCRATCH/series" "$WORK/mbox"
	in_root /repo/tests/lint.sh "/cache/${newest##*/}/stock/scripts/checkpatch.pl" "$@"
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

# tool PART...
tool() {
	local part
	for part; do
		beside "tool, $part, $KERNEL" "$REPO/tests/tool/suite.sh" "$part"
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

# A plain make of the selftests builds this flavour too. It runs in a directory of its own.
no_alu32_selftests() {
	check "it builds" in_root /repo/harness/selftests.sh no_alu32
	check "it has its programs and modules" gives 0 '^Summary: 2/[0-9]+ PASSED.* 0[/0]* FAILED' in_guest \
		"cd /build/selftests && ./test_progs-no_alu32 -t branch_snapshot_buffer,branch_snapshot_events"
}

# The limit needs both kernels' counts.
bystanders() {
	local CPU=skl KERNEL
	for KERNEL in stock patched; do
		in_guest "lbr-bench --cost-only" | grep ^bystander | sed "s/^/$CPU\t$KERNEL\t/"
	done | awk -f "$REPO/bench/limits.awk" -f "$REPO/tests/counts.awk"
}

other_configs() {
	local variant
	for variant in "no BPF_SYSCALL" "no CPU_SUP_INTEL" "no PERF_BRANCH_HOLD" i386 arm64 \
		"arm64, no PERF_EVENTS"; do
		"$REPO/tests/each-patch.sh" "$variant" | sed -uE "s/^(ok|not ok) /&$variant: /"
	done
}

full_suites() {
	local CPU=skl KERNEL

	wait
	for KERNEL in stock debug; do
		ensure_guest
		[ $KERNEL = debug ] || [ "$HAS_MAINLINE_HELPER" ] || continue
		ensure_selftests
		ensure_rig
	done

	KERNEL=debug
	# Each has both cores, or the timer ticks of this kernel would leave it no time.
	suite "soak, skl, debug" soak 1000000
	for CPU in "${LBR_CPUS[@]}"; do
		suite "guest, $CPU, debug" guest
	done
	for CPU in hsw "${LBR_CPUS[-1]}"; do
		suite "soak, $CPU, debug" soak 50000
	done
	CPU=skl

	KERNEL=stock
	[ "$BASE" != 7.3 ] || beside "perf test, $CPU, $KERNEL" perf_tests
	if [ "$HAS_MAINLINE_HELPER" ]; then
		on_cpus guest full "${LBR_CPUS[@]}"
		on_cpus sweep 0 "${LBR_CPUS[@]}"
		tool paths filters hold bpftrace
	else
		tool old
	fi

	KERNEL=patched
	beside "each patch in other configs" other_configs
	beside bystanders bystanders
	beside mutants "$REPO/tests/mutants.sh"
	beside "whole test_progs" all_selftests
	beside "no_alu32 test_progs" no_alu32_selftests
	beside "hwtest from source" in_guest "/repo/tests/hwtest.sh from-source"
}

# The modes that share make test leave time for each other.
choose_suites() {
	guests=("${LBR_CPUS[@]}" "${OTHER_CPUS[@]}")
	tools=(paths filters debuginfo hold bpftrace machines install unit)
	sweeps=("${LBR_CPUS[@]}") points=40
	soaks=(skl "${LBR_CPUS[-1]}")

	# The sweep of snb has the proof of PEBS. Only the PMI handler of hsw can restart the LBR.
	case $mode in
	full) points=0 ;;
	first) guests=(skl spr zen4 "${OTHER_CPUS[@]}") sweeps=(snb skl) soaks=(skl) ;;
	short) guests=(skl none) tools=(paths) sweeps=(hsw) soaks=(skl) ;;
	esac
}

run_suites() {
	local guests tools sweeps points soaks

	choose_suites
	ensure_selftests
	ensure_rig
	echo "Testing on $(base_version)"
	[ "$mode" = short ] || beside model unit_tests
	[ "$mode" = short ] || beside "each patch" "$REPO/tests/each-patch.sh" guest
	on_cpus guest "$mode" "${guests[@]}"
	tool "${tools[@]}"
	on_cpus sweep "$points" "${sweeps[@]}"
	on_cpus soak 10000 "${soaks[@]}"
	beside lint lint
	beside series "$REPO/tests/series.sh" "$WORK/stock"
	[ "$BASE" != 7.3 ] || beside docs in_root /repo/tests/docs.sh
	[ "$mode" != full ] || full_suites
	wait

	# The make targets take the lock themselves.
	flock -u 9
	[ "$mode" = short ] || suite make "$REPO/tests/make.sh"
}

compile_only() {
	ensure_root
	ensure_source
	echo "Compiling on $(base_version)"
	beside "last patch" "$REPO/tests/each-patch.sh" guest last
	beside lint lint patches
	beside series "$REPO/tests/series.sh" "$WORK/stock"
	wait
}

ONLY=${ONLY:-} mode=${1:-}
lock_cache
stage_series
if [ "$mode" = compile ]; then compile_only; else run_suites; fi
