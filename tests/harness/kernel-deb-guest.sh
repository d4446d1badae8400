#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# This script runs in the Debian root of kernel-deb.sh. With the argument "install", it installs the
# packages and builds a module. Otherwise it is the first process after the initramfs.
set -e
export PATH=/usr/bin:/usr/sbin

if [ "${1:-}" = install ]; then
	sha256sum /boot/* >/test/before
	apt-get install -y /test/*.deb
	mkdir /test/module
	cd /test/module
	echo 'obj-m := outside.o' >Kbuild
	printf '%s\n' '#include <linux/module.h>' 'MODULE_LICENSE("GPL");' >outside.c
	make -C /lib/modules/*-lbrsnap-*/build M="$PWD" modules >log 2>&1 || cat log
	dpkg --verify >/test/damaged
	exit
fi

# The tool was built in the toolchain, so it comes with that root's libraries.
lbrsnap() {
	/test/tool/lib64/ld-linux-x86-64.so.2 --library-path /test/tool/lib/x86_64-linux-gnu \
		/test/tool/bin/lbrsnap "$@"
}

set +e
mount -t tmpfs tmpfs /tmp
mount -t tracefs tracefs /sys/kernel/tracing
echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
echo "running $(uname -r)"
sed 's/^/loaded /' /proc/modules
lbrsnap doctor
echo "doctor's status is $?"
lbrsnap why --source-dir /test/source -- mount -t tmpfs -o size=12q none /mnt
echo "the test has ended"
# The end of the first process makes the kernel panic, and that ends QEMU.
sleep 1
