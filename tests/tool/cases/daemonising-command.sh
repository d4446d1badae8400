#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The command forks a daemon, which makes the call later, and exits. The tracer ends with the command, spares the daemon, and says that a descendant was still running.
cd "$(mktemp -d)" || exit
fail() { echo "daemonising-command fail: $*"; exit; }
timeout 40 lbrsnap trace ksys_sync --no-lines -- perl -e 'if ($pid = fork) { open F, ">pid"; print F $pid; exit }
	syscall 112; close STDOUT; close STDERR; sleep 1; syscall 162; sleep 50' >out 2>err
status=$?; cat out err
trap 'kill $(<pid)' EXIT
[ $status = 0 ] || fail "status $status: $(head -n 1 err)"
kill -0 "$(<pid)" || fail "the daemon is dead"
grep -q returned out || grep -qiE 'descendant|still running|daemon|background' err || fail "the daemon makes the call a second later, and all that is said is '$(head -n 1 err)'"
echo "daemonising-command pass"
