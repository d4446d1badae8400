#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# programs.sh [all]
# This script runs in the guest, and checks how the tool traces programs and explains crashes.
# check_programs.py reads the JSON that is left in /share.
. "$(dirname "$0")/lib.sh"

mkdir 'my programs'
cp /share/{sample,libsample.so,throws,foreign,split} 'my programs'
cd 'my programs' || exit

line() { grep -n "/\* $2 \*/" "/repo/tests/tool/programs/$1" | cut -d: -f1; }

names_check() {
	lbrsnap trace '../my programs/sample:PARSE()' -x -s -n 2 -- "${UNPREEMPTED[@]}" ./sample 1 -1 x 2 | tee out
	[ "$(grep -c '^parse returned' out)" = 2 ]
	grep -A9 '^parse returned -22 in sample ' out | grep -F "from sample.c:$(line sample.c negative)  | if ("
	grep -A9 '^parse returned -2 in sample ' out | grep -F "from sample.c:$(line sample.c 'no digit')  | if ("
	grep -E ' parse\+0x[0-9a-f]+ \[sample\] +-> parse\+0x' out
}
check "a program's function shows the check that failed" names_check

# The path differs from one process to the next in its addresses only.
counts_paths() {
	lbrsnap trace ./libsample.so:library_check -x --summary -- \
		sh -c 'for i in 1 2 3 4 5 6; do ./sample 1 9; done' | tee out
	first_path out | grep -E '^[4-6] times: library_check returned -1$'
	first_path out | grep -F "from library.c:$(line library.c 'too big')"
}
check "a library's paths are counted over processes that have exited" counts_paths

in_json() {
	lbrsnap trace ./sample:parse,find --json --user-stack -o /share/programs.lbr -- \
		"${UNPREEMPTED[@]}" ./sample 3 7 >/share/returns.json
	lbrsnap trace ./sample:forward --uretprobe -x --json -- "${UNPREEMPTED[@]}" ./sample 3 7 >/share/tail.json
	lbrsnap trace ./sample:parse --entry --args --json --user-stack -- \
		"${UNPREEMPTED[@]}" ./sample 'a"b' >/share/entry.json
	lbrsnap trace './throws:*checked*' --json -- "${UNPREEMPTED[@]}" ./throws >/share/throws.json
}
check "returns, entries and exceptions can be traced" in_json

names_cxx() {
	lbrsnap trace ./throws:space::checked --user-stack -- "${UNPREEMPTED[@]}" ./throws | tee out
	grep '^space::checked returned 5 ' out
	grep -E ' main\+0x[0-9a-f]+ \[throws\] +-> space::checked\+0x0 ' out
	grep -E '^    0x[0-9a-f]+ space::checked\+0x' out
	gives 0 '^space::checked _ZN5space7checkedEi \[' lbrsnap trace ./throws:checked --list
	[ "$(lbrsnap trace ./throws:main --list | cut -d' ' -f1)" = main ]
	gives 0 '^space::twin::main ' lbrsnap trace ./throws:twin::main --list
	gives 125 'leaves nothing' lbrsnap trace './throws:twin::operator()' --exclude 'operator()' --list
	gives 125 'leaves nothing' lbrsnap trace ./throws:checked --exclude space::checked --list
}
check "a function of C++ is chosen and shown by its name in the source" names_cxx

check "a method of Go keeps the brackets in its name" gives 0 '^main\.\(\*File\)\.Close returned 2 ' \
	lbrsnap trace './foreign:main.(*File).Close' -- "${UNPREEMPTED[@]}" ./foreign

hides_moved_arguments() {
	lbrsnap trace ./foreign:reshaped --entry --args -- "${UNPREEMPTED[@]}" ./foreign &>out
	cat out
	grep '^reshaped was called' out
	grep 'does not say where this very function has them' out
	lacks 'unused' out
}
check "the arguments of a static function from Clang are not guessed" hides_moved_arguments

# Only the container has the files, and it is gone before the tool prints anything.
in_container() {
	mkdir -p ../root
	mkfifo ../go
	# shellcheck disable=SC2016 # The inner shell expands this command.
	unshare -m sh -c 'mount -t tmpfs none ../root; cp split libsample.so /share/split.debug ../root
		touch ../ready; read -r _ <../go; exec "$@" ../root/split 1' sh "${UNPREEMPTED[@]}" &
	container=$!
	until_true test -e ../ready
	trace_in_background "/proc/$container/root/tmp/root/split:parse" --entry --json --pid $container -c 1
	kill -STOP "$tracer"
	echo >../go
	until_true test ! -e /proc/"$container"/root/tmp
	kill -CONT "$tracer"
	wait "$tracer"
	cp out /share/container.json
}
check "a program in a container can be traced" in_container

