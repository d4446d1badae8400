#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Two tracers watch one function. Each shows the path that it shows alone.
cd "$(mktemp -d)" || exit
fail() { echo "two-tracers-one-function fail: $*"; exit; }
path() { grep -E '^ *[0-9]+ +do_prlimit\+.* -> ' "$1" | awk '{ print $2 }' | xargs; }
call='syscall 302, 0, 99, 0, 0'
timeout 30 lbrsnap trace do_prlimit -e EINVAL --no-lines -- perl -e "$call" >alone 2>err
timeout 60 lbrsnap trace do_prlimit -e EINVAL --no-lines -- bash -c "lbrsnap trace do_prlimit -e EINVAL --no-lines -- perl -e '$call' >inner" >outer 2>>err
head -n 40 alone outer inner err
[ -n "$(path alone)" ] || fail "(script) no path alone"
[[ $(path outer) = "$(path alone)" && $(path inner) = "$(path alone)" ]] || fail "alone '$(path alone)', together '$(path outer)' and '$(path inner)'"
echo "two-tracers-one-function pass"
