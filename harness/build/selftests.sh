#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# This script runs in the toolchain, and builds the BPF selftests. Its argument says which:
#   ours      test_progs with only the branch tests, in /build/selftests
#   no_alu32  the same and its flavour for older BPF instruction sets, in /build/selftests-no_alu32
#   all       the whole of test_progs, in /build/selftests-all
#   modules   the test modules for this kernel, with a copy of the patched kernel's test_progs
#             or of the one that $TEST_PROGS names
# make hwtest calls it outside the toolchain as "selftests.sh ours SOURCE BUILD OUT". It must then
# have a mount namespace of its own, because it mounts over directories of SOURCE.
set -eu
shopt -s inherit_errexit

jobs=-j$(nproc)
selftests=${2:-/linux}/tools/testing/selftests/bpf build=${3:-/build} out=${4:-/build/selftests}
[[ $1 != all && $1 != no_alu32 ]] || out+=-$1

# The selftests' Makefile in 5.10 builds bpftool together with its manual, which needs tools that we
# lack. Build bpftool alone, and print the setting that makes the Makefile use it.
make_bpftool() {
	mkdir -p "$out/bpftool"
	make -C "$selftests/../../../bpf/bpftool" "$jobs" OUTPUT="$out/bpftool/" >&2
	echo "BPFTOOL=$out/bpftool/bpftool"
}

# LIBARENA_SKEL is emptied because clang 19 crashes when it compiles libarena.
make_test_progs() {
	local own_bpftool=''
	mkdir -p "$out"
	! grep -q bpftool/Documentation "$selftests/Makefile" || own_bpftool=$(make_bpftool)
	make -C "$selftests" "$jobs" O="$build" OUTPUT="$out" ${own_bpftool:+"$own_bpftool"} \
		SKIP_DOCS=1 SKIP_LLVM=1 LIBARENA_SKEL= "$@" test_progs
}

# show_copies RSYNC_FILTER...
# The kernel's Makefile builds every test that it finds. To build only some, copy those that pass
# the filter, and mount the copies over the source directories.
show_copies() {
	local dir
	for dir in progs prog_tests; do
		mkdir -p "$out/$dir"
		rsync -a --delete "$@" "$selftests/$dir/" "$out/$dir"
		mount --bind "$out/$dir" "$selftests/$dir"
	done
}

# The kernel's Makefile builds the test modules beside their sources, and does not notice that they
# were built for another kernel. Two kernels can share a source tree, so build in copies.
show_module_copies() {
	local makefile dir copy
	grep -l obj-m "$selftests"/*/Makefile | while read -r makefile; do
		dir=${makefile%/*}
		copy=$out/modules/$(basename "$dir")
		mkdir -p "$copy"
		rsync -a --delete --exclude='*.mod.c' --include='*.[ch]' --include=Makefile \
			--exclude='*' "$dir/" "$copy"
		mount --bind "$copy" "$dir"
	done
}

# drop_unbuilt DIR OBJECT_SUFFIX
# Some tests do not compile with our toolchain or need options that the guest lacks. Delete the
# copies of those, for the Makefiles that are too old to skip them with BPF_STRICT_BUILD=0.
drop_unbuilt() {
	local source name
	make_test_progs -k && return
	for source in "$out/$1"/*.c; do
		name=$out/$(basename "$source" .c)
		[[ -e $name.$2 || -e $name.bpf.$2 ]] || rm -v "$source"
	done
	rm -f "$out"/{prog_tests/tests.h,test_progs.o}
}

# The dependency files of an earlier build may name a header that has since gone. That stops make.
rm -f "$out"{,/no_alu32}/branch_snapshot*.test.[do]

case $1 in
ours | no_alu32)
	show_copies --include='*branch_snapshot*' --include='*perf_branches.c' \
		--include=btf_data.c --exclude='*'
	show_module_copies
	[ "$1" = ours ] || flavour=test_progs-$1
	make_test_progs LSKELS= LSKELS_SIGNED= LSKELS_EXTRA= LINKED_SKELS= ${flavour:+"$flavour"}
	;;
all)
	show_module_copies
	if ! grep -q BPF_STRICT_BUILD "$selftests/Makefile"; then
		# 5.10 can link resolve_btfids only when it is built inside the source tree.
		show_copies --exclude=resolve_btfids.c
		drop_unbuilt progs o
		drop_unbuilt prog_tests test.o
	fi
	make_test_progs BPF_STRICT_BUILD=0
	;;
modules)
	mkdir -p "$out/src"
	cp -p /base/patched/tools/testing/selftests/bpf/test_kmods/{Makefile,*.[ch]} "$out/src"
	# On an older base it is the series that adds these two names, so the stock kernel lacks
	# them.
	grep -q native_rdmsrq /linux/arch/x86/include/asm/msr.h ||
		export KCFLAGS='-Dnative_rdmsrq=__rdmsr -Dnative_wrmsrq=native_wrmsrl'
	make -C /build "$jobs" M="$out/src" modules
	cp "$out"/src/*.ko "${TEST_PROGS:-/base/patched.build/selftests/test_progs}" "$out"
	;;
esac
