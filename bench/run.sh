#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# make bench
# Count on the stock and the patched kernel, on each modelled CPU, and print the tables.
. "$(dirname "$0")/../harness/build/build.sh"
. "$(dirname "$0")/../harness/vm/boot.sh"

fall_back "$0"
lock_cache
for KERNEL in stock patched; do
	ensure_guest
done
unlock_cache

for CPU in "${LBR_CPUS[@]}"; do
	say "Counting on $CPU, which takes a few minutes"
	# spr-msr wastes the same records as spr.
	command="lbr-bench $([ "$CPU" != spr-msr ] || echo --cost-only)"
	KERNEL=stock in_guest "$command" >"$SCRATCH/stock" &
	KERNEL=patched in_guest "$command" >"$SCRATCH/patched"
	wait $!
	for KERNEL in stock patched; do
		sed "s/^/$CPU\t$KERNEL\t/" "$SCRATCH/$KERNEL"
	done
done >"$SCRATCH/counts"

say "Counting the tool's start-up, and its memory over a million calls"
for KERNEL in ${HAS_MAINLINE_HELPER:+stock} patched; do
	CPU=skl in_guest /repo/bench/tool.sh >"$SCRATCH/tool-$KERNEL" &
	guests+=($!)
done
for guest in "${guests[@]}"; do wait "$guest"; done

# A clock that counts instructions keeps the traced timer ticks as rare as on hardware.
say "Counting the same for lbrsnap why"
guests=()
for KERNEL in stock patched; do
	CPU=skl INSTRUCTION_CLOCK=1 in_guest '/repo/bench/why.sh counts; /repo/bench/why.sh memory' \
		>"$SCRATCH/why-$KERNEL" &
	guests+=($!)
done
for guest in "${guests[@]}"; do wait "$guest"; done

awk -f "$REPO/bench/rows.awk" -f "$REPO/bench/picture.awk" "$SCRATCH/counts" >"$CACHE/waste.svg"
say "The picture for docs/ is $CACHE/waste.svg"

echo "$(base_version). Exact counts from the LBR model, not from silicon."
awk -v waste_file="$BASE_DIR/waste" -f "$REPO/bench/rows.awk" -f "$REPO/tests/limits/limits.awk" \
	-f "$REPO/bench/report.awk" "$SCRATCH/counts" || behind_stock=yes

printf '\nThe tool, on skl\n\n'
echo '| kernel | one traced call, million instructions | addr2line -i | kB after 10,000 calls | after 1,000,000 |'
echo '| --- | --- | --- | --- | --- |'
for KERNEL in ${HAS_MAINLINE_HELPER:+stock} patched; do
	echo "| $KERNEL | $(<"$SCRATCH/tool-$KERNEL") |"
done

printf '\nlbrsnap why, on skl\n\n'
echo '| kernel | start and exit, million instructions | with source lines | one hit in another task | kB after 50,000 calls | after 1,000,000 |'
echo '| --- | --- | --- | --- | --- | --- |'
for KERNEL in stock patched; do
	echo "| $KERNEL | $(<"$SCRATCH/why-$KERNEL")"
done

printf "\nThe kernel's size\n\n| what | stock | patched |\n| --- | --- | --- |\n"
paste <(printf '%s\n' 'bytes of code' 'iterators with an early stop' 'bytes of those iterators') \
	<(KERNEL=stock in_root /repo/bench/size.sh) <(KERNEL=patched in_root /repo/bench/size.sh) |
	sed 's/\t/ | /g; s/.*/| & |/'

[ -z "${behind_stock:-}" ] || die "a full snapshot costs more than on stock; see above."
