#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A flood of calls into | head -1. The tracer ends soon after head does, and leaves nothing attached.
cd "$(mktemp -d)" || exit
fail() { echo "flood-head fail: $*"; exit; }
perl -e 'syscall 302, 0, 99, 0, 0 while 1' & flood=$!
trap 'kill $flood' EXIT
timeout -s KILL 45 lbrsnap trace do_prlimit -x --no-lines 2>err | head -n 1 >out
status=${PIPESTATUS[0]}; echo "status $status"; cat out err
grep -q EINVAL out || fail "no first line: $(tail -n 1 err)"
[[ $status = 141 || $status = 125 ]] || fail "status $status"
sleep 1; ! grep -q do_prlimit /sys/kernel/tracing/enabled_functions || fail "still attached"
echo "flood-head pass"
