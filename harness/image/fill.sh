#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# fill.sh VERSION
# This script runs in the toolchain. It starts the image's root file system in /base/image/root,
# with all that we have built.
set -euo pipefail
. "$(dirname "$0")/copy.sh"

root=/base/image/root
rm -rf $root
mkdir -p $root/{bin,dev,etc,hwtest,proc,repo,stick,sys,tmp}

PATH=/base/bin:$PATH copy_programs $root lbr-bench lbrsnap
for kernel in patched stock; do
	mkdir $root/hwtest/$kernel
	cp /base/$kernel-image.build/selftests/{test_progs,*.ko} $root/hwtest/$kernel
done
copy_libraries $root $root/hwtest/patched/test_progs
cp /base/stock-image.build/arch/x86/boot/bzImage $root/hwtest/stock

cat /base/image/counts/* >$root/hwtest/model-counts
echo "$1" >$root/hwtest/version
cd /repo
cp --parents -t $root/repo harness/image/*.{sh,awk} harness/package/report.sh \
	harness/vm/test_progs.sh bench/rows.awk
ln -s repo/harness/image/init.sh $root/init
