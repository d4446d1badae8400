#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A glob of about a thousand functions attaches in a few steps, and leaves nothing behind.
cd "$(mktemp -d)" || exit
fail() { echo "glob-thousand fail: $*"; exit; }
hooks() { wc -l </sys/kernel/tracing/enabled_functions; }
glob=${GLOB:-'*_show'} limit=${LIMIT:-200}
wanted=$(grep -cE "^${glob//\*/[^ ]*}( |\$)" /sys/kernel/tracing/available_filter_functions)
lbrsnap trace "$glob" --no-lines >out 2>err & tracer=$!
until grep -qs Ctrl-C err || [ $SECONDS -ge "$limit" ] || ! kill -0 $tracer; do sleep 1; done
attach=$SECONDS nr_fds=$(find /proc/$tracer/fd | wc -l) ready=$(grep -c Ctrl-C err)
kill $tracer; wait $tracer; detach=$((SECONDS - attach))
seen="$wanted functions took $attach s to attach, and $detach s to detach"
echo "$seen"; cat err; sleep 1
[ "$(hooks)" = 0 ] || fail "$(hooks) lines are left in enabled_functions"
[[ $ready = 1 && $wanted -gt 500 && $nr_fds -lt 200 ]] || fail "$nr_fds descriptors; stderr: '$(head -n 1 err)'"
echo "glob-thousand pass"
