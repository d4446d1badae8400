#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In a new mount namespace: enter.sh ROOT DIR:MOUNT_POINT... -- COMMAND...
set -eu

root=$1
shift
while [ "$1" != -- ]; do
	mount --rbind "${1%:*}" "$root${1##*:}"
	shift
done
shift

PATH=$PATH:/usr/sbin exec chroot "$root" env -i PATH=/usr/bin:/usr/sbin HOME=/tmp LC_ALL=C.UTF-8 \
	TERM="${TERM:-dumb}" ${http_proxy:+"http_proxy=$http_proxy"} \
	KBUILD_BUILD_USER=lbrsnap KBUILD_BUILD_HOST=guest LOCALVERSION= "$@"
