#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Started with stdout closed (>&-), the tracer ends with 125 and says that it cannot write.
cd "$(mktemp -d)" || exit
fail() { echo "closed-stdout fail: $*"; exit; }
timeout -s KILL 45 lbrsnap trace do_prlimit -x --no-lines -- perl -e 'syscall 302, 0, 99, 0, 0 for 1..50' >&- 2>err
status=$?; cat err
[ $status = 125 ] && grep -q 'cannot write' err || fail "status $status: $(tail -n 1 err)"
echo "closed-stdout pass"
