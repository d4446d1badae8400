# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The last column of tests/suites calls these functions. $CPU and $KERNEL are set from the row.

guest() { in_guest "/repo/tests/kernel/guest.sh $CPU $KERNEL $*"; }
ticking_rarely() { INSTRUCTION_CLOCK=yes "$@"; }
tracking_call_depth() { CALL_DEPTH=yes "$@"; }
sweep() { ticking_rarely in_guest "/repo/tests/proof/run.sh $CPU $KERNEL sweep $1"; }
soak() { in_guest "/repo/tests/proof/run.sh $CPU $KERNEL soak $1"; }
tool() { "$REPO/tests/tool/suite.sh" "$1"; }

# Run a command with the cache unlocked. The tests of the make targets need this, because those
# targets take the lock themselves.
unlocked() {
	flock -u 9
	trap 'flock 9' EXIT
	"$@"
}

model_tests() {
	in_root make -s -C /repo/model O=/base/bin /base/bin/model-test
	in_root /base/bin/model-test
}

# Every base is checked with the newest base's checkpatch, because the older versions do not know
# today's tags and macros.
checkpatch() {
	local newest=${BASES[0]} tree=$WORK
	if [ "$BASE" != "$newest" ]; then
		is_served "$newest" || { echo "skip all: $(gone "$newest"), whose checkpatch this needs"; return; }
		tree=$CACHE/$newest
		WORK=$tree BASE=$newest LINUX='' ensure_source
	fi
	rm -rf "$WORK/mbox"
	cp -R "$SCRATCH/series" "$WORK/mbox"
	in_root /repo/tests/lint/lint.sh checkpatch "/cache/${tree##*/}/stock/scripts/checkpatch.pl"
}

guest_stand_in() {
	local dir=/build/stand-in-$CPU
	in_root rsync -rc /repo/tests/kvm/module/ "$dir"
	in_root make -s -C /build M="$dir" modules
	check "the LBR records the host and not a stand-in for a guest" in_guest \
		"lbrsnap hold -- insmod $dir/stand_in.ko"
}

drivers() { in_root /repo/tests/kernel/drivers.sh; }
docs() { in_root /repo/tests/lint/docs.sh "$BASE"; }
failed_writes() { in_root env BASE="$BASE" /repo/tests/series/failed-writes.sh "$1"; }

perf_tests() {
	once perf "$(cat "$ROOT/.recipe")" "Building perf" in_root /repo/harness/build/perf.sh
	in_guest /repo/tests/model/perf-test.sh
}

all_selftests() {
	once selftests-all "$(selftests_key)" "Building all of test_progs" \
		in_root /repo/harness/build/selftests.sh all
	guest whole-test-progs
}

# A plain make of the kernel's selftests also builds the no_alu32 flavour, so our tests must work in
# it. That flavour runs in a subdirectory, and must find its programs and modules there.
no_alu32_selftests() {
	check "no_alu32 builds" in_root /repo/harness/build/selftests.sh no_alu32
	check "no_alu32 has its programs and modules" gives 0 '^Summary: 2/[0-9]+ PASSED.* 0[/0]* FAILED' in_guest \
		"cd /build/selftests-no_alu32 && ./test_progs-no_alu32 -t branch_snapshot_buffer,branch_snapshot_events"
}

# Check what the series costs a tracepoint event that wants no branch stack. The limit is relative
# to the stock kernel, so both kernels are measured in one suite.
bystanders() {
	local KERNEL
	for KERNEL in stock patched; do
		in_guest "lbr-bench --bystanders-only" | sed "s/^/$CPU\t$KERNEL\t/"
	done | awk -v wanted=stock-bystander -f "$REPO/bench/rows.awk" \
		-f "$REPO/tests/limits/limits.awk" -f "$REPO/tests/limits/counts.awk"
}

other_configs() {
	local variant
	for variant in "no BPF_SYSCALL" "no CPU_SUP_INTEL" "no PERF_BRANCH_HOLD" i386 arm64 \
		"arm64, no PERF_EVENTS" powerpc s390; do
		"$REPO/tests/compile/each-patch.sh" "$variant" |
			sed -uE "s/^(ok|not ok) /&$variant: /"
	done
}

# The series must also apply to the point release in Debian's main suite, because that is the one
# which remains when Debian removes the release's security updates.
oldest_release() {
	local tree=$WORK/oldest version
	version=$(in_root /repo/harness/build/download.sh "$BASE" version oldest)
	[ "$version" ] || { echo "skip all: $(gone "$BASE")"; return; }
	rm -rf "$tree"
	mkdir "$tree"
	in_root /repo/harness/build/download.sh "$BASE" unpack oldest /base/oldest
	LINUX=$tree check "the series applies to $version" "$REPO/harness/series/apply.sh"
	rm -rf "$tree"
}
