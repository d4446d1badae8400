#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: the cases for this base's fixes. run.sh CPU KERNEL
. "$(dirname "$0")/../check.sh"

while read -r patch cpu name; do
	[[ $cpu = "$1" && $(compgen -G "/repo/bases/$BASE/patches/????-$patch.patch") ]] || continue
	if [ "$2" = stock ]; then
		check "$name fails without $patch" gives 3 . lbr-fixes "$name"
	else
		check "$name passes with $patch" gives 0 right lbr-fixes "$name"
	fi
done < <(grep '^[^#]' /repo/tests/fixes/list)
