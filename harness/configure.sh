#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the toolchain: configure /build as tinyconfig plus the named fragments.
set -eu

cd /linux
fragments=("${@/#//repo/harness/config/}")

# Made aside, because a .config that is merely touched rebuilds some files.
export KCONFIG_CONFIG=/build/.config.new
make O=/build tinyconfig
scripts/kconfig/merge_config.sh -m -O /build "$KCONFIG_CONFIG" "${fragments[@]}" >/dev/null
make O=/build olddefconfig

if grep -hE '^(CONFIG_|# CONFIG_.* is not set)' "${fragments[@]}" | grep -vxFf "$KCONFIG_CONFIG"; then
	echo "This kernel does not take the settings above. Correct harness/config." >&2
	exit 1
fi
cmp -s "$KCONFIG_CONFIG" /build/.config || cp "$KCONFIG_CONFIG" /build/.config
