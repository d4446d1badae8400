#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# This script runs in the guest. It tests how lbrsnap trace chooses functions and failures, and what
# it can print beside a path. suite.sh has built the modules of module/, and checks the JSON.
. "$(dirname "$0")/lib.sh"

insmod /build/tool-modules/lbr_choices.ko
run='echo >/sys/module/lbr_choices/parameters/run'

titles() { sed -n 's/ in sh (pid [0-9]*)//p' "$@"; }

by_file() {
	ln -s /linux 'moved source'
	lbrsnap trace --list --file ./FS/namespace.c,lbr_choices.c,'/tmp/moved source/kernel/time/*' \
		--file sched/rt.c,/linux/mm/mlock.c --exclude 'umount2,path_um*' >out
	grep -x path_mount out
	grep -x __x64_sys_mount out
	grep -Fx 'choice_find [lbr_choices]' out
	grep -x __x64_sys_mlock out
	grep -x hrtimer_nanosleep out
	# Another file includes rt.c, so only the function's declaration leads here.
	grep -x enqueue_task_rt out
	lacks '^(__x64_sys_umount|path_umount|vfs_read|enqueue_task_dl|do_prlimit)$' out
}
check "--file takes a path in any form, and --exclude leaves functions out" by_file

by_module() {
	lbrsnap trace --list mount --module LBR-choices.ko --inside 'choice_*' --exclude choice_takes \
		-- touch ran >out
	diff - out <<-END
		__x64_sys_mount
		choice_find [lbr_choices] (inside)
		choice_passes_on [lbr_choices] (inside)
	END
	[ ! -e ran ]
}
check "--module narrows the globs of --inside, and --list runs no command" by_module

lists_json() {
	lbrsnap trace --list --json 'task:*' do_prlimit --exclude 'task:task_[np]*' >/share/list.json
	grep -F '{"target":"task:task_rename","module":null,"address":null,"inside":false}' /share/list.json
	lacks task_newtask /share/list.json
}
check "--exclude leaves tracepoints out" lists_json

check "a module that is not loaded is called that" gives 125 "no loaded module matches 'nope'" \
	lbrsnap trace --module nope
check "a file without functions is called that" gives 125 "no function comes from a file 'nope.c'" \
	lbrsnap trace --list --module lbr_choices --file nope.c
check "a function outside the module is refused" gives 125 'only functions outside --module' \
	symbols_only --list do_prlimit --module lbr_choices
check "--false wants a bool" gives 125 'returns no bools. Try --null' \
	symbols_only --list --false choice_find

zeros() {
	symbols_only --module lbr_choices --null --false -- sh -c "$run" >out
	titles out | diff - <(printf '%s\n' 'choice_find returned NULL' 'choice_allows returned false')
}
check "--null and --false keep only those results" zeros

null_and_errors() {
	symbols_only choice_find choice_takes --null -x --kprobe --args -- sh -c "$run" >out
	[ "$(titles out | cut -d' ' -f1,3 | xargs)" = \
		'choice_find -22 choice_find NULL choice_takes -22 choice_takes -22' ]
	[ "$(grep -c '^  arguments unknown: a kretprobe' out)" = 4 ]
}
check "--null adds to --errors, and a kretprobe makes up no arguments" null_and_errors

has_arguments() {
	grep -E '^  arguments: small=-2, big=4000000000, flag=true, text="a\\x22\\x1b\\x0a", missing=0x0, too_long="x{254}"\.\.\.$' out
}

in_text() {
	TZ=UTC lbrsnap trace choice_passes_on -x --inside choice_takes --args --time --stack -c 1 \
		-- sh -c "$run" >out
	cat out
	grep -E '^[0-9]{2}:[0-9]{2}:[0-9]{2}\.[0-9]{6} choice_takes returned -22 .*inside choice_passes_on' out
	has_arguments
	sed '1,/kernel stack:/d' out >stack
	[ "$(awk -F '[ +]+' '/^    [^ ]/ { print $2 }' stack | head -n 3 | xargs)" = \
		'choice_passes_on run param_attr_store' ]
	sed -n 2p stack | grep "at .*lbr_choices.c:$(grep -n '= choice_takes' /repo/tests/tool/module/lbr_choices.c | cut -d: -f1)$"
	lacks 'bpf|trampoline' stack
}
check "a callee comes with its time, its arguments and its stack" in_text

at_entry() {
	symbols_only choice_takes readlink task:task_rename --entry --kprobe --args -- \
		sh -c "$run; lbr-calls readlink 1 rename 1" >out
	cat out
	has_arguments
	grep -E '^  arguments: path="/tmp", buf=.*, bufsiz=0$' out
	grep -F 'comm="a\x22\x5c\x1b[2J\x0a\xc3\xa9\xff"' out
}
check "kprobes, system calls and tracepoints have arguments" at_entry

# The shell waits for the output, so that its mappings can still be read.
in_json() {
	date +%s%N >/share/times
	symbols_only choice_find choice_takes chdir --null -x --json --args --time --stack \
		--user-stack -- sh -c "$run; cd /nowhere
			until grep -q chdir /share/details.json; do sleep 0.1; done" >/share/details.json
	date +%s%N >>/share/times
}
check "all of that can be JSON" in_json

by_stack() {
	symbols_only choice_passes_on --summary --stack -- sh -c "$run" >out
	[ "$(grep -c '^1 time: choice_passes_on' out)" = 2 ]
}
check "a summary keeps different stacks apart" by_stack

wastes_nothing() {
	local options
	for options in '' '--args --stack --user-stack'; do
		# shellcheck disable=SC2086 # The options are meant to be split.
		symbols_only do_prlimit -x --no-early $options -- lbr-calls limit-files 9 |
			awk '/went to reaching/ { print $1 }' | sort -n | head -n 1
	done >wasted
	cat wasted
	[ "$(wc -l <wasted)" = 2 ] && [ "$(uniq wasted | wc -l)" = 1 ]
}
check "arguments and stacks waste no record" wastes_nothing

check "no kernel warning" quiet_kernel
