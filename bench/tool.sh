#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: the tool's start-up beside addr2line's, and its memory. Prints a table's cells.
set -eu

# In millions, of user space and kernel. The second run has the files in memory.
instructions() {
	"$@" >/dev/null
	perf stat -x, -e instructions -o /tmp/stat -- "$@" >/tmp/out
	grep -q 'kernel/sys\.c:' /tmp/out
	awk -F, '$3 == "instructions" { printf "%d | ", $1 / 1e6 }' /tmp/stat
}

instructions lbrsnap trace do_prlimit --errors -- lbr-calls limit-files 1
instructions addr2line -i -e /build/vmlinux "$(awk '$3 == "do_prlimit" { print $1 }' /build/System.map)"

# The tool must have printed a round before the next starts, or it would lose calls.
# With a command, only that is armed, which the model runs much faster.
mkfifo /tmp/json /tmp/go
lbrsnap trace do_prlimit --errors --json --last 1 -- \
	sh -c 'while read -r _; do lbr-calls limit-files 5000 limit-order 5000; done </tmp/go' >/tmp/json &
tracer=$!
exec 3</tmp/json 4<>/tmp/go

for round in {1..100}; do
	echo >&4
	[ "$(head -n 10000 <&3 | wc -l)" = 10000 ]
	case $round in
	1 | 100) sizes+=("$(awk '$1 == "VmRSS:" { print $2 }' /proc/$tracer/status)") ;;
	esac
done
kill $tracer
echo "${sizes[0]} | ${sizes[1]}"
