#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The command drops to uid 1000 and execs a setuid program. Its calls have branches.
cd "$(mktemp -d)" || exit
fail() { echo "setuid-exec fail: $*"; exit; }
chmod 755 .; cp /usr/bin/prlimit plain; cp plain suid; chmod 4755 suid
run() { timeout 25 lbrsnap trace do_prlimit -x --no-lines -n 2 -- setpriv --reuid 1000 --regid 1000 --clear-groups "./$1" --nofile=2000000000 true >"$1.out" 2>"$1.err"; }
run plain; cat plain.out plain.err
grep -q -e ' -> ' plain.out || fail "(script) no branches even without the setuid bit"
run suid; status=$?; cat suid.out suid.err
grep -q 'EPERM' suid.out || fail "the call is missing: $(tail -n 1 suid.err)"
grep -q -e ' -> ' suid.out ||
	fail "status $status, '$(grep -m1 -o 'no branches.*' suid.out)', though no other perf event exists"
echo "setuid-exec pass"
