#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# make demo
# Boot the guest, and let the tool show why two ordinary commands fail.
. "$(dirname "$0")/../build/build.sh"
. "$(dirname "$0")/boot.sh"

fall_back "$0"
lock_cache
ensure_guest
unlock_cache

echo "$(base_version), $KERNEL, on a modelled $CPU CPU. Emulation makes each command take a while."

# shellcheck disable=SC2016 # The guest's shell expands these variables.
in_guest 'run() { printf "\n# %s\n" "$*"; "$@" 2>&1 || [ $? != 125 ]; }
	run lbrsnap why -- mount -t tmpfs -o size=12q none /mnt &&
	run lbrsnap why -- prlimit --nofile=2000000000 true'
