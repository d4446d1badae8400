# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

# copy_libraries ROOT PROGRAM...
# Copy the shared libraries that the programs need into ROOT, under the same paths.
copy_libraries() {
	ldd "${@:2}" | grep -oP '\s\K/\S+(?= \(0x)' | sort -u | xargs cp -L --parents -t "$1"
}

# copy_programs ROOT NAME...
# Copy programs from the PATH into ROOT/bin, with their libraries.
copy_programs() {
	local name path
	for name in "${@:2}"; do
		path=$(type -P "$name") || { echo "$name is missing" >&2; return 1; }
		cp -L "$path" "$1/bin/$name"
		[ "$(head -c 2 "$path")" = '#!' ] || copy_libraries "$1" "$path"
	done
}
