#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A module's function has its file and line, with KASLR on.
cd "$(mktemp -d)" || exit
fail() { echo "module-lines fail: $*"; exit; }
m=bpf_test_nesting
insmod /build/selftests/$m.ko || fail "(script) no module"
trap 'rmmod $m' EXIT
timeout 90 lbrsnap trace param_attr_store -x --debug-dir /build/selftests -- bash -c "echo 99 >/sys/module/$m/parameters/hit" >out 2>err
cat /proc/cmdline out err; grep ' _text$' /proc/kallsyms
grep -q "$m\.c:[0-9]" out || fail "no line of the module"
echo "module-lines pass"
