# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the tool's tests in the guest. An interrupt spoils a path now and then, so most
# make a call many times and look at the usual path, which --summary puts first.
. "$(dirname "${BASH_SOURCE[0]}")/../check.sh"
. "$(dirname "${BASH_SOURCE[0]}")/../../harness/facts.sh"
cd /tmp || exit

stops_early() { [ -e /proc/sys/kernel/bpf_branch_snapshot_early ]; }
symbols_only() { lbrsnap trace --no-lines "$@"; }
first_path() { sed '/^$/q' "$@"; }

# usual_path CALL OPTION...: in the file "path", and all that was said in "said"
usual_path() {
	lbrsnap trace --summary "${@:2}" -- lbr-calls "$1" 40 >paths 2>said || { cat said; return 1; }
	first_path paths | tee path
	cat said
}

# The sources of the branches in a path, one a line
sources() { awk '$1 ~ /^[0-9]+$/ && / -> / { print $2 }' "$@"; }

# line_of FILE FUNCTION TEXT: "FILE:LINE" of the first TEXT in that function of the kernel
line_of() {
	awk -v file="$1" -v name="$2" -v text="$3" '$0 ~ "^[a-z].*[ *]" name "\\(" && !/;$/ { found = 1 }
		found && index($0, text) { print file ":" NR; exit }' "/linux/$1" | grep .
}

# until_true COMMAND...: for what another process is about to do
until_true() {
	for _ in {1..1500}; do
		"$@" && return
		sleep 0.2
	done
	return 1
}

# trace_in_background OPTION...: sets tracer, and returns once it is tracing
trace_in_background() {
	rm -f said
	lbrsnap trace "$@" >out 2>said &
	tracer=$!
	# shellcheck disable=SC2064 # it is known now
	trap "kill -KILL $tracer 2>/dev/null || :" EXIT
	until_true grep -qs . said
	grep 'Ctrl-C ends it' said
}

nothing_attached() { bpftool prog show >programs && lacks lbrsnap programs; }