check "a stripped program needs its debug file" gives 125 "no function 'parse'.*stripped" lbrsnap trace ./split:parse -- true
check "--debug-dir finds a program's debug file" gives 0 '^parse \[/tmp/my programs/split\]$' \
	lbrsnap trace ./split:parse --debug-dir /share --list

from_server() {
	# This is SIOCSIFFLAGS with IFF_UP, as the toolchain has no ip command.
	perl -e 'socket S, 2, 2, 0; ioctl S, 0x8914, $r = pack "Z16 s x22", "lo", 1 or die $!'
	mkdir served
	cp /share/split.debug served
	debuginfod -F served -p 8002 -d :memory: -c 1 -C 2 &>/dev/null &
	# shellcheck disable=SC2064 # $! is meant to be expanded now.
	trap "kill -KILL $!" EXIT
	export DEBUGINFOD_URLS=http://127.0.0.1:8002
	until_true env DEBUGINFOD_CACHE_PATH=/tmp/trial sh -c 'rm -rf /tmp/trial; debuginfod-find debuginfo ./split' 2>/dev/null
	gives 0 "from sample.c:$(line sample.c negative)" lbrsnap trace ./split:parse -o split.lbr -- ./split -1 -1 -1 -1
	mv split gone
	gives 0 "from sample.c:$(line sample.c negative)" env DEBUGINFOD_CACHE_PATH=/tmp/other lbrsnap report split.lbr
}
check "debuginfod serves a program's debug file, also to a report" from_server

check "a function that only jumps on needs a uretprobe" gives 125 'no return instruction in forward.*--uretprobe' \
	lbrsnap trace ./sample:forward -- true
check "a function that picks its variant is refused" \
	gives 125 "'strlen' only picks a variant" lbrsnap trace /lib/x86_64-linux-gnu/libc.so.6:strlen -- true
check "a script is refused" gives 125 'is not a program' lbrsnap trace /repo/tests/check.sh:check -- true
check "a missing program is refused" gives 125 'cannot read ./none: No such' lbrsnap trace ./none:main -- true
check "a program needs a slash" gives 125 'write ./sample:parse' lbrsnap trace sample:parse -- true
check "programs and the kernel are not mixed" gives 125 'either a program or the kernel' lbrsnap trace ./sample:parse mmap

crashes=(null-call smash illegal assert null-store catch-abort catch-return survive thread overrun refusal
	null-return null-push retpoline)

# explain_crashes NAME OPTION...
# Some interrupts just before a crash overwrite its branches, so each kind crashes three times.
explain_crashes() {
	lbrsnap why --json -o "/share/$1.lbr" "${@:2}" -- \
		"${UNPREEMPTED[@]}" ./sample forking "${crashes[@]}" "${crashes[@]}" "${crashes[@]}" >"/share/$1.json"
}
check "crashes are explained beside the kernel's failures" explain_crashes crashes
check "crashes are explained with the whole LBR" explain_crashes user-crashes --filter u

comes_last() {
	lbrsnap report -s /share/crashes.lbr >out
	sed -n '/^null-call (pid [0-9]*) died of SIGSEGV: it went to 0x0, where there is no code$/,$p' out >crash
	grep -F "at   sample.c:$(line sample.c 'the call')  | callback();" crash
	grep -q ENOENT out
	lacks ENOENT crash
}
check "crashes come after the failed calls" comes_last

# running_process [WRAPPER...]
# The process makes no system call while it is watched, and its file is gone.
running_process() {
	cp sample spinner
	./spinner spin &
	process=$!
	until_true grep -qx spin /proc/$process/comm
	rm -f spinner said out
	kill -STOP $process
	"$@" lbrsnap hold -- lbrsnap why --pid $process >out 2>said &
	# shellcheck disable=SC2064 # The two PIDs are meant to be expanded now.
	trap "kill -KILL $process $! 2>/dev/null || :" EXIT
	until_true grep -qs 'Ctrl-C ends it' said
	kill -ABRT $process
	kill -CONT $process
	until_true grep -q 'user stack' out
	kill -TERM $!
	wait $!
	cat out said
	grep -E '^spin \(pid [0-9]+\) died of SIGABRT: PID [0-9]+ sent the signal$' out
	grep -F "at   sample.c:$(line sample.c 'the choice')" out
}
check "a running process is explained beside another tracer, after its file is gone" running_process
# shellcheck disable=SC2016 # The inner shell expands this command.
check "a running process is explained on a kernel without BTF" running_process \
	unshare -m sh -c 'mount -t tmpfs none /sys/kernel/btf; exec "$@"' sh

[ "${1:-}" != all ] || check "a process keeps its names through a flood of mappings" \
	gives 0 "from sample.c:$(line sample.c negative)" lbrsnap trace ./sample:parse -e 22 -- ./sample churn -1 -1 -1 -1

check "no uprobe is left" nothing_attached
check "no kernel warning" quiet_kernel
