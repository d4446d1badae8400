#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# This script runs in the guest. It checks that lbrsnap trace shows all the branches that the kernel
# took in the traced function, and none of the tracer's.
. "$(dirname "$0")/lib.sh"

# finds_check CALL SYSCALL FILE FUNCTION TEXT
# The tool must show the line with TEXT as the check that made CALL fail. Calls that fail with the
# same error are made a different number of times, so the count shows that the line is CALL's.
finds_check() {
	local line
	line=$(line_of "${@:3}")
	awk -v call="__x64_sys_$2" 'BEGIN { RS = ""; ORS = "\n\n" } index($0, call)' failures >paths
	cat paths
	[ "$(grep -F "from $line" paths | grep -cF "$5")" -ge 1 ]
	awk -v line="from $line" 'BEGIN { RS = "" } index($0, line " ") && !/in between/ { print $1 }' paths |
		awk -v most="${counts[$1]}" '$1 > most - 5 && $1 <= most { found = 1 } END { exit !found }'
}

declare -A counts=([map-size]=30 [perf-format]=30 [perf-sample]=20 [mmap-write]=30 [mmap-read]=20
	[ip-ttl]=30 [mount-flags]=30 [mount-type]=20)
# shellcheck disable=SC2046 # The list is meant to be split into words.
lbrsnap trace bpf perf_event_open mmap setsockopt mount --errors --source --summary \
	--inside 'array_map_alloc*' '_*_sys_bpf' perf_copy_attr do_mmap '*ip_setsockopt' path_mount -- \
	lbr-calls $(for call in "${!counts[@]}"; do echo "$call ${counts[$call]}"; done) >failures 2>said

while read -r call syscall file function text; do
	check "$syscall, $call: shows $text" finds_check "$call" "$syscall" "$file" "$function" "$text"
