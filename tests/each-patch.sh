#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# After each patch, compile the kernel objects whose source the series touches.
. "$(dirname "$0")/../harness/build.sh"
. "$(dirname "$0")/check.sh"

stage_series
base_git() { plain_git -C "$WORK/stock" "$@"; }
last=$(commit_series "$WORK/stock")
mapfile -t sources < <(base_git diff --name-only HEAD "$last" -- '*.c' ':!tools')

compile() {
	local source objects=() stamp
	stamp=$WORK/step.build/passed-$(cat <(base_git rev-parse "$1^{tree}") "$ROOT/.recipe" \
		"$WORK/patched.build/.config" | sha256sum | cut -c1-32)
	[ ! -e "$stamp" ] || return 0

	check_out step "$1"
	for source in "${sources[@]}"; do
		[ ! -e "$WORK/step/$source" ] || objects+=("${source%.c}.o")
	done
	KERNEL=step in_root sh -ec "cp -p /base/patched.build/.config /build
		make -s -C /linux O=/build $JOBS KCFLAGS='-Werror -g0' ${objects[*]}"
	touch "$stamp"
}

for commit in $(base_git rev-list --reverse "HEAD..$last"); do
	check "$(base_git log -1 --format=%s "$commit")" compile "$commit"
done
