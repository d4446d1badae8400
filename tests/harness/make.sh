#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Test the make targets that boot a guest, by calling them as a user would.
. "$(dirname "$0")/../../harness/lib.sh"
. "$(dirname "$0")/../check.sh"

tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT
mk() { MAKEFLAGS='' make -s -C "$REPO" BASE="$BASE" CACHE="$CACHE" LINUX="$LINUX" "$@"; }

check "demo shows the line of the check that fired" \
	gives 0 'because  kernel/sys.c:[0-9]+ in do_prlimit' mk demo

# shellcheck disable=SC2016 # The guest's shell expands these variables.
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
check "run refuses an unknown CPU" gives 2 "Choose from: ${LBR_CPUS[*]} ${OTHER_CPUS[*]}" mk run CPU=p4 CMD=true
check "run refuses an unknown kernel" gives 2 'Choose from: patched stock' mk run KERNEL=old CMD=true

lists_targets() {
	local target
	# shellcheck disable=SC2013 # The list is meant to be split into words.
	for target in $(sed -n 's/^.PHONY:\( help\)\?//p' "$REPO/Makefile"); do
		gives 0 "make $target " mk help
	done
}
check "help lists every target" lists_targets

# in_copy COMMAND...
# Run COMMAND in a copy of the checkout, which it may change.
in_copy() {
	local copy
	copy=$(mktemp -d "$tmp/checkout.XXXXXX")
	tar -c -C "$REPO" --exclude=./.git --format=posix . | tar -x -C "$copy"
	cd "$copy"
	"$@"
}

mk_here() { MAKEFLAGS='' make -s CACHE="$CACHE" "$@"; }

# Add a base 99.0, whose source Debian does not have, so that it becomes the default. Remove all
# other bases except $BASE, so that falling back needs no new kernel build.
add_unserved_base() {
	find bases -mindepth 1 -maxdepth 1 ! -name "$BASE" -exec rm -r {} +
	cp -R "bases/$BASE" bases/99.0
}

falls_back() {
	add_unserved_base
	mk_here run CMD='uname -r' >out 2>&1
	grep "no longer serves the source of Linux 99.0, so this uses Linux $BASE" out
	grep "^$BASE\." out
}

skips_base() {
	add_unserved_base
	mk_here test ONLY=^model >out
	grep '^skip every suite, 99.0: Debian no longer serves' out
	grep "^ok model, $BASE: " out
	tail -n 1 out | grep -E '^[1-9][0-9]* passed, 0 failed, 1 skipped$'
	gives 2 'no longer serves the source of Linux 99.0. Name a git tree' mk_here demo BASE=99.0
}

# The mock of apt-get answers as it would if the mirror's Release file had expired.
# shellcheck disable=SC2016 # download.sh expands $PATH when it runs.
mirror_fault_is_not_gone() {
	add_unserved_base
	mkdir mocks
	printf '%s\n' '#!/bin/sh' 'echo "E: Release file is expired"; exit 100' >mocks/apt-get
	chmod +x mocks/apt-get
	sed -i '/^set -eu/a PATH=/repo/mocks:$PATH' harness/build/download.sh
	gives 2 'cannot ask the Debian mirror for Linux 99.0' mk_here test ONLY=^model
}

refuses_qemu() {
	sed -i '/define KNOWN_PLUGIN_VERSION/s/[0-9]*$/1/' model/plugin.c
	gives 2 'QEMU emulator version [0-9.]+ .* the model knows only version 1' mk_here demo BASE="$BASE" LINUX="$LINUX"
}

# These checks need Debian's source of $BASE to fall back on, which may be missing with LINUX=.
if [ -z "$LINUX" ]; then
	check "run falls back to a base that is served" in_copy falls_back
	check "test skips a base that is gone" in_copy skips_base
	check "a faulty mirror does not make a base count as gone" in_copy mirror_fault_is_not_gone
fi
check "demo refuses a QEMU with another plugin interface" in_copy refuses_qemu
