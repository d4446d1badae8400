#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# why.sh [cases | paths]
# This script runs in the guest, and checks lbrsnap why. Each start of the tool is slow there, so a
# few runs serve many checks. check_why.py reads the JSON that is left in /share.
. "$(dirname "$0")/lib.sh"

paths() {
	lbrsnap why --json --path --no-lines readlinkat -- lbr-logged /share/log >/share/paths.json
	cp /proc/kallsyms /share
}
[ "${1:-}" != paths ] || { check "a run with --path ends well" paths; exit; }

modules=/build/tool-modules
insmod $modules/lbr_shapes.ko

# shellcheck disable=SC2016 # The traced shell expands this command.
cases() {
	lbrsnap why --json -o /share/cases.lbr -- sh -ec 'for table in /repo/tests/failures/*.tsv; do
		/share/$(basename $table .tsv); done' >/share/cases.json
}
check "every case fails as it should" cases
[ "${1:-}" != cases ] || exit 0

# shellcheck disable=SC2016 # The traced shell expands this command.
kinds() {
	mkdir -p mnt
	lbrsnap why --json --debug-dir $modules write rmdir 'Ch*' SYS_readlink -- sh -c '
		for shape in passes_on tolerates_below undoes undoes_own_failure goes_through_memory \
			calls_variants folds_checks recurses; do
			echo $shape >/sys/module/lbr_shapes/parameters/run
		done 2>/dev/null
		lbr-compat; lbr-refused; perl -e "readlink q(/etc/passwd)"
		unshare -Urpfm rmdir /proc 2>/dev/null; :' >/share/kinds.json
}
check "a run with modules, threads, 32 bits and a container ends well" kinds

# why_gives STATUS OPTION...
why_gives() {
	local status=0
	lbrsnap why "${@:2}" >out || status=$?
	tail -n 40 out
	[ $status = "$1" ]
}

mount_fails() {
	why_gives 32 -- "${UNPREEMPTED[@]}" mount -t tmpfs -o size=12q none mnt
	tail -n 5 out | grep -A4 '^The failure that most likely ended the command:' >verdict
	grep -E '^mount\[[0-9]+\]: fsconfig\(3, 1, "size", "12q", 0\) = -1 EINVAL$' verdict
	grep -Fx "  because  $(line_of mm/shmem.c shmem_parse_one 'if (*rest)') in shmem_parse_one" verdict
	grep -Fx '           if (*rest)' verdict
	grep -E '^  via      fsconfig > .*vfs_parse_fs_param > shmem_parse_one$' verdict
}
check "the failure that ended the command comes last, with its check" mount_fails
check "equal causes are shown once, with a count" grep -E 'ENOENT  \([0-9]+ times\)$' out

# The C library's search for translations fails later, and with the same error and cause.
symbols_suffice() {
	LANG=de_DE.UTF-8 why_gives 1 --no-lines --path -e enoent -- cat /no/file
	grep -A5 -E '^cat\[[0-9]+\]: openat\(AT_FDCWD, "/no/file", 0, 0\) = -1 ENOENT' out >verdict
	grep -E '^  because  [a-z_.0-9]+\+0x[0-9a-f]+$' verdict
	grep -E '^           \+0x[0-9a-f]+  j[a-z]+ [a-z_.0-9]+\+0x' verdict
	grep -E '^ +path_openat\(\) = -ENOENT$' out
}
check "without lines a check has its instructions, and --path the results" symbols_suffice

bad_program() {
	printf '#!/no/interpreter\n' >program
	chmod +x program
	gives 127 'execve\("./program", .* = -1 ENOENT' lbrsnap why --no-lines -- ./program
}
check "a command that cannot start is explained too" bad_program

nothing_attached_by_why() { bpftool prog show >programs && lacks 'on_function|on_exit' programs; }

# why_in_background OPTION...
why_in_background() {
	rm -f said
	lbrsnap why --no-lines "$@" >out 2>said &
	tracer=$!
	# shellcheck disable=SC2064 # $tracer is meant to be expanded now.
	trap "kill -KILL $tracer 2>/dev/null || :" EXIT
	until_true grep -qs 'Ctrl-C ends it' said
}

running_process() {
	mkfifo go
	sh -c 'read -r _ <go; rmdir /wanted; rmdir /wanted' 2>/dev/null &
	process=$!
	why_in_background rmdir --pid $process --comm RMDIR
	rmdir /unwanted 2>/dev/null || :
	echo >go
	wait $process || :
	kill -INT "$tracer"
	wait "$tracer"
	cat out
	[ "$(grep -c '^rmdir.*rmdir("/wanted")' out)" = 1 ]
	grep '^2 times in all: rmdir' out
	lacks unwanted out
	nothing_attached_by_why
}
check "--pid follows children, and Ctrl-C leaves nothing attached" running_process

killed() {
	why_in_background --comm nobody
	kill -KILL "$tracer"
	wait "$tracer" || :
	until_true nothing_attached_by_why
	lacks . /sys/kernel/tracing/enabled_functions
}
check "SIGKILL leaves nothing attached" killed

shows_cause() {
	symbols_only do_prlimit --cause -n 1 -- lbr-calls limit-order 9 | grep -E '^  because  do_prlimit\+0x'
	lbrsnap trace do_prlimit -x --cause --json -- lbr-calls limit-order 9 |
		grep -F "\"line\":$(line_of kernel/sys.c do_prlimit 'rlim_cur > new_rlim->rlim_max' | cut -d: -f2),\"function\":\"do_prlimit\",\"source\""
}
check "trace --cause names the check" shows_cause

check "a word that is no system call is refused" gives 125 "no system call '/mnt'.*put -- first" lbrsnap why mount /mnt
check "no kernel warning" quiet_kernel
