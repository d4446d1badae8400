#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# make demo
. "$(dirname "$0")/build.sh"
. "$(dirname "$0")/boot.sh"

lock_cache
ensure_guest
unlock_cache

trace='lbrsnap trace array_map_alloc_check -- bpftool map create /sys/fs/bpf/demo \
	type array key 4 value 0 entries 1 name demo'

cat <<END
$(base_version), $KERNEL, on a modelled $CPU CPU. bpf() is about to refuse an array map with
EINVAL, which has many causes. The branches show which test sent it to the error path.

# $trace
END

# bpftool is meant to fail; only the tool's own statuses, 125 to 127, count. Code
# runs slowly the first time under emulation, and so often meets a timer interrupt,
# whose branches then fill the LBR.
in_guest "for try in {1..8}; do
	$trace >out 2>errors
	status=\$?
	grep -q iret out || break
done
cat errors out
[[ \$status != 12[5-7] ]]"
