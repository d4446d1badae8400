#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# This script checks the deliberate bugs that tests/mutants lists.
#   mutants.sh apply   checks that each mutant applies and compiles, and that its tests exist
#   mutants.sh catch   checks that its tests fail while it is switched on
# To save builds, one kernel has all the mutants, and its parameter "broken" switches one on.
if [ "$1" = apply ]; then
	variant=guest
	. "$(dirname "$0")/../compile/step.sh"
else
	. "$(dirname "$0")/../../harness/build/build.sh"
	. "$(dirname "$0")/../check.sh"
fi
. "$(dirname "$0")/../../harness/vm/boot.sh"

mapfile -d '' mutants < <(tr -d '\r' <"$REPO/tests/mutants" | grep -v '^#' | perl -00 -pe 's/^\n//; s/\n*\z/\0/')

# read_mutant NUMBER
# Put the lines of that paragraph of tests/mutants into the array "lines".
read_mutant() { mapfile -t lines <<<"${mutants[$1 - 1]}"; }

# mutate TREE NUMBER
# Write one mutant into the kernel source in TREE.
# shellcheck disable=SC2016 # The variables in single quotes are perl's.
mutate() {
	read_mutant "$2"
	lines[3]=${lines[3]//\\n/$'\n'}
	OLD=${lines[2]//\\n/$'\n'} NEW=${lines[3]//BROKEN/"({ extern int broken; unlikely(broken == $2); })"} \
		perl -0777 -pi -e 's/\Q$ENV{OLD}/$ENV{NEW}/g == 1 or die "not once in $ARGV: $ENV{OLD}\n"' \
		"$1/${lines[1]}"
}

applies() {
	local cpu test
	read_mutant "$1"
	[[ -e $WORK/step/${lines[1]} && ${lines[3]} = *BROKEN* && ${#lines[@]} -gt 4 ]]
	mutate "$WORK/step" "$1"
	printf '%s\n' "${lines[@]:4}" | while read -r cpu test; do
		[[ " ${LBR_CPUS[*]} ${OTHER_CPUS[*]} " = *" $cpu "* ]]
		[[ $test = sweep* ]] || grep -x "$test" "$REPO/tests/subtests"
	done
}

# Compile the changed C files. lbr_snapshot.c must be among them, because it includes the headers
# that have mutants.
compile_mutants() {
	local sources
	mapfile -t sources < <(plain_git -C "$WORK/step" diff --name-only -- '*.c')
	in_root /repo/tests/compile/compile.sh guest "${sources[@]}" | grep lbr_snapshot.o
}

# Build the mutants' kernel. It starts as a copy of the patched kernel's source and objects, so that
# little has to be compiled.
build() {
	local n
	in_root rsync -a --delete --exclude=/.git /base/patched/ /base/mutant
	in_root rsync -a --delete --exclude='/selftests*' /base/patched.build/ /build
	for ((n = 1; n <= ${#mutants[@]}; n++)); do mutate "$WORK/mutant" $n; done
	printf '%s\n' '#include <linux/moduleparam.h>' 'int broken;' 'core_param(broken, broken, int, 0644);' \
		>>"$WORK/mutant/kernel/events/branch_snapshot.c"
	make_kernel
	in_root /repo/harness/build/selftests.sh modules
	compile_context_hooks
}

# caught NUMBER TEST
# TEST must pass with no mutant on, and then fail with this one on. Without the first run, a test
# that always fails would seem to catch every mutant.
caught() {
	local test="/repo/harness/vm/test_progs.sh -t $2" failure=:FAIL
	[[ $2 != sweep* ]] || test="lbr-proof $2" failure='^lbr-proof: .* at step'
	INSTRUCTION_CLOCK=yes in_guest ". /repo/tests/check.sh; limit_sample_rate 100000000
		cd /build/selftests && insmod /build/context_hooks/context_hooks.ko && $test || exit
		echo $1 >/sys/module/kernel/parameters/broken
		$test 2>&1 | grep -m1 '$failure'"
}

[ "$1" = apply ] || KERNEL=mutant
[ "$1" = apply ] || step "Building the mutants" build

for ((n = 1; n <= ${#mutants[@]}; n++)); do
	read_mutant $n
	if [ "$1" = apply ]; then
		check "${lines[0]}: the mutant applies" applies $n
		continue
	fi
	for catcher in "${lines[@]:4}"; do
		CPU=${catcher%% *} check "${lines[0]}: caught by ${catcher#* }" caught $n "${catcher#* }"
	done
done
[ "$1" != apply ] || check "the mutants compile" compile_mutants