done <<'END'
map-size	bpf		kernel/bpf/arraymap.c	array_map_alloc_check	if (attr->max_entries == 0
perf-format	perf_event_open	kernel/events/core.c	perf_copy_attr		if (attr->read_format & ~
perf-sample	perf_event_open	kernel/events/core.c	perf_copy_attr		if (attr->sample_type & ~
mmap-write	mmap		mm/mmap.c		do_mmap			f_mode & FMODE_WRITE))
mmap-read	mmap		mm/mmap.c		do_mmap			if (!(file->f_mode & FMODE_READ))
ip-ttl		setsockopt	net/ipv4/ip_sockglue.c	do_ip_setsockopt	val != -1 && (val < 1
mount-flags	mount		fs/namespace.c		path_mount		if (flags & MS_NOUSER)
mount-type	mount		fs/namespace.c		do_new_mount		if (!fstype)
END

check "--inside takes the innermost function that failed" \
	grep -qE '^[0-9]+ times: array_map_alloc_check returned -22 \(EINVAL\), inside __x64_sys_bpf$' failures

blames_no_earlier_call() {
	symbols_only bpf -x --inside array_map_alloc_check -- lbr-calls map-size 1 bpf-command 1 >out
	[ "$(awk '/returned/ { print $1 }' out | xargs)" = 'array_map_alloc_check __x64_sys_bpf' ]
}
check "--inside does not blame what failed in an earlier call" blames_no_earlier_call

# The system call's wrapper only jumps to its body, so the tool must show the body's branches too.
# The target of the deciding jump has the line of another check, so the tool must print the line of
# the jump itself first.
through_wrapper() {
	local line
	line=$(line_of kernel/events/core.c perf_copy_attr 'if (attr->read_format & ~')
	usual_path perf-format perf_event_open -x
	grep -q ' __do_sys_perf_event_open+' path
	grep -B1 -A1 -x "      from $line" path | cut -c3-10 | xargs | grep -qE '^[0-9]+ perf from to$'
}
check "a system call's body is shown, and a jump's own line first" through_wrapper

# When the records do not reach back to the check, the tool suggests a command that looks deeper.
# Each call through a pointer takes one more such command, so the test follows up to two.
looks_deeper() {
	local line command
	line=$(line_of fs/namespace.c do_new_mount 'if (!fstype)')
	usual_path mount-type mount -x --no-early
	lacks "from $line" path
	for _ in 1 2; do
		command=$(grep -A1 'To look deeper:' said | tail -n 1)
		eval "$command" >paths 2>said
		! grep -q "from $line" paths || return 0
	done
	return 1
}
check "the command that it suggests finds the check" looks_deeper

# same_path OPTION...
# The path must be the same as $expected. That comes from the default hook with nothing trimmed,
# where the function's own branches are easy to pick out.
same_path() {
	usual_path limit-files --no-lines do_prlimit -x "$@"
	[ "$(sources path)" = "$expected" ]
}
usual_path limit-files --no-lines do_prlimit -x --all >/dev/null
expected=$(sources path | grep '^do_prlimit+')
check "the function takes several branches" test "$(wc -l <<<"$expected")" -ge 3
check "fexit shows just those" same_path
if stops_early; then
	check "so does a late fexit" same_path --no-early
	check "so does a kretprobe" same_path --kprobe
fi
check "so does a late kretprobe" same_path --kprobe --no-early

without_jit_symbols() {
	sysctl net.core.bpf_jit_kallsyms=0
	trap 'sysctl net.core.bpf_jit_kallsyms=1' EXIT
	same_path --no-early
	lacks '\[bpf]' /proc/kallsyms
}
check "so does fexit where kallsyms hides JITed code" without_jit_symbols

beside_neighbour() {
	lbr-probes neighbour lbrsnap trace --no-lines do_prlimit -x --summary -- lbr-calls limit-files 40 |
		first_path >path
	cat path
	[ "$(sources path)" = "$expected" ] || { ! stops_early && grep -q 'the history is lost' path; }
}
check "a neighbour's 40 branches are not in the path" beside_neighbour

# An exit probe also runs code at the function's entry. The tool must leave those records out, so
# that the function's first branch directly follows the caller's call.
trims_entry_half() {
	symbols_only do_prlimit -x -- lbr-calls limit-files 20 >out
	awk 'BEGIN { RS = "" } !/in between|reach back/ { last = $0 } END { print last }' out | tee path
	grep -A1 -E -- '-> do_prlimit\+0x0( |$)' path | sources | tail -n 1 | grep -xF "${expected%%$'\n'*}"
	grep -qE "^  [0-9]+ records of the tracer's between these are left out$" path
	grep -qE '^ +[0-9]+  [^ ]+ +-> [^ ]+  [0-9]+ cycles' path
	grep -q '  mispredicted$' out
}
check "the tracer's entry half is trimmed and counted" trims_entry_half

check "a user address stays a number" gives 0 '^ +[0-9]+  0x[0-9a-f]{1,12} +-> entry_SYSCALL_64\+0x0' \
	symbols_only readlink --entry -- lbr-calls readlink 9

# ends_in CALL TITLE FUNCTION OPTION...
# The path must have this TITLE, and its newest branch must lead into FUNCTION.
ends_in() {
	usual_path "$1" --no-lines "${@:4}"
	grep -qE "^[0-9]+ times: $2$" path
	grep -e ' -> ' path | tail -n 1 | grep -qE -- "-> ($3)"
}
check "--entry ends with the call" ends_in limit-files 'do_prlimit was called' 'do_prlimit\+0x0$' \
	do_prlimit --entry
check "so does a late kprobe" ends_in limit-files 'do_prlimit was called' 'do_prlimit\+0x0$' \
	do_prlimit --entry --kprobe --no-early
check "a tracepoint ends in its function" ends_in rename 'task:task_rename was hit' __set_task_comm \
	tracepoint:task:task_rename
check "a system call's tracepoint has its error" \
	ends_in readlink 'syscalls:sys_exit_readlink returned -22 .EINVAL.' 'syscall_|trace_sys|do_syscall' \
	syscalls:sys_exit_readlink -x

check "no kernel warning" quiet_kernel
