#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# readlink of a file that is no link. The trace shows the check in do_readlinkat(), or says that clean-up has overwritten it.
cd "$(mktemp -d)" || exit
fail() { echo "failing-readlink fail: $*"; exit; }
timeout 90 lbrsnap trace readlink -e EINVAL --source -- perl -e 'readlink "/etc/passwd"' >out 2>err
cat out err
grep -q 'i_op->readlink\|d_is_symlink' out || grep -q 'may not reach the cause' err || fail "the check is not in the path; $(tail -n 1 err)"
echo "failing-readlink pass"
