#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# SIGKILL of the tracer in a flood. The command lives on, nothing stays attached, and the LBR is free for another filter.
cd "$(mktemp -d)" || exit
fail() { echo "sigkill-tracer fail: $*"; exit; }
lbrsnap trace do_prlimit -x --no-lines -n 1 -- perl -e 'open F, ">pid"; print F $$; close F; alarm 55; syscall 302, 0, 99, 0, 0 while 1' >out 2>err & tracer=$!
while [[ ! -s out && $SECONDS -lt 30 ]]; do sleep 0.5; done
kill -KILL $tracer; wait $tracer 2>/dev/null; sleep 1
[ -s pid ] || fail "(script) no command: $(head -n 1 err)"
trap 'kill $(<pid)' EXIT
kill -0 "$(<pid)" || fail "the command died too"
! grep -q do_prlimit /sys/kernel/tracing/enabled_functions || fail "still attached"
timeout 20 lbrsnap hold --filter any_ret -- true 2>err || fail "the LBR is not free: $(head -n 1 err)"
echo "sigkill-tracer pass"
