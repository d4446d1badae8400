#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the toolchain: unpack Debian's kernel source. download.sh BASE SCRATCH_DIR TREE
set -eu

# shellcheck source=base/7.3.sh
. "$(dirname "$0")/base/$1.sh"
suite=$DEBIAN_SUITE

cd "$2"
mkdir lists
mirror=$(awk '$1 == "deb" && $(NF - 1) == "trixie" { print $(NF - 2); exit }' /etc/apt/sources.list)
apt=(apt-get -o APT::Sandbox::User=root -o "Dir::Etc::SourceList=$2/sources.list"
	-o "Dir::State::Lists=$2/lists" -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache=)

# Security updates have the newest point release, but not every mirror has them.
echo "deb $mirror $suite main" >sources.list
[[ $suite = *-backports ]] || echo "deb ${mirror%/}-security $suite-security main" >>sources.list
"${apt[@]}" update || echo "Going on with the suites that answered"

"${apt[@]}" download "linux-source-$1"
dpkg -x ./*.deb .
tar -xf "usr/src/linux-source-$1.tar.xz" -C "$3" --strip-components=1 --no-same-owner
