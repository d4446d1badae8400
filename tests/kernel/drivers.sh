#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# This script runs in the toolchain, and tests driver code that a guest may never reach: the
# handling of FRED and of each form of a fused instruction, and the way in which a PMU driver
# registers its snapshot function.
. "$(dirname "$0")/../check.sh"
tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT
cd "$tmp" || exit

mkdir asm linux
touch linux/{perf_event,uaccess}.h asm/{fred,msr,sections}.h
run_program() { cc -Wall -Wextra -Werror -I. -I/repo/arch/x86/events -o test "$@" && ./test; }
run_program /repo/tests/kernel/fred.c || exit
run_program /repo/tests/kernel/fused{.c,_rows.S} || exit

# compile_driver STATEMENT
# Compile a driver that consists of STATEMENT against the patched kernel.
compile_driver() {
	mkdir -p driver
	echo 'obj-m := driver.o' >driver/Kbuild
	printf '%s\n' '#include <linux/perf_event.h>' 'void probe(perf_snapshot_branch_stack_t *routine);' \
		"void probe(perf_snapshot_branch_stack_t *routine) { $1; }" >driver/driver.c
	rm -f driver/driver.o
	make -s -C /build M="$tmp/driver" driver.o
}
check "a driver that registers its snapshots compiles" compile_driver \
	'perf_branch_snapshot_register(routine, NULL)'
check "a driver that only fills the static call does not" gives 2 'perf_snapshot_branch_stack.* undeclared' \
	compile_driver 'static_call_update(perf_snapshot_branch_stack, routine)'
