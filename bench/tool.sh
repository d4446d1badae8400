#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# This script runs in the guest, and prints the cells of one row of a table. It counts the
# instructions that the tool needs to trace one call, and that addr2line needs to look up one
# address. It then measures whether the tool's memory grows over a million calls.
set -eu

# Print the millions of instructions that a command takes, in user space and in the kernel. The
# command runs twice, so that the counted run finds its files in the page cache.
instructions() {
	"$@" >/dev/null
	perf stat -x, -e instructions -o /tmp/stat -- "$@" >/tmp/out
	grep -q 'kernel/sys\.c:' /tmp/out
	awk -F, '$3 == "instructions" { printf "%d | ", $1 / 1e6 }' /tmp/stat
}

instructions lbrsnap trace do_prlimit --errors -- lbr-calls limit-files 1
instructions addr2line -i -e /build/vmlinux "$(awk '$3 == "do_prlimit" { print $1 }' /build/System.map)"

# The calls are made in rounds. Each starts only when the tool has printed the last, or the tool
# would lose calls.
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
