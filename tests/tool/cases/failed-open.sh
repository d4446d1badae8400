#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# An open of a missing file. The default trace reaches the lookup that failed.
cd "$(mktemp -d)" || exit
fail() { echo "failed-open fail: $*"; exit; }
timeout 90 lbrsnap trace openat -e ENOENT -- perl -e '$0 = "opener"; open F, "/tmp/missing"' >out 2>err
awk 'BEGIN { RS = "" } / in opener / { print }' out >mine; grep -e returned -e ' -> ' mine; cat err
[ -s mine ] || fail "(script) no call"
grep -qE 'step_into|lookup_open|open_last_lookups|path_openat' mine || fail "the path holds only clean-up code"
echo "failed-open pass"
