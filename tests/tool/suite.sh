#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# suite.sh PART
# This script runs on the host. It starts one part of the tool's tests, in the guest with $KERNEL or
# in the toolchain.
. "$(dirname "$0")/../../harness/build/cache.sh"
. "$(dirname "$0")/../../harness/vm/boot.sh"

here=/repo/tests/tool

make_share() {
	SHARE=$(mktemp -d "$CACHE/share.XXXXXX")
	trap 'rm -rf "$SHARE"' EXIT
}

# Python must leave no compiled modules in the checkout.
with_tool() { in_root env PATH=/base/bin:/usr/bin PYTHONDONTWRITEBYTECODE=1 "$@"; }

debuginfo() {
	make_share
	# shellcheck disable=SC2016 # The shell in the toolchain expands this script.
	in_root sh -ec 'mkdir -p /usr/lib/debug; cd /share
		strip --strip-debug -o stripped /build/vmlinux
		cp /base/bin/lbrsnap other
		objcopy --only-keep-debug -R ".debug_loc*" -R ".rela*" /build/vmlinux "the kernel"
		zstd -q --rm --fast=4 "the kernel"
		readelf -n /build/vmlinux | awk "/Build ID/ { print \$NF }" >build-id'
	in_guest $here/debuginfo.sh
	in_root $here/check_json.py
}

# Several suites need the modules, and they may start at the same time.
build_modules() {
	in_root flock /build/tool-modules.lock sh -ec "rsync -rc $here/module/ /build/tool-modules
		make -s -C /build M=/build/tool-modules modules"
}

causes() {
	build_modules
	in_guest $here/causes.sh
}

choices() {
	make_share
	build_modules
	in_guest $here/choices.sh
	in_root $here/check_details.py
}

# why [cases]
# Without an LBR that the kernel stops early, a cause need only be among the candidates.
why() {
	local goal=named
	[[ $CPU != none && $KERNEL != stock ]] || goal=listed
	make_share
	build_modules
	in_root make -s -C /repo/tests/failures O=/share
	in_guest "$here/why.sh ${1:-}"
	if [ "$BASE" = "${BASES[0]}" ]; then
		in_root /repo/tests/failures/score.py /share/cases.json /linux $goal
	else
		echo "skip scores: the causes are labelled for another base"
	fi
	[ -z "${1:-}" ] || return 0
	# The model's log has no room for a traced interrupt, so those must be rare.
	INSTRUCTION_CLOCK=1 in_guest "$here/why.sh paths"
	with_tool $here/check_why.py
}

# programs [all]
# The kernel's way to its first hook may leave a program no record. That happens in a ring of 16,
# and with the longer way of nohz_full=, which the distro kernel boots with.
programs() {
	local shared=yes
	[[ $CPU != zen4 && $KERNEL != distro ]] || shared=no
	make_share
	in_root make -s -C $here/programs O=/share
	in_guest "$here/programs.sh ${1:-}"
	with_tool $here/check_programs.py $shared "$KERNEL"
}

captures() {
	make_share
	build_modules
	in_guest $here/captures.sh
	with_tool $here/check_captures.py
}

# stored NR_MUTANTS
stored() {
	mkdir -p "$WORK/sanitized"
	in_root flock /base/sanitized.lock make -s -C /repo/tools/bpf/lbrsnap OUTPUT=/base/sanitized/ \
		CFLAGS='-g -fsanitize=address,undefined -fno-sanitize-recover=all'
	with_tool $here/stored.py /base/sanitized/lbrsnap "$1"
	with_tool $here/tail_calls.py /base/sanitized/lbrsnap
}

crowd() {
	build_modules
	in_guest $here/crowd.sh
}

bpftrace() {
	if [ -z "${BPFTRACE:-}" ]; then
		echo "skip the scripts: no bpftrace was named"
	else
		BPFTRACE=$(realpath "$(absolute "$BPFTRACE")")
		[[ -f $BPFTRACE && -x $BPFTRACE ]] || die "$BPFTRACE is not a program. Check BPFTRACE=."
		SHARE=${BPFTRACE%/*} in_guest "$here/bpftrace.sh /share/$(printf %q "${BPFTRACE##*/}")"
	fi
}

# Boot without the model, once as a VM in a cloud and once as an AMD CPU that has no LBR. The tool
# must name the right cause for each.
other_machines() {
	CPU=none CPU_FLAGS=hypervisor=on in_guest "$here/cpu.sh vm $KERNEL"
	CPU=none CPU_FLAGS=vendor=AuthenticAMD in_guest "$here/cpu.sh zen3 $KERNEL"
}

case $1 in
debuginfo | causes | choices | why | programs | captures | crowd | bpftrace) "$1" ;;
all-programs) programs all ;;
stored) stored 600 ;;
fuzz) stored 20000 ;;
score) why cases ;;
machines) other_machines ;;
old) in_guest "$here/cpu.sh old $KERNEL" ;;
unit) in_root $here/unit.py ;;
install | package) in_root $here/install.sh "$1" ;;
*) in_guest "$here/$1.sh" ;;
esac
