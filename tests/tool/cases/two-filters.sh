#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# While one tracer holds every CPU, a second with another --filter is refused by name, and the first goes on unharmed.
cd "$(mktemp -d)" || exit
fail() { echo "two-filters fail: $*"; exit; }
lbrsnap trace do_prlimit -e EINVAL --no-lines --json >out 2>err & first=$!
trap 'kill -KILL $first 2>/dev/null' EXIT
until grep -qs Ctrl-C err || [ $SECONDS -gt 25 ]; do sleep 0.5; done
timeout 25 lbrsnap trace do_prlimit -x --no-lines --filter any_ret -- perl -e 'syscall 302, 0, 99, 0, 0' >out2 2>err2
status=$?
perl -e 'syscall 302, 0, 99, 0, 0 for 1..5'; kill $first; wait $first; cat err err2
[ $status = 125 ] && grep -q 'another LBR user' err2 || fail "the second: status $status, $(head -n 1 err2)"
[ "$(grep -c '"filter":"any,k".*"why_empty":null' out)" = 5 ] || fail "the first has $(grep -c '"why_empty":null' out) good calls of 5"
echo "two-filters pass"
