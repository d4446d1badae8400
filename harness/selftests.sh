#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the toolchain: build the BPF selftests.
#   ours     test_progs with the branch tests only, in /build/selftests
#   no_alu32 the same, and its flavour for older BPF instruction sets
#   all      all of test_progs, in /build/selftests-all
#   modules  the test modules for this kernel, beside the patched kernel's test_progs
# Outside the toolchain, "ours" takes SOURCE BUILD OUT and needs a mount namespace.
set -eu
shopt -s inherit_errexit

jobs=-j$(nproc)
selftests=${2:-/linux}/tools/testing/selftests/bpf build=${3:-/build} out=${4:-/build/selftests}

# The Makefile of 5.10 builds bpftool only with its manual, which needs more tools.
make_bpftool() {
	mkdir -p "$out/bpftool"
	make -C "$selftests/../../../bpf/bpftool" "$jobs" OUTPUT="$out/bpftool/" >&2
	echo "BPFTOOL=$out/bpftool/bpftool"
}

# clang 19 crashes on libarena, and some tests need options that the guest lacks.
make_test_progs() {
	local own_bpftool=''
	mkdir -p "$out"
	! grep -q bpftool/Documentation "$selftests/Makefile" || own_bpftool=$(make_bpftool)
	make -C "$selftests" "$jobs" O="$build" OUTPUT="$out" ${own_bpftool:+"$own_bpftool"} \
		SKIP_DOCS=1 SKIP_LLVM=1 LIBARENA_SKEL= "$@" test_progs
}

case $1 in
ours | no_alu32)
	# The kernel's Makefile takes every test that it sees, so hide the others.
	cd "$selftests"
	for dir in progs prog_tests; do
		mkdir -p "$out/$dir"
		rsync -a --delete --include='*branch_snapshot*' --include='*perf_branches.c' \
			--include=btf_data.c --exclude='*' "$dir/" "$out/$dir"
		mount --bind "$out/$dir" "$dir"
	done
	[ "$1" = ours ] || flavour=test_progs-$1
	make_test_progs LSKELS= LSKELS_SIGNED= LSKELS_EXTRA= LINKED_SKELS= ${flavour:+"$flavour"}
	;;
all)
	out+=-all
	make_test_progs BPF_STRICT_BUILD=0
	;;
modules)
	mkdir -p "$out/src"
	cp -p /base/patched/tools/testing/selftests/bpf/test_kmods/{Makefile,*.[ch]} "$out/src"
	make -C /build "$jobs" M="$out/src" modules
	cp "$out"/src/*.ko /base/patched.build/selftests/test_progs "$out"
	;;
esac
