#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Print the cover letter for the mails in a directory, with the figures in the docs.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/series.sh"

mails=("$1"/*.patch)
total=${#mails[@]}

cat <<END
From 0000000000000000000000000000000000000000 Mon Sep 17 00:00:00 2001
$(grep -m2 -E '^(From|Date): ' "${mails[-1]}")
Subject: [PATCH ${total//?/0}/$total] bpf, perf/x86: Exact and cheap branch snapshots

END
tr -d '\r' <"$REPO/harness/cover.txt" |
	FIGURES=$(awk -f "$REPO/harness/cover.awk" "$REPO/docs/figures.md") \
	awk '$0 == "<FIGURES>" { $0 = ENVIRON["FIGURES"] } { print }' | sed "s/<BASE>/$BASE/"

echo "The lbrsnap project ($total):"
for mail in "${mails[@]}"; do
	git mailinfo /dev/null /dev/null <"$mail" | sed -n 's/^Subject: /  /p'
done
echo
# Several patches change some of the files.
git_apply_to_files --numstat "${mails[@]}" | awk '{ added += $1; removed += $2; files += !seen[$3]++ }
	END { printf " %d files changed, %d insertions(+), %d deletions(-)\n", files, added, removed }'
