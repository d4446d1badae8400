#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A flood of calls into /dev/full. The tracer ends by itself with 125 and says that there is no space.
cd "$(mktemp -d)" || exit
fail() { echo "flood-dev-full fail: $*"; exit; }
perl -e 'syscall 302, 0, 99, 0, 0 while 1' & flood=$!
trap 'kill $flood' EXIT
timeout -s KILL 45 lbrsnap trace do_prlimit -x --no-lines >/dev/full 2>err
status=$?; cat err
[ $status = 125 ] && grep -q 'No space left' err || fail "status $status: $(tail -n 1 err)"
echo "flood-dev-full pass"
