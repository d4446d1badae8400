#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# install.sh install | package
# This script runs in the toolchain. It tests make install or make deb in a fresh clone, which
# includes the checkout's uncommitted changes.
. "$(dirname "$0")/../check.sh"

tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT
export HOME=$tmp/home
cd "$tmp" || exit

mkdir origin home
tar -c -C /repo --exclude=./.git . | tar -x --no-same-owner -C origin
git -C origin init -q
git -C origin add -A
git -C origin -c user.name=Test -c user.email=test@example.org commit -qm checkout
git clone -q "file://$tmp/origin" 'my clone'
mk() { make -s -C "$tmp/my clone" "$@"; }

# has_everything PREFIX
# Succeed if the tool, its manual, the headers, the bpftrace library and the completion are under PREFIX.
has_everything() {
	gives 0 '^Usage: lbrsnap why' "$1/bin/lbrsnap" --help
	gives 0 'LBRSNAP\(8\)' mandoc "$1"/share/man/man8/lbrsnap.8*
	gives 0 'LBRSNAP-CAPTURE\(5\)' mandoc "$1"/share/man/man5/lbrsnap-capture.5*
	diff -r "$1/include" /repo/tools/bpf/lbrsnap/include
	diff -r "$1/share/lbrsnap/example/lbrsnap/" "$1/include/lbrsnap"
	diff -r "$1/share/lbrsnap/lbr" /repo/tools/bpf/lbrsnap/bpftrace/lbr
	[ "$(find "$1/share/lbrsnap" -maxdepth 1 -name '*.bt' | wc -l)" = 4 ]
	[ -e "$1/share/bash-completion/completions/lbrsnap" ]
}

leaves_no_trace() {
	git -C 'my clone' status --porcelain --ignored >traces
	find home -name .cache >>traces
	lacks . traces
}

packages() {
	mk deb O="$tmp/my debs"
	dpkg-deb --field 'my debs'/lbrsnap_*_amd64.deb Depends | grep 'libbpf.*libdw'
	dpkg-deb --contents 'my debs'/*.deb | awk '$2 != "root/root" || $1 ~ /^[^l](....|.......)w/ { exit 1 }'
	mkdir -p root/var/lib/dpkg
	cp /var/lib/dpkg/status root/var/lib/dpkg
	dpkg --root=root --log=/dev/null --force-not-root --install 'my debs'/*.deb 2>&1 | tail -n 3
	has_everything root/usr
}
if [ "$1" = package ]; then
	check "deb gives a package that installs" packages
	check "deb builds no kernel and leaves the clone alone" leaves_no_trace
	exit
fi

# shellcheck disable=SC2016 # The $ and the backquotes must reach make unexpanded.
stages() {
	local stage=$tmp/'a $tage `id`'
	mk install DESTDIR="$stage" PREFIX=/usr
	has_everything "$stage/usr"
}
check "install takes DESTDIR and PREFIX" stages

from_environment() {
	DESTDIR=$tmp/env mk install
	has_everything env/usr/local
	mk install 'PREFIX=~/.local'
	has_everything home/.local
}
check "install takes DESTDIR from the environment, and ~" from_environment

check "install names a missing compiler" gives 2 'apt-get install clang' \
	env CLANG=no-clang make -s -C 'my clone' install DESTDIR="$tmp/none"

check "install builds no kernel and leaves the clone alone" leaves_no_trace

builds_example() {
	cd home/.local/share/lbrsnap/example
	sed -n '/^clang /,/^cc /p' ../../man/man8/lbrsnap.8 | sed 's/\\-/-/g' | bash -e
	[ -x snapshot ]
}
check "the example builds as the manual says" builds_example

installed=(-O2 -g -Wall -Wextra -Werror -I"$HOME/.local/include")
patched_uapi=-I/base/patched/tools/include/uapi

# builds_bpf OPTION...
builds_bpf() {
	local source
	for source in /repo/tests/tool/headers.bpf.c home/.local/share/lbrsnap/example/snapshot.bpf.c; do
		clang --target=bpf "${installed[@]}" "$@" -c -o program.o $source
	done
}

# No system header is on the path for this target, so vmlinux.h must be enough.
with_vmlinux_h() {
	bpftool btf dump file /build/vmlinux format c >vmlinux.h
	builds_bpf -include vmlinux.h -Wno-missing-declarations
}
check "BPF programs build with the headers and vmlinux.h" with_vmlinux_h

with_uapi() {
	builds_bpf -include linux/bpf.h -idirafter /usr/include/x86_64-linux-gnu
	builds_bpf -include linux/bpf.h -idirafter /usr/include/x86_64-linux-gnu $patched_uapi
}
check "BPF programs build with the headers and a stock or patched linux/bpf.h" with_uapi

check "the headers have the kernel's numbers" \
	cc "${installed[@]}" $patched_uapi -fsyntax-only /repo/tests/tool/headers_agree.c

builds_loaders() {
	local compiler header
	for compiler in 'gcc -std=c11 -D_DEFAULT_SOURCE -xc' 'clang -xc' 'g++ -std=c++11 -xc++' 'clang++ -xc++'; do
		for header in arm snapshot; do
			$compiler "${installed[@]}" -fsyntax-only - <<<"#include <lbrsnap/$header.h>"
		done
	done
	g++ "${installed[@]}" -o loader -xc++ /repo/tests/tool/headers.c -lbpf
}
check "each header stands alone in C and C++, and needs only libbpf" builds_loaders

# completes WANTED WORD...
# Succeed if bash completes the last WORD of an lbrsnap command to WANTED.
completes() {
	local COMP_WORDS=(lbrsnap "${@:2}") COMP_CWORD=$(($# - 1)) COMP_LINE="lbrsnap ${*:2}" COMPREPLY
	# shellcheck disable=SC2034 # bash-completion reads this variable.
	local COMP_POINT=${#COMP_LINE}
	set +e
	. /usr/share/bash-completion/bash_completion
	# shellcheck source=/dev/null
	. home/.local/share/bash-completion/completions/lbrsnap
	_lbrsnap
	echo "${COMPREPLY[*]}"
	[ "${COMPREPLY[*]}" = "$1" ]
}
check "completion knows the commands" completes doctor d
check "completion knows the options" completes --summary trace --su
check "completion knows the filters" completes 'k,any_call' hold --filter k,any_c
check "completion knows the errors" completes EINVAL trace --error EINV
