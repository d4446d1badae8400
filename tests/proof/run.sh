#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# run.sh CPU KERNEL sweep POINTS | run.sh CPU KERNEL soak SNAPSHOTS
# This script runs the sweep or the soak in the guest. docs/proof.md describes both. Besides its
# results, it prints lines that start with "row", from which report.awk makes tables.
. "$(dirname "$0")/../check.sh"
cpu=$1 kernel=$2 mode=$3 size=$4 seed=1
cd /tmp || exit
insmod /build/context_hooks/context_hooks.ko || exit
# These tests raise so many PMIs that perf would throttle them at its default limit.
limit_sample_rate 100000000

# The patched kernel must pass at every point. The stock kernel must fail at some, which shows that
# the sweep can find bugs.
sweep() {
	local status=0
	lbr-proof sweep $seed "$size" >rows 2>errors || status=$?
	# One hook exists only with fprobes, and one scene only on the kvm CPU.
	scenes=$([ "$cpu" = kvm ] && echo 7 || echo 6)
	hooks=$(kernel_has FPROBE && echo 8 || echo 7)
	awk -F '\t' -v kernel="$kernel" -v size="$size" -v hooks="$hooks" -v scenes="$scenes" -v status=$status '
		{ points += $5; failures += $6 }
		kernel != "stock" {
			good = !$6 && $5 && (size || $5 == $4)
			printf "%s sweep of %s, %s: %d of %d points fail\n", good ? "ok" : "not ok", $2, $3, $6, $5
		}
		END {
			good = kernel == "stock" ? NR == scenes && failures : NR == scenes * hooks && !status
			printf "%s sweep is complete: %d of %d points fail\n", good ? "ok" : "not ok", failures, points
		}' rows
	sed 's/^/    /' errors
}

# perf uses the LBR to correct the address in a PEBS sample, and then marks the sample as exact.
# Snapshots must not spoil that. The model puts the true address into the sample's data address, so
# the two can be compared.
exact_samples_are_right() {
	local seconds=0.1
	[ "$size" != 0 ] || seconds=0.4
	lbr-proof storm perf record -q -o data -e cycles:pp -d -c 2003 -a -- sh -c \
		"exec >/dev/ttyS1; echo one-insn-per-tb on; sleep $seconds; echo one-insn-per-tb off"
	perf report -i data -D |
		sed -nE 's/.*RECORD_SAMPLE\(IP, (0x.*)\): .*: (0x.*) period: .* addr: (.*)/\1 \2 \3/p' |
		awk '$1 ~ /^0x4...$/ { exact++; wrong += $2 "" != $3 ""; next } { other++ } END {
			print exact + 0, "exact,", wrong + 0, "of them wrong,", other + 0, "not marked"
			exit wrong || exact < 300 || !other }' >pebs
}

soak() { perf record -q -o /dev/null -b -c 500009 -- lbr-proof soak $seed "$size" >rows; }

if [ "$mode" = sweep ]; then
	sweep
	if [ "$cpu" = snb ] && [ "$kernel" != stock ]; then
		check "PEBS samples beside snapshots are right if marked exact" exact_samples_are_right
		sed 's/^/    /' pebs
	fi
else
	check "soak of $size snapshots" soak
	awk -v size="$size" -f /repo/tests/proof/soak.awk rows
fi

sed "s/^/row\t$cpu\t$kernel\t/" rows
check "no kernel warning in the $mode" quiet_kernel
