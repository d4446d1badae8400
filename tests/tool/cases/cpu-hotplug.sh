#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CPU 1 goes offline and online three times during a trace of all tasks. A second after each, calls on it have branches.
cd "$(mktemp -d)" || exit
fail() { echo "cpu-hotplug fail: $*"; exit; }
online=/sys/devices/system/cpu/cpu1/online
lbrsnap trace do_prlimit -e EINVAL --no-lines -n 1 >out 2>err & tracer=$!
trap 'echo 1 >$online; kill -KILL $tracer 2>/dev/null' EXIT
until grep -qs Ctrl-C err || [ $SECONDS -gt 25 ]; do sleep 0.5; done
for _ in 1 2 3; do
	echo 0 >$online && echo 1 >$online || fail "(script) no hotplug"
	sleep 1; taskset -c 1 perl -e 'syscall 302, 0, 99, 0, 0 for 1..5'
done
kill $tracer; wait $tracer; status=$?; cat err
[[ $status = 0 && $(grep -c -e ' -> ' out) = 15 ]] || fail "status $status, $(grep -c -e ' -> ' out) of 15 calls have branches; $(grep -m1 'no branches' out)"
echo "cpu-hotplug pass"
