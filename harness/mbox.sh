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
