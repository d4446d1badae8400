#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The command has ended and nobody reads stdout (a pager). Repeated SIGINT and SIGTERM end the tracer, as they do without a command.
cd "$(mktemp -d)" || exit
fail() { echo "stalled-stdout-sigterm fail: $*"; exit; }
mkfifo pipe; exec 3<>pipe
env --default-signal lbrsnap trace do_prlimit -x --no-lines -- perl -e 'syscall 302, 0, 99, 0, 0 for 1..500; open F, ">ended"' >pipe 2>err 3<&- & tracer=$!
trap 'kill -KILL $tracer 2>/dev/null' EXIT
while [[ ! -e ended && $SECONDS -lt 40 ]]; do sleep 0.5; done; sleep 2
[ -e ended ] && kill -0 $tracer || fail "(script) the tracer did not stall: $(head -n 1 err)"
for signal in INT INT TERM TERM; do kill -$signal $tracer 2>/dev/null; sleep 0.5; done; sleep 2
! kill -0 $tracer 2>/dev/null ||
	fail "alive after 2 SIGINT and 2 SIGTERM, in $(cat /proc/$tracer/wchan); its command's state is $(ps -o stat= --ppid $tracer); hooks still attached: $(grep -c do_prlimit /sys/kernel/tracing/enabled_functions)"
echo "stalled-stdout-sigterm pass"
