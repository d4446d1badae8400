#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# With ulimit -n 64, one function works, and so does a glob of a hundred. If that must attach one at a time, it ends with 125 and names the limit on open files.
cd "$(mktemp -d)" || exit
fail() { echo "ulimit-files fail: $*"; exit; }
ulimit -n 64
timeout 20 lbrsnap trace do_prlimit -x -- perl -e 'syscall 302, 0, 99, 0, 0' >out 2>err
grep -q 'kernel/sys\.c:' out || fail "one function: $(head -n 1 err)"
timeout 90 lbrsnap trace '__x64_sys_[a-l]*' --no-lines -n 1 -- true >out 2>err || fail "the glob: $(head -n 1 err)"
timeout 90 lbrsnap trace '__x64_sys_[a-l]*' --no-lines --kprobe --no-early -- touch ran >out 2>err
status=$?; cat err
[[ $status = 125 && ! -e ran ]] && grep -qiE 'ulimit|open files|descriptor' err || fail "the glob: status $status, '$(head -n 1 err)'"
echo "ulimit-files pass"
