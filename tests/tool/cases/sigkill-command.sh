#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# SIGKILL of the command. The tracer prints all its calls and ends with 137.
cd "$(mktemp -d)" || exit
fail() { echo "sigkill-command fail: $*"; exit; }
timeout 45 lbrsnap trace do_prlimit -e EINVAL --no-lines -n 1 -- perl -e 'syscall 302, 0, 99, 0, 0 for 1..100; kill KILL => $$' >out 2>err
status=$?; cat err
[[ $status = 137 && $(grep -c returned out) = 100 ]] || fail "status $status, $(grep -c returned out) of 100 calls"
echo "sigkill-command pass"
