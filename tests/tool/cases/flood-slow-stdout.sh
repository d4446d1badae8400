#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# 23,000 calls while nobody reads stdout. Each is printed in the end, or counted as lost.
cd "$(mktemp -d)" || exit
fail() { echo "flood-slow-stdout fail: $*"; exit; }
timeout -s KILL 55 lbrsnap trace do_prlimit -e EINVAL --no-lines -n 1 -- perl -e 'syscall 302, 0, 99, 0, 0 for 1..23000; open F, ">ended"' 2>err |
	{ while [[ ! -e ended && $SECONDS -lt 50 ]]; do sleep 1; done; cat >out; }
status=${PIPESTATUS[0]} shown=$(grep -c returned out) lost=$(sed -n 's/.*lost \([0-9]*\) calls.*/\1/p' err)
echo "status $status, shown $shown"; cat err
[ "$status" != 137 ] || fail "(script) too slow here: $shown shown in 55 s"
[ $((shown + ${lost:-0})) = 23000 ] || fail "$shown shown and ${lost:-0} lost, of 23000"
echo "flood-slow-stdout pass"
