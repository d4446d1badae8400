#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# make mbox O=DIR
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/series.sh"

[ "${O:-}" ] || die "say where the patches go: make mbox O=DIR"
out=$(absolute "$O")
stage_series

# Leftovers would end up in git am DIR/*.patch, and edited ones are someone's work.
for old in "$out"/*.patch; do
	[ ! -e "$old" ] || cmp -s "$old" "$SCRATCH/series/${old##*/}" ||
		die "$old is not from this series as it is now. Remove it, or choose another O=."
done

mkdir -p "$out" || die "cannot create $out. Choose another O=."
for mail in "$SCRATCH/series"/*; do
	cp "$mail" "$out"
	echo "$out/${mail##*/}"
done

# Not a .patch, and not in the list above, because git am stops at a mail without a diff.
cover=$out/0000-cover-letter.eml
"$REPO/harness/cover.sh" "$SCRATCH/series" >"$SCRATCH/cover"
if [ -e "$cover" ] && ! cmp -s "$cover" "$SCRATCH/cover"; then
	say "$cover differs from today's cover letter, and stays. Remove it to get that."
else
	cp "$SCRATCH/cover" "$cover"
	say "The cover letter is $cover"
fi
