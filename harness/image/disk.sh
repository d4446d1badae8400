#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# disk.sh BOOT_OPTIONS
# This script runs in the image root. It adds Debian's programs to what fill.sh has left, and writes
# /base/image/disk.img, which both UEFI and an older BIOS can boot.
set -euo pipefail
. "$(dirname "$0")/copy.sh"

cd /base/image
copy_programs "$PWD/root" awk bash blkid busybox cat cpio cut date dmesg find grep gzip kexec \
	less mkdir mkfifo mount mv rm sed setsid sh sleep sync tail tee touch umount uname zcat
cp --parents -t root /usr/share/terminfo/l/linux

# stick.sh finds the stick by this random serial number.
serial=$(od -An -N4 -tx4 /dev/urandom | tr -d ' ')
echo "$serial" >root/hwtest/serial
(cd root && find . | cpio --quiet -o -H newc -R 0:0) | gzip >initrd

# After a panic the kernel must not restart, because its message would be lost, and the machine
# would boot its own system. boot.sh says why the TSC watchdog is off.
options="console=ttyS0,115200 console=tty0 quiet panic=0 tsc=nowatchdog $1"
kernel=/build/arch/x86/boot/bzImage
ukify build --linux $kernel --initrd initrd --cmdline "$options" --output BOOTX64.EFI
printf '%s\n' 'DEFAULT linux' 'LABEL linux' 'KERNEL vmlinuz' "APPEND initrd=initrd $options" >syslinux.cfg

# Windows and macOS hide an EFI system partition, and with it the report. Firmware boots any FAT
# partition on a stick.
megabytes=$((2 * $(du -m --apparent-size BOOTX64.EFI | cut -f1) + 64))
rm -f disk.img
truncate -s ${megabytes}M disk.img
echo 'start=2048, type=c, bootable' | sfdisk --quiet disk.img
mkfs.fat -F 32 -n LBRSNAP -i "$serial" -h 2048 --offset 2048 disk.img
partition=disk.img@@1M
mmd -i $partition ::EFI ::EFI/BOOT ::syslinux
mcopy -i $partition BOOTX64.EFI ::EFI/BOOT
mcopy -i $partition $kernel ::syslinux/vmlinuz
mcopy -i $partition initrd syslinux.cfg ::syslinux
syslinux --install --offset $((1 << 20)) --directory syslinux disk.img
dd if=/usr/lib/syslinux/mbr/mbr.bin of=disk.img bs=440 count=1 conv=notrunc
