#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# 40 tasks sleep in a function that gets a kretprobe by default. Each call is printed.
cd "$(mktemp -d)" || exit
fail() { echo "kretprobe-forty-sleepers fail: $*"; exit; }
f=$(grep -m1 -oE '\b(poll_schedule_timeout|do_poll|do_select|do_nanosleep)\.(constprop|isra)\.[0-9]+$' /proc/kallsyms) || fail "(script) no variant to sleep in"
timeout 50 lbrsnap trace "${f%%.*}" --no-lines --json -n 1 -- perl -e '
	pipe R, W; for (1..40) { next if fork; close W; $r = ""; vec($r, fileno R, 1) = 1; select $r, undef, undef, undef; exit }
	sleep 3; close W; 1 while wait > 0' >out 2>err
status=$? shown=$(grep -c '"hook":"kretprobe"' out)
echo "$f: status $status, shown $shown of 40"; cat err
[ "$shown" -gt 0 ] || fail "(script) no kretprobe hit: $(head -n 1 err)"
[ "$shown" -ge 40 ] || fail "$shown of 40 calls shown"
echo "kretprobe-forty-sleepers pass"
