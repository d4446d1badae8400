#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# lint.sh checkpatch SCRIPT | lint.sh scripts | lint.sh sparse
# This script runs in the toolchain. It runs linters and type checkers on our own code, and not on
# the rest of Linux.
. "$(dirname "$0")/../check.sh"
cd /repo || exit
script=${2:-}

# Three of checkpatch's complaints do not apply. The patches have no sign-off, because only a person
# can give one. Commit IDs cannot be looked up, because the base has no history. New files need no
# change to MAINTAINERS, because one entry covers them all.
#
# GIT_DIR keeps checkpatch away from our own repository, which has none of Linux's commits and whose
# objects may not be visible in the toolchain.
checkpatch() {
	GIT_DIR=/nonexistent "$script" --strict --quiet --show-types --root="${script%/scripts/*}" \
		--no-signoff --ignore UNKNOWN_COMMIT_ID,FILE_PATH_CHANGES "$@"
}

# These checks are off for code outside the kernel. User space uses libc's types, lacks the kernel's
# macros, and has to handle ENOSYS. BPF programs use volatile for their settings, declare weak
# kfuncs, and define similar programs with macros.
user_space=PREFER_KERNEL_TYPES,PREFER_DEFINED_ATTRIBUTE_MACRO,CAMELCASE,ENOSYS
user_space+=,VOLATILE,MACRO_WITH_FLOW_CONTROL,MACRO_ARG_REUSE,COMPLEX_MACRO,WEAK_DECLARATION
# One test module must include <asm/nmi.h>, because <linux/nmi.h> does so only with ACPI.
user_space+=,INCLUDE_LINUX

c_style() {
	local mail ignore
	for mail in /base/mbox/*; do
		ignore=()
		grep '^+++ ' "$mail" | grep -qv '^+++ b/tools/' || ignore=(--ignore "$user_space")
		check "checkpatch ${mail##*/}" checkpatch "${ignore[@]}" "$mail"
	done

	check "checkpatch on the model, bench and tests" checkpatch --ignore "$user_space" \
		--file {model,bench,tests/*,tests/tool/programs}/*.[ch]
	check "checkpatch on the test modules" checkpatch --file tests/*/{module,context_hooks}/*.[ch]
}

scripts() {
	check shellcheck shellcheck .ci/run {harness,harness/*,bench,tests,tests/*,tests/tool/cases,bases/*}/*.sh \
		tools/bpf/lbrsnap/completion.bash
	check "the Python tests compile" env PYTHONPYCACHEPREFIX=/tmp python3 -W error -m py_compile tests/*/*.py
	check "mandoc on the manual" mandoc -T lint -W warning tools/bpf/lbrsnap/*.[58]
}

# Compile our files with sparse and W=1, and fail on any warning in them. Debian's sparse is too old
# to know __typeof_unqual__, so that is defined as __typeof__.
sparse_and_warnings() {
	local ours objects
	mapfile -t ours < <(find . bases/*/files -type f -printf '%P\n' | grep -E '^(arch|include|kernel)/')
	mapfile -t objects < <(cd /linux && printf '%s\n' "${ours[@]}" arch/x86/events/*/lbr.c | sed -n 's/\.c$/.o/p')

	mkdir -p /base/lint.build
	cp -p /build/.config /base/lint.build
	(cd /base/lint.build && rm -f "${objects[@]}")
	make -C /linux O=/base/lint.build -j"$(nproc)" W=1 C=1 \
		CHECK='sparse -D__typeof_unqual__=__typeof__' "${objects[@]}" >/base/lint.log 2>&1 ||
		{ tail /base/lint.log; return 1; }

	for object in "${objects[@]}"; do
		grep -q "CHECK .*${object%.o}.c" /base/lint.log
	done
	grep -F "$(printf '%s:\n' "${ours[@]}")" /base/lint.log | lacks ': (warning|error)'
}

case $1 in
checkpatch) c_style ;;
scripts) scripts ;;
sparse) check "sparse and W=1" sparse_and_warnings ;;
esac
