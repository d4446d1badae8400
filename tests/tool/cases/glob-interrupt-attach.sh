#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Ctrl-C while a large glob attaches one function at a time. The tracer ends promptly, the command never runs, and nothing is left behind.
cd "$(mktemp -d)" || exit
fail() { echo "glob-interrupt-attach fail: $*"; exit; }
env --default-signal lbrsnap trace '*_show' --no-lines --kprobe --no-early -- touch ran >out 2>err & tracer=$!
until fds=(/proc/"$tracer"/fd/*); [[ ${#fds[@]} -gt 100 || $SECONDS -gt 90 ]]; do sleep 0.3; done
child=$(pgrep -xP $tracer lbrsnap) start=$SECONDS
kill -INT $tracer; wait $tracer; status=$? took=$((SECONDS - start)); sleep 1
echo "${#fds[@]} descriptors, status $status after $took s"; cat err
[ ${#fds[@]} -gt 100 ] || fail "(script) it was not attaching"
[ ! -e ran ] || fail "the command ran"
[[ $(ps -o stat= -p "$child") != [RSD]* ]] || fail "its child $child is left"
[ -z "$(</sys/kernel/tracing/enabled_functions)" ] || fail "hooks are left"
[ $took -le 15 ] || fail "took $took s to end"
echo "glob-interrupt-attach pass"
