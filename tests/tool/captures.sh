#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# This script runs in the guest. It makes captures, first as a machine without debug info would.
# check_captures.py reads those that are left in /share.
. "$(dirname "$0")/lib.sh"

modules=/build/tool-modules
details=(--args --time --stack --user-stack --cause)
mv /boot/vmlinux-* /boot/hidden

without_debug_info() {
	lbrsnap trace do_prlimit -x -o 'a capture' -- lbr-calls limit-order 9 limit-files 3 2>said >/share/limits.txt
	grep 'no source lines for vmlinux' said
	[ "$(stat -c %a 'a capture')" = 600 ]
	cp 'a capture' /share/limits.lbr
	mkdir mnt
	gives 32 ' = -1 EINVAL' lbrsnap why -o /share/mount.lbr -- \
		"${UNPREEMPTED[@]}" mount -t tmpfs -o size=12q none mnt
}
check "captures are made without debug info" without_debug_info

without_root() {
	chmod a+r 'a capture'
	setpriv --reuid 65534 --regid 65534 --clear-groups lbrsnap report --no-lines './a capture' >out
	cmp out /share/limits.txt
}
check "a report needs no root" without_root

mv /boot/hidden "/boot/vmlinux-$(uname -r)"

# shellcheck disable=SC2016 # The traced shell expands this command.
with_module() {
	insmod $modules/lbr_shapes.ko
	lbrsnap trace run -x --module lbr_shapes --inside '*' --debug-dir $modules --json -s "${details[@]}" \
		-o /share/module.lbr -- sh -c 'for shape in passes_on tolerates_below undoes; do
			echo $shape >/sys/module/lbr_shapes/parameters/run; done 2>/dev/null; :' >/share/module.json
}
check "a capture is made in a module, with every detail" with_module

keeps_files() {
	echo precious >notes
	gives 125 'notes exists, and is not a capture' lbrsnap trace do_prlimit -o notes -- true
	[ "$(<notes)" = precious ]
	gives 125 no_such_function symbols_only no_such_function -o 'a capture' -- true
	cmp 'a capture' /share/limits.lbr
	gives 125 no_such_function symbols_only no_such_function -o new -- true
	[ ! -e new ]
}
check "a mistake overwrites nothing, and leaves no file" keeps_files
check "a full disk is an error" gives 125 'cannot write /dev/full: No space' symbols_only do_prlimit -o /dev/full -- true

# shellcheck disable=SC2016 # The inner shell expands this command.
killed() {
	trace_in_background do_prlimit --no-lines -x -o killed
	lbr-calls limit-order 3
	until_true sh -c '[ "$(lbrsnap report --no-lines killed 2>/dev/null | grep -c ^do_prlimit)" = 3 ]'
	kill -KILL "$tracer"
	gives 0 'killed was cut short' lbrsnap report --no-lines killed
}
check "a tool that is killed leaves what it had" killed
check "no kernel warning" quiet_kernel
