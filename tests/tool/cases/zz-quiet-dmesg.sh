#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Run last: the kernel has logged no warning, and is not tainted by one.
cd "$(mktemp -d)" || exit
fail() { echo "zz-quiet-dmesg fail: $*"; exit; }
dmesg | tail -n 15
line=$(dmesg | grep -m1 -E 'WARNING|BUG:|Oops|Call Trace|rcu.*stall|lockup|blocked for more|unchecked MSR') && fail "$line"
(( ($(</proc/sys/kernel/tainted) & 512) == 0 )) || fail "tainted by a warning"
echo "zz-quiet-dmesg pass"
