#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: perf's own tests of branch stacks, as a test of the model.
. "$(dirname "$0")/check.sh"

# perf finds its shell tests here.
cd /linux/tools/perf || exit
export PATH=/base/perf:$PATH

# The emulator would need hours to print what the default rate gathers.
limit_sample_rate 100

# A skip is no pass.
passes() { gives 0 "$1 *: Ok" perf test -v "$1"; }

for name in "Check branch stack sampling" "perf record LBR tests"; do
	check "$name" passes "$name"
done
