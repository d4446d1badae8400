#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# package.sh SUITE
# This script runs in the root that builds the packages. It builds the config that configure.sh has
# made, and leaves the packages in /build.
set -eu

mkdir -p /build/linux
cd /build/linux
rm -f ../*.{deb,buildinfo,changes}
cmp -s ../kconfig/.config .config || cp ../kconfig/.config .config
kbuild() { make -C /linux O="$PWD" PAHOLE="$(dirname "$0")/pahole.sh" "$@"; }

# The date makes a later build an upgrade, and gives its files new names.
version=$(kbuild -s kernelversion)
KDEB_PKGVERSION=${version//-/\~}-$(date -u +%Y%m%d.%H%M%S)
# xz would take many minutes over the debug info.
export KDEB_PKGVERSION KDEB_COMPRESS=zstd KDEB_CHANGELOG_DIST=$1 KBUILD_BUILD_HOST=example.org
# The install scripts pass all hook directories to one run-parts, and Debian 12's takes only one.
[ "$1" != bookworm ] || export KDEB_HOOKDIR=/etc/kernel

kbuild -j"$(nproc)" bindeb-pkg
# This package has the name of the distribution's own, and would replace it.
rm -f ../linux-libc-dev_*.deb

# DKMS reads .config to learn how modules are signed, and newer kernels do not package that file.
headers=$(echo ../linux-headers-*.deb)
rm -rf ../headers
dpkg-deb --raw-extract "$headers" ../headers
install -m 644 .config ../headers/usr/src/linux-headers-*/
dpkg-deb --root-owner-group -Zzstd --build ../headers "$headers"
rm -rf ../headers
