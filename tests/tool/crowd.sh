#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# This script runs in the guest. It checks lbrsnap why on commands that take minutes there.
. "$(dirname "$0")/lib.sh"

# All children are asleep in a system call before the first one fails.
thousand_children() {
	# shellcheck disable=SC2016 # These are Perl's variables.
	lbrsnap why --no-lines --json -e ENOTDIR rmdir read -- perl -MPOSIX -e 'pipe R, W;
		for (1..1000) { fork or close W, <R>, rmdir "/dev/null", POSIX::_exit(0) }
		close W; 1 while wait > 0' >out
	grep -o '"note":.*' out | sort | uniq -c
	[ "$(grep -c '"syscall":"rmdir".*"note":null' out)" = 1000 ]
	lacks . /sys/kernel/tracing/enabled_functions
}
check "each of a thousand children has its failure and its path" thousand_children

unloads() {
	insmod /build/tool-modules/lbr_first.ko
	lbrsnap why --no-lines delete_module -- rmmod lbr_first
}
check "the probes do not keep a command from unloading a module" unloads

check "no kernel warning" quiet_kernel
