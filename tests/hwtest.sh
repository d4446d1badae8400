#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: make hwtest, as on a real machine. hwtest.sh [from-source | refused]
. "$(dirname "$0")/check.sh"

hwtest() { make -s -C /repo hwtest O='/tmp/my reports' "$@"; }

if [ "${1:-}" = refused ]; then
	check "hwtest refuses a kernel without the series" gives 2 'without the series' hwtest
	exit
elif [ "${1:-}" = from-source ]; then
	PATH=${PATH#/base/bin:}
else
	# The others have just run.
	export HWTEST_TESTS=branch_snapshot_buffer
fi

writes_report() {
	hwtest SELFTESTS=/build/selftests
	set -- '/tmp/my reports'/*.txt
	[ $# = 1 ]
	grep -q '^model name' "$1"
	grep -q '^Summary: [1-9].* 0[/0]* FAILED' "$1"
	grep -q 'from the LBR model' "$1"
	# More records cost more, and a hold that is not read less than any.
	awk -F ' *[|] *' '{ cycles[$2] = $4 } END { exit !(0 < cycles["early, not read"] &&
		cycles["early, not read"] < cycles["4 records"] && cycles["4 records"] < cycles["32 records"]) }' "$1"
}
check "hwtest writes a report" writes_report
check "hwtest names a missing build tree" gives 2 'LINUX=DIR' hwtest
check "hwtest wants root" gives 2 'sudo make hwtest' \
	setpriv --reuid 1000 --inh-caps -all make -s -C /repo hwtest
