#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Task names with escape codes, newlines and invalid UTF-8. Text and JSON stay printable ASCII, and the JSON parses.
cd "$(mktemp -d)" || exit
fail() { echo "hostile-comm fail: $*"; exit; }
cat >names.pl <<'P'
for ("\e]0;x\a\e[2J", "a\nb\r\"\\", "\xff\xc0\x80\xed\xa0\x80", "\xc2\x9b31m\x7f", "12345678901234\xe2", "%s%n%s", "", "\xf0\x9f\x98\x80\xe2\x80\xae") {
	$name = $_; syscall 157, 15, $name; syscall 302, 0, 99, 0, 0 }
P
timeout 25 lbrsnap trace do_prlimit -e EINVAL --no-lines -n 1 -- perl names.pl >text 2>err
timeout 25 lbrsnap trace do_prlimit -e EINVAL --no-lines -n 1 --json -- perl names.pl >json 2>>err
grep -a returned text; grep -ao '"comm":.*,"filter' json
[[ $(grep -ac '^do_prlimit returned.*(pid [0-9]*)$' text) = 8 ]] || fail "not 8 whole titles"
! LC_ALL=C grep -aq '[^ -~]' text json err || fail "raw bytes in the output"
[ "$(python3 -Sc 'import json; print(len([json.loads(line) for line in open("json")]))')" = 8 ] || fail "the JSON does not parse"
echo "hostile-comm pass"
