#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The two kinds of hook give the same branches of the function, and none of the tracer's.
cd "$(mktemp -d)" || exit
fail() { echo "fexit-and-kprobe-agree fail: $*"; exit; }
path() { grep -E '^ *[0-9]+ +do_prlimit\+.* -> do_prlimit' "$1" | awk '{ print $2, $4 }' | tail -n 1; }
for kind in "" --kprobe; do
	timeout 30 lbrsnap trace do_prlimit -e EINVAL --no-lines $kind -- perl -e 'syscall 302, 0, 99, 0, 0' >out$kind 2>>err
done
cat out out--kprobe err
[[ -n $(path out) && $(path out) = "$(path out--kprobe)" ]] || fail "fexit '$(path out)', kretprobe '$(path out--kprobe)'"
! grep -E ' -> ' out--kprobe | grep -qE 'kprobe|rethook|bpf_' || fail "a record of the tracer: $(grep -m1 -E ' -> .*(kprobe|rethook|bpf_)' out--kprobe | xargs)"
echo "fexit-and-kprobe-agree pass"
