#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# With user branches on, no user address takes a kernel symbol.
cd "$(mktemp -d)" || exit
fail() { echo "user-addresses-stay-numbers fail: $*"; exit; }
timeout 60 lbrsnap trace openat --entry --filter any_call,u,k --json --no-lines --count 3 -- cat /missing >out 2>err
cat err
python3 -Sc '
import json
ends = [b[side] for line in open("out") for b in json.loads(line)["branches"] for side in ("from", "to")]
user = [end for end in ends if int(end["address"], 16) < 1 << 47]
print(len(user), "user ends")
raise SystemExit(not user or any(end["symbol"] for end in user))' || fail "no user address, or one with a kernel symbol"
echo "user-addresses-stay-numbers pass"
