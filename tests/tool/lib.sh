# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# These are the helpers for the tool's tests in the guest. Now and then an interrupt puts its own
# branches into a path. Most tests therefore make a call many times and look at the most common
# path, which --summary prints first.
. "$(dirname "${BASH_SOURCE[0]}")/../check.sh"
. "$(dirname "${BASH_SOURCE[0]}")/../../harness/facts.sh"
cd /tmp || exit

# Linux wipes the LBR at a task switch. A test that depends on the records of one single call runs
# its program with this command, so that the program is not preempted.
# shellcheck disable=SC2034 # The tests that source this file use it.
UNPREEMPTED=(chrt --fifo 99)

stops_early() { [ -e /proc/sys/kernel/bpf_branch_snapshot_early ]; }
symbols_only() { lbrsnap trace --no-lines "$@"; }
first_path() { sed '/^$/q' "$@"; }

# usual_path CALL OPTION...
# Trace 40 calls of lbr-calls. Write their most common path to the file "path", and the tool's
# messages to the file "said".
usual_path() {
	lbrsnap trace --summary "${@:2}" -- lbr-calls "$1" 40 >paths 2>said || { cat said; return 1; }
	first_path paths | tee path
	cat said
}

# Print the source of each branch in a path, one on each line.
sources() { awk '$1 ~ /^[0-9]+$/ && / -> / { print $2 }' "$@"; }

# line_of FILE FUNCTION TEXT
# Print FILE:LINE for the first line with TEXT from the start of that kernel function on. The tests
# look lines up because their numbers differ between kernels.
line_of() {
	awk -v file="$1" -v name="$2" -v text="$3" '$0 ~ "^[a-z].*[ *]" name "\\(" && !/;$/ { found = 1 }
		found && index($0, text) { print file ":" NR; exit }' "/linux/$1" | grep .
}

# until_true COMMAND...
# Repeat COMMAND until it succeeds, for up to five minutes. Use this to wait for another process.
until_true() {
	local deadline=$((SECONDS + 300))
	until "$@"; do
		[ $SECONDS -lt $deadline ] || return 1
		sleep 0.2
	done
}

# trace_in_background OPTION...
# Start lbrsnap trace, put its PID into $tracer, and return once its probes are attached.
trace_in_background() {
	rm -f said
	lbrsnap trace "$@" >out 2>said &
	tracer=$!
	# shellcheck disable=SC2064 # $tracer is meant to be expanded now.
	trap "kill -KILL $tracer 2>/dev/null || :" EXIT
	until_true grep -qs . said
	grep 'Ctrl-C ends it' said
}

nothing_attached() { bpftool prog show >programs && lacks lbrsnap programs; }
