#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# make hwtest-image [O=DIR]
# Build a bootable disk image that tests the machine which it boots on, and writes a report.
. "$(dirname "$0")/../build/build.sh"
. "$(dirname "$0")/../vm/boot.sh"
. "$(dirname "$0")/steps.sh"

[ "$HAS_MAINLINE_HELPER" ] ||
	die "the image compares the series with the stock kernel, and stock Linux $BASE has no" \
		"snapshots. Choose a newer BASE=."
out=$(output_dir)

fall_back "$0"
lock_cache
ensure_patched_source
ensure_other_root image trixie "$REPO/harness/image/packages"
ensure_image_kernels
ensure_model_counts
step "Assembling the image" assemble_image

image=$out/lbrsnap-hwtest-$BASE-$(date -u +%Y%m%d-%H%M%S).img
mv "$WORK/image/disk.img" "$image" || die "cannot write to $out. Choose another place with O=DIR."
echo "$image"
say "
Write it to a spare USB stick, which loses all that is on it. lsblk shows the stick's name:
  sudo dd if=${image@Q} of=/dev/STICK bs=4M conv=fsync
Boot the machine from the stick, with Secure Boot off. The report is saved on the stick.
If the machine's disk uses BitLocker, have its recovery key before you turn Secure Boot off."
