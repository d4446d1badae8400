#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# make deb [O=DIR]
# Build a Debian package of the tool, for the release that this machine runs.
. "$(dirname "$0")/../lib.sh"
. "$(dirname "$0")/tool.sh"

need dpkg-shlibdeps dpkg-dev
out=$(absolute "${O:-.}")
mkdir -p "$out" || die "cannot create $out. Choose another O=."
version=$(TZ=UTC git -C "$REPO" log -1 --date=format-local:%Y%m%d.%H%M%S --format=0.%cd 2>/dev/null) ||
	version=0.$(date -u +%Y%m%d.%H%M%S)

umask 022
package=$SCRATCH/debian/lbrsnap
install_tool "$package" /usr
strip "$package/usr/bin/lbrsnap"
gzip -9n "$package"/usr/share/man/man?/*
mkdir -p "$package"/{DEBIAN,usr/share/doc/lbrsnap}
echo 'Copyright the lbrsnap project. See /usr/share/common-licenses/GPL-2.' \
	>"$package/usr/share/doc/lbrsnap/copyright"

cd "$SCRATCH"
echo 'Source: lbrsnap' >debian/control
depends=$(dpkg-shlibdeps -O "$package/usr/bin/lbrsnap")
cat >"$package/DEBIAN/control" <<END
Package: lbrsnap
Version: $version
Architecture: amd64
Maintainer: The lbrsnap project <lbrsnap@example.org>
Installed-Size: $(du -sk "$package/usr" | cut -f1)
Depends: ${depends#*=}
Recommends: libdebuginfod1
Suggests: bpftrace
Section: devel
Priority: optional
Description: show the branches that the kernel took through a function
 lbrsnap reads the CPU's Last Branch Record when a kernel function fails, and
 prints the path with its source lines. It includes a library for bpftrace.
END

dpkg-deb --root-owner-group --build "$package" "$out/lbrsnap_${version}_amd64.deb" >/dev/null
echo "$out/lbrsnap_${version}_amd64.deb"
