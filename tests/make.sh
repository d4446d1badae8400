#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The make targets that boot a guest, as a user types them.
. "$(dirname "$0")/../harness/lib.sh"
. "$(dirname "$0")/check.sh"

tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT
mk() { MAKEFLAGS='' make -s -C "$REPO" BASE="$BASE" CACHE="$CACHE" LINUX="$LINUX" "$@"; }

check "demo shows the line of the check that fired" \
	gives 0 'from fs/namespace.c:[0-9]+ in do_new_mount  \| if \(!fstype\)' mk demo

# shellcheck disable=SC2016 # for the guest's shell
runs_command() {
	mkdir "$tmp/my share"
	if mk run CPU=SPR SHARE="$tmp/my share" >"$tmp/out" 2>"$tmp/err" \
		CMD='x="a  b"; echo "$x" $(nproc); echo oops >&2; dmesg >file; sleep 600 & exit 42'; then
		return 1
	fi
	[ "$(cat "$tmp/out")" = "a  b 2" ]
	grep -qx oops "$tmp/err"
	grep -q 'Error 42' "$tmp/err"
	grep -q 'Architectural LBR' "$tmp/my share/file"
}
check "run passes on output, errors and status" runs_command

check "run reports a guest that dies" gives 2 'guest stopped before' \
	mk run CMD='perl -e "syscall 169, 0xfee1dead, 0x28121969, 0x1234567" # reboot(2)'
check "a write that hardware would refuse ends the run" gives 2 'refuses 0x8000 in MSR 0x1c8' \
	mk run CMD='printf "\0\200\0\0\0\0\0\0" | dd of=/dev/cpu/0/msr bs=8 seek=456B'
check "run refuses an unknown CPU" gives 2 "Choose from: ${LBR_CPUS[*]} v1 none" mk run CPU=p4 CMD=true
check "run refuses an unknown kernel" gives 2 'Choose from: patched stock' mk run KERNEL=old CMD=true

lists_targets() {
	local target
	# shellcheck disable=SC2013 # words are wanted
	for target in $(sed -n 's/^.PHONY: help//p' "$REPO/Makefile"); do
		gives 0 "make $target " mk help
	done
}
check "help lists every target" lists_targets
