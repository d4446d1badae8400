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

# bpftool is meant to fail. Only the tool's own statuses, from 125 to 127, count.
in_guest "$trace 2>&1; [[ \$? != 12[5-7] ]]"
