#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the toolchain: configure /build as tinyconfig plus the named fragments, less
# the options that one of them says the kernel lacks.
set -eu

# Made aside, because a .config that is merely touched rebuilds some files.
aside=/build/kconfig
mkdir -p $aside

cd /repo/harness/config
grep -hE '^(CONFIG_|# CONFIG_.* is not set)' "$@" |
	grep -vwFf <(sed -n 's/^# Lacks://p' "$@" | xargs -r printf 'CONFIG_%s\n') >$aside/wanted

cd /linux
make O=$aside tinyconfig
scripts/kconfig/merge_config.sh -m -O $aside $aside/.config $aside/wanted >/dev/null
make O=$aside olddefconfig

# An option that is not listed at all is off, too.
if grep '^CONFIG_' $aside/wanted | grep -vxFf $aside/.config ||
	sed -n 's/^# \(.*\) is not set$/\1/p' $aside/wanted | grep -wFf - <(grep '^CONFIG_' $aside/.config); then
	echo "This kernel does not take the settings above. Correct harness/config." >&2
	exit 1
fi
cmp -s $aside/.config /build/.config || cp $aside/.config /build/.config
