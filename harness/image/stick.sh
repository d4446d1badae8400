# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# These functions run in the image, and are the only ones that write to a disk. The kernel has
# drivers for USB disks alone. Of those, we mount only the one with this image's serial number.

# Print the partitions that have our label and serial number.
our_partitions() {
	local serial device
	serial=$(</hwtest/serial)
	serial=${serial^^}
	for device in /dev/sd*[a-z]1; do
		[ "$(blkid -p -s LABEL -s UUID -o value "$device" 2>/dev/null)" != \
			"LBRSNAP"$'\n'"${serial:0:4}-${serial:4}" ] || echo "$device"
	done
}

# A slow stick, or one behind a hub, takes a while to appear. Its driver would also disturb the
# measurements while it is still at work.
wait_for_stick() {
	for _ in {1..30}; do
		sleep 1
		[ -z "$(our_partitions)" ] || return 0
	done
	return 1
}

# on_stick COMMAND...
# Run COMMAND with the stick mounted at /stick, or fail and leave the reason in $STICK_ERROR. The
# stick is mounted only meanwhile, so a hang or a pulled stick leaves its file system whole.
# shellcheck disable=SC2034 # init.sh reads STICK_ERROR.
on_stick() {
	local partition status=0
	partition=$(our_partitions)
	STICK_ERROR="no USB stick has this image"
	[ "$partition" ] || return
	STICK_ERROR="several USB disks have this image"
	[[ $partition != *$'\n'* ]] || return
	STICK_ERROR="the stick is write-protected, full or faulty"
	mount -w -t vfat "$partition" /stick 2>/dev/null || return
	"$@" && sync -f /stick || status=1
	umount /stick && return $status
}
