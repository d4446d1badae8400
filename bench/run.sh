#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# make bench
. "$(dirname "$0")/../harness/build.sh"
. "$(dirname "$0")/../harness/boot.sh"

lock_cache
for KERNEL in stock patched; do
	ensure_guest
done
unlock_cache

for CPU in "${LBR_CPUS[@]}"; do
	for KERNEL in stock patched; do
		say "Counting on $CPU, $KERNEL"
		in_guest lbr-bench | sed "s/^/$CPU\t$KERNEL\t/"
	done
done >"$SCRATCH/counts"

echo "$(base_version). Exact counts from the LBR model, not from silicon."
awk -f "$REPO/bench/limits.awk" -f "$REPO/bench/report.awk" "$SCRATCH/counts"
