#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# These are the tests of the test runner. Each check tries one way in which a failure could go
# unnoticed.
. "$(dirname "$0")/../copies.sh"
. "$(dirname "$0")/resume.sh"
. "$(dirname "$0")/suite.sh"
. "$(dirname "$0")/table.sh"
. "$(dirname "$0")/wanted.sh"
cd "$tmp"

check "a suite with no result fails" gives 0 '^not ok s: it gave no result' suite s true
check "a suite that stops fails" gives 0 '^not ok s: stopped with status 3' suite s sh -c 'printf "ok a"; exit 3'
check "a skip that is not listed fails" gives 0 '^not ok s: a: why' suite s echo 'skip a: why'
check "a listed skip gives its command" gives 0 '^skip s: a: .* Run: make test ONLY=guest$' \
	suite s echo 'skip a: this base has no such hook'
check "a suite prints its time" gives 0 '^time s: [0-9]+ s$' suite s echo 'ok a'

meets_race() {
	[ ! -e raced ] || { echo 'ok a'; echo 'ok b'; return; }
	touch raced
	printf '%s\n' 'not ok a' '    why' 'not ok b' '    int3: 0000 [#1]' '    Code: 90 90 <0f> 1f'
	return 125
}
keeps_other_failures() {
	suite s meets_race >out
	[ "$(grep -A1 '^not ok' out)" = $'not ok s: a\n    why' ]
	grep '^ok s: b' out
}
check "the rerun after QEMU's race keeps the other failures" keeps_other_failures

# unaccounted PATTERN
# Succeed if a run without any results reports this test as missing.
unaccounted() { grep -E "^not ok $1.*: it did not run" nothing-ran; }
account test /dev/null >nothing-ran
check "a suite that does not run is noticed" unaccounted 'suite guest, skl, patched'
check "a check that does not run is noticed" unaccounted 'tests/tool/cpu.sh: tool shows a failing readlink, filter cond'
check "quoted text is not taken for a check" lacks 'tests/tool/causes.sh: that:' nothing-ran
check "a subtest that does not run is noticed" unaccounted 'tests/subtests: branch_snapshot_pmi/beside_pebs'
check "what make test leaves out is printed with its command" grep '^skip .*long soak.* Run: make test-full' nothing-ran
echo "skip tool, hold, skl, patched, $BASE: all: why" >only-skip
account test only-skip >skipped
check "a suite that only skips has run" lacks '^not ok suite tool, hold, skl, patched' skipped
check "make test-full has no such excuse" gives 0 '^not ok suite long soak' account test-full /dev/null

count() {
	awk -v wanted=cost,waste -v waste_file="$BASE_DIR/waste" -f "$REPO/bench/rows.awk" \
		-f "$REPO/tests/limits/limits.awk" -f "$REPO/tests/limits/counts.awk"
}
count_row() { tr ' ' '\t' <<<"skl patched $*" | count; }
check "no counts are a failure" gives 0 '^not ok there are 0 cost rows' count
check "a kprobe may waste 2 records" gives 0 '^ok early kprobe' count_row waste early any kprobe 2 2 32
check "a kprobe may not waste 3" gives 0 '^not ok early kprobe' count_row waste early any kprobe 3 3 32
check "a hook without a limit fails" gives 0 '^not ok early new' count_row waste early any new 0 0 32

soak_row() { echo "soak $*" | awk -v size=100 -f "$REPO/tests/proof/soak.awk"; }
check "a soak that is empty one time in ten fails" gives 0 '^not ok 100 of 1000 are empty' soak_row 900 0 100 0
check "a soak that is half unchecked fails" gives 0 '^not ok 500 of 1000 are not checked' soak_row 500 0 0 500

cannot_read() { ! lacks . no-such-file; }
check "a file that is missing does not lack anything" cannot_read

resumes() {
	local file
	ln -s "$WORK/stock" .
	REPO=$PWD/checkout WORK=$PWD
	file=$(result_file sweep 'sweep 0')
	remember "$file" $'ok a\nnot ok b'
	[ ! -e "$file" ]
	remember "$file" 'ok a'
	echo >>checkout/README.md
	[ "$(recall "$(result_file sweep 'sweep 0')")" = 'ok a' ]
	echo >>checkout/kernel/events/branch_snapshot.c
	[ ! -e "$(result_file sweep 'sweep 0')" ]
}
check "make test-full resumes after a pass, until the source changes" fresh resumes
