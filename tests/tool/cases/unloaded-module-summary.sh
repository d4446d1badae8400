#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A module is loaded, called and unloaded a second later, before --summary prints. Its branches keep their symbols.
cd "$(mktemp -d)" || exit
fail() { echo "unloaded-module-summary fail: $*"; exit; }
m=bpf_test_nesting
timeout 50 lbrsnap trace param_attr_store -x --summary --no-lines -- bash -c "
	insmod /build/selftests/$m.ko || exit 9
	for i in 1 2 3 4 5; do echo 99 >/sys/module/$m/parameters/hit; done 2>/dev/null
	sleep 2; rmmod $m" >out 2>err
status=$?; cat out err
[ $status = 0 ] || fail "status $status: $(head -n 1 err)"
grep -qF "[$m]" out || fail "no symbol of the module: $(grep -m1 -E ' 0xffff' out)"
echo "unloaded-module-summary pass"
