#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# make apply LINUX=DIR: all of the series, or nothing
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/series.sh"

[ "$LINUX" ] || die "say which tree to patch: make apply LINUX=DIR"
check_linux_version "$LINUX"
stage_series

mapfile -t files < <(added_files)
present=()
for file in "${files[@]}"; do
	[ ! -e "$LINUX/$file" ] || present+=("$file")
done
[ ${#present[@]} != ${#files[@]} ] ||
	die "applied already: $LINUX has the series. To update it, start from the unpatched base."
[ ${#present[@]} = 0 ] ||
	die "conflict: $LINUX already has ${present[0]}, which the series adds." \
		"Move it away, or start from the unpatched base."

if [ -e "$LINUX/.git" ]; then
	check_clean "$LINUX"
	commit=$(commit_series "$LINUX")
	git -C "$LINUX" merge --quiet --ff-only --no-overwrite-ignore "$commit"
	git -C "$LINUX" --no-pager log --oneline --reverse ORIG_HEAD..HEAD
else
	# As one input, git checks every patch before it writes a file.
	cat "$SCRATCH/series"/* |
		GIT_CEILING_DIRECTORIES=${LINUX%/*} git -C "$LINUX" apply --whitespace=nowarn ||
		die "conflict: the series does not apply to $LINUX, which is unchanged." \
			"To merge by hand, use make mbox and patch -p1."
fi
echo "Applied the $BASE series to $LINUX"
