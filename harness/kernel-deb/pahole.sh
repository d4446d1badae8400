#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Run the toolchain's pahole from another root, because Debian 12's is too old for new kernels.
libraries=/cache/root/usr/lib/x86_64-linux-gnu
exec $libraries/ld-linux-x86-64.so.2 --library-path $libraries /cache/root/usr/bin/pahole "$@"
