#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# make hwtest [O=DIR] [LINUX=DIR | SELFTESTS=DIR]
# Run the selftests and a benchmark on this machine's own kernel and CPU, and write a report. They
# are built with this machine's compilers, and not in the toolchain.
. "$(dirname "$0")/../lib.sh"
. "$(dirname "$0")/report.sh"

out=$(absolute "${O:-.}")
report=$out/lbrsnap-hwtest-$(date -u +%Y%m%d-%H%M%S).txt

[ -e /sys/kernel/btf/vmlinux ] || die "this kernel has no BTF. Build it with CONFIG_DEBUG_INFO_BTF."
grep -qaF BPF_F_BRANCH_STATUS /sys/kernel/btf/vmlinux ||
	die "this machine runs Linux $(uname -r) without the series. Use make apply, and boot that kernel."
[ "$EUID" = 0 ] || die "the tests load BPF programs and modules. Run sudo make hwtest."
{ mkdir -p "$out" && touch "$report"; } || die "cannot write to $out. Choose another place with O=DIR."
trap '[ -s "$report" ] || rm "$report"' EXIT

# The test modules fit only one kernel. Its notes hold its build ID.
work=$CACHE/hwtest/$(sha256sum </sys/kernel/notes | cut -c-16)

build_selftests() {
	local build=${LINUX:-/lib/modules/$(uname -r)/build} source
	source=$([ -e "$build/source" ] && echo "$build/source" || echo "$build")
	[ -e "$source/tools/testing/selftests/bpf/prog_tests/branch_snapshot_common.c" ] ||
		die "$build is not where this kernel was built. Name that with LINUX=DIR," \
			"or a built test_progs with SELFTESTS=DIR."
	need rsync rsync
	need clang clang
	step "Building the selftests" unshare --mount "$REPO/harness/build/selftests.sh" ours \
		"$(realpath "$source")" "$(realpath "$build")" "$work"
}

selftests=$(absolute "${SELFTESTS:-$work}")
[ "${SELFTESTS:-}" ] || build_selftests
[ -x "$selftests/test_progs" ] || die "$selftests has no test_progs. Check SELFTESTS=."

if ! bench=$(command -v lbr-bench); then
	need clang clang
	need bpftool bpftool
	[ -e /usr/include/bpf/libbpf.h ] || die "libbpf is missing. Install it with: sudo apt-get install libbpf-dev"
	mkdir -p "$work"
	step "Building the benchmark" make -C "$REPO/bench" O="$work"
	bench=$work/lbr-bench
fi

say "Testing. CPU hotplug is among the tests, so one CPU goes offline for a moment."
log_lines=$(dmesg | wc -l)
rearm_warnings
set +e
{
	printf 'lbrsnap hardware report\n\n== Machine\n'
	describe_machine
	printf '\n== Selftests\n'
	run_selftests "$selftests"
	printf '\n== Cycles\n'
	run_cycles "$bench"
	printf '\n== Kernel warnings\n'
	kernel_warnings "$log_lines"
} 2>&1 | tee "$report"

say "The report is $report. Read it, and send it to us."
! grep -q '^FAILED' "$report"
