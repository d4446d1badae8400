#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# readlink of a file that is no link. lbrsnap why names the check in do_readlinkat(), although clean-up code follows it.
cd "$(mktemp -d)" || exit
fail() { echo "failing-readlink fail: $*"; exit; }
timeout 200 lbrsnap why readlink -e EINVAL -- perl -e 'readlink "/etc/passwd"' >out 2>err
cat out err
grep -q 'd_is_symlink' out || fail "the check is not named; $(tail -n 1 err)"
echo "failing-readlink pass"
