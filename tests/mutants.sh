#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Show that a test catches each of tests/mutants. One kernel has them all, and a
# parameter switches one on. Each test must pass first with none.
. "$(dirname "$0")/../harness/build.sh"
. "$(dirname "$0")/../harness/boot.sh"
. "$(dirname "$0")/check.sh"

KERNEL=mutant
mapfile -t lines < <(grep '^[^#]' "$REPO/tests/mutants")
count=$((${#lines[@]} / 6))

# shellcheck disable=SC2016 # perl's variables
mutate() {
	local n
	for ((n = 0; n < count; n++)); do
		OLD=${lines[6 * n + 2]//\\n/$'\n'} \
		NEW=${lines[6 * n + 3]//BROKEN/"({ extern int broken; unlikely(broken == $((n + 1))); })"} \
			perl -0777 -pi -e 's/\Q$ENV{OLD}/$ENV{NEW}/ or die "no $ENV{OLD} in $ARGV\n"' \
			"$WORK/mutant/${lines[6 * n + 1]}"
	done
	printf '%s\n' '#include <linux/moduleparam.h>' 'int broken;' 'core_param(broken, broken, int, 0644);' \
		>>"$WORK/mutant/kernel/events/branch_snapshot.c"
}

# From a copy of the patched kernel's source and objects, so that little is compiled
build() {
	in_root rsync -a --delete --exclude=/.git /base/patched/ /base/mutant
	in_root rsync -a --delete --exclude='/selftests*' /base/patched.build/ /build
	mutate
	make_kernel
	in_root /repo/harness/selftests.sh modules
	compile_rig
}
step "Building the mutants" build

# caught NUMBER TEST
caught() {
	local test="/repo/harness/test_progs.sh -t $2" failure=:FAIL
	[[ $2 != sweep* ]] || test="lbr-proof $2" failure='^lbr-proof: .* at step'
	FOR_SWEEP=yes in_guest ". /repo/tests/check.sh; limit_sample_rate 100000000
		cd /build/selftests && insmod /build/rig/rig.ko && $test || exit
		echo $1 >/sys/module/kernel/parameters/broken
		$test 2>&1 | grep -m1 '$failure'"
}

for ((n = 0; n < count; n++)); do
	CPU=${lines[6 * n + 4]} check "${lines[6 * n]}: caught by ${lines[6 * n + 5]}" \
		caught $((n + 1)) "${lines[6 * n + 5]}"
done
