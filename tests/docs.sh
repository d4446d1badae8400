#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the toolchain: what the kernel's own tools make of our pages and our MAINTAINERS entry.
# docs.sh BASE
. "$(dirname "$0")/check.sh"

patches=/repo/bases/$1/patches
tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT

# The other pages of bpf/ refer to pages outside it, and so have warnings of their own.
builds_quietly() {
	make -s -C /linux O="$tmp" PYTHONDONTWRITEBYTECODE=1 SPHINXDIRS=bpf htmldocs >"$tmp/log" 2>&1 ||
		{ tail "$tmp/log"; return 1; }
	for page in /repo/Documentation/bpf/*.rst; do
		page=$(basename "$page" .rst)
		grep -q "href=\"$page.html\"" "$tmp/Documentation/output/bpf/index.html"
	done
	lacks branch_snapshot "$tmp/log"
}
check "Sphinx has no warning for our pages" builds_quietly

finds_entry() {
	cd /linux
	sed -n 's|^diff --git a/\(.*\) b/.*|\1|p; s/^new file.*/new/p' "$patches"/*.patch |
		grep -B1 -x new | grep / |
		xargs scripts/get_maintainer.pl --no-git --no-git-fallback --sections --file >"$tmp/sections"
	diff <(cat "$patches"/*.patch | grep -c '^new file') \
		<(grep -cxF "$(head -n 1 /repo/MAINTAINERS)" "$tmp/sections")
}
check "get_maintainer.pl finds our entry for each new file" finds_entry
