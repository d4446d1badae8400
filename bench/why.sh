#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# why.sh counts | why.sh memory
# This script runs in the guest, and prints cells of the table for lbrsnap why.
set -eu

# Print the millions of instructions that a command takes, in user space and in the kernel. The
# command runs twice, so that the counted run finds its files in the page cache.
instructions() {
	"$@" &>/dev/null
	perf stat -x, -e instructions -o /tmp/stat -- "$@" &>/dev/null
	awk -F, '$3 == "instructions" { printf "%d | ", $1 / 1e6 }' /tmp/stat
}

# The tool waits for a command of its own, so lbr-unwatched is a task that it does not trace.
counts() {
	instructions lbrsnap why --no-lines -- true
	instructions lbrsnap why -- true

	mkfifo /tmp/started /tmp/done
	alone=$(lbr-unwatched)
	lbrsnap why --no-lines -- sh -c 'echo >/tmp/started; read -r _ </tmp/done' &>/dev/null &
	read -r _ </tmp/started
	printf '%d | ' $(($(lbr-unwatched) - alone))
	echo >/tmp/done
	wait
}

# The calls are made in rounds. Each starts only when the tool has printed the last, or the tool
# would lose calls.
memory() {
	mkfifo /tmp/json /tmp/go
	# shellcheck disable=SC2016 # These are Perl's variables.
	lbrsnap why --json close -e EBADF -- \
		perl -e 'open GO, "/tmp/go"; while (<GO>) { syscall 3, -1 for 1..5000 }' >/tmp/json 2>/dev/null &
	tracer=$!
	exec 3</tmp/json 4<>/tmp/go

	for round in {1..200}; do
		echo >&4
		[ "$(head -n 5000 <&3 | wc -l)" = 5000 ]
		case $round in
		10 | 200) awk '$1 == "VmRSS:" { printf "%d | ", $2 }' /proc/$tracer/status ;;
		esac
	done
	kill $tracer
}

"$1"
