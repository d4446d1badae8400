#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# hwtest.sh [from-source | refused]
# This script runs make hwtest in the guest, as a user would on a real machine. With "from-source",
# make hwtest must build the benchmark itself. "refused" is for the stock kernel.
. "$(dirname "$0")/../check.sh"

hwtest() { make -s -C /repo hwtest O='/tmp/my reports' "$@"; }

if [ "${1:-}" = refused ]; then
	check "hwtest refuses a kernel without the series" gives 2 'without the series' hwtest
	exit
elif [ "${1:-}" = from-source ]; then
	PATH=${PATH#/base/bin:}
else
	# One selftest is enough here, because all of them have just run in this guest.
	export HWTEST_TESTS=branch_snapshot_buffer
fi

writes_report() {
	hwtest SELFTESTS=/build/selftests
	set -- '/tmp/my reports'/*.txt
	[ $# = 1 ]
	grep -q '^model name' "$1"
	grep -q '^Summary: [1-9].* 0[/0]* FAILED' "$1"
	grep -q 'from the LBR model' "$1"
	# Reading more records must cost more cycles, and an early stop without a read must cost
	# least.
	awk -F ' *[|] *' '{ cycles[$2] = $4 } END { exit !(0 < cycles["early, not read"] &&
		cycles["early, not read"] < cycles["4 records"] && cycles["4 records"] < cycles["32 records"]) }' "$1"
}
check "hwtest writes a report" writes_report
# The model counts XSAVES as one instruction, so it must win long before the ring is full.
[ "${1:-}" ] || check "hwtest says from how many records on XSAVES is cheaper" \
	grep -q '^XSAVES is cheaper from [1-8] records' '/tmp/my reports'/*.txt
check "hwtest names a missing build tree" gives 2 'LINUX=DIR' hwtest
check "hwtest wants root" gives 2 'sudo make hwtest' \
	setpriv --reuid 1000 --inh-caps -all make -s -C /repo hwtest
