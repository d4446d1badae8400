#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Check how make kernel-deb and make hwtest-image read their settings, the kernel's log and counts.
# This builds nothing.
. "$(dirname "$0")/../../harness/build/cache.sh"
. "$REPO/harness/kernel-deb/inputs.sh"
. "$REPO/harness/package/report.sh"
. "$REPO/tests/check.sh"

tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT
cd "$tmp"
printf '%s\n' CONFIG_X86_64=y '# CONFIG_SWAP is not set' 'CONFIG_CMDLINE="a b"' >x86
echo CONFIG_ARM64=y >arm
gzip <"$REPO/LICENSE" >whole.gz
head -c 999 whole.gz >cut.gz

# refuses TARGET PATTERN SETTING...
# The error must come before the command has made a cache, and so before anything slow.
refuses() {
	MAKEFLAGS='' gives 2 "$2" make -s -C "$REPO" "$1" CACHE="$tmp/cache" O="$tmp/out" \
		CONFIG="$tmp/x86" "${@:3}"
	[ ! -e cache ]
}
check "kernel-deb refuses a missing config" refuses kernel-deb 'not a file that you' CONFIG="$tmp/none"
check "kernel-deb refuses a directory as config" refuses kernel-deb 'not a file that you' CONFIG=./docs
check "kernel-deb refuses a file that is no config" refuses kernel-deb 'not a kernel config' CONFIG=/bin/sh
check "kernel-deb refuses a damaged config" refuses kernel-deb 'cannot unpack' CONFIG="$tmp/cut.gz"
check "kernel-deb refuses another architecture" refuses kernel-deb 'lacks CONFIG_X86_64' CONFIG="$tmp/arm"
check "kernel-deb refuses a wrong list of modules" refuses kernel-deb 'lsmod >FILE' TRIM=./README.md
check "kernel-deb refuses an unknown release" refuses kernel-deb 'Choose from: 12 13' DEBIAN=9
check "kernel-deb refuses a place that it cannot write to" refuses kernel-deb 'with O=DIR' O=/dev/null/x
check "hwtest-image refuses a place that it cannot write to" refuses hwtest-image 'with O=DIR' \
	BASE="${BASES[0]}" O=/dev/null/x
check "hwtest-image refuses a base without stock snapshots" refuses hwtest-image 'newer BASE' BASE="${BASES[-1]}"

# reads PATH FILTER...
reads() {
	mkdir -p 'my files'
	"${@:2}" <x86 >"${1/#\~/.}"
	HOME=$tmp CONFIG=$1
	read_config "$(config_path)" | diff - x86
}
# shellcheck disable=SC2088 # kernel-deb must expand the tilde itself.
check "kernel-deb reads a config under the home directory" reads '~/my files/.config' cat
check "kernel-deb reads a config that gzip has packed" reads './my files/config.gz' gzip
check "kernel-deb reads a config that xz has packed" reads ./config.xz xz
check "kernel-deb reads a config that Windows has saved" reads -config sed '1s/^/\xef\xbb\xbf/; s/$/\r/'

# The root's /boot stands in for the machine's.
# shellcheck disable=SC2016 # The shell in the root expands these.
finds_running_config() {
	in_root bash -c '. /repo/harness/kernel-deb/inputs.sh
		mount -t tmpfs tmpfs /boot
		touch /boot/config-{0.1,"$(uname -r)",99.0}
		config_path' | grep -xF "/boot/config-$(uname -r)"
}
check "kernel-deb starts from the running kernel's config" finds_running_config

# keeps LINE...
keeps() {
	printf '%s\r\n' "$@" >modules
	[ "$(TRIM=./modules read_modules)" = $'ext4\nsnd_hda_intel' ]
}
check "kernel-deb reads the output of lsmod" keeps 'Module Size Used by' 'ext4 9 1' 'snd_hda_intel 8 2 a,b'
check "kernel-deb reads a copy of /proc/modules" keeps 'ext4 9 1 - Live 0x0' 'snd_hda_intel 8 0 - Live 0x0'
check "kernel-deb reads a list of modules' names" keeps ext4 '' snd-hda-intel

# The report goes to strangers, so it must not have the machine's name or its devices' numbers.
keeps_call_trace() {
	# shellcheck disable=SC2317,SC2329 # kernel_warnings calls this.
	dmesg() {
		printf '%s\n' 'WARNING: old' 'unchecked MSR access error' 'Hardware name: mine' \
			' lbr_read+0x1c/0x90' 'usb 1-1: SerialNumber: 7'
	}
	kernel_warnings 1 | diff - <(printf '%s\n' 'unchecked MSR access error' ' lbr_read+0x1c/0x90' 'FAILED: the log')
	[ -z "$(kernel_warnings 2)" ]
}
check "a hardware report has each new warning with its call trace, and nothing else" keeps_call_trace

# Five more instructions are what a collision in Linux's table of fprobes costs.
leaves_out_chance() {
	printf '%s\tpatched\tunread\tplain\t%s\t0\t0\t%d\t0\n' skl fexit 181 machine fexit 181 \
		skl 'kretprobe.multi, and entry' 1160 machine 'kretprobe.multi, and entry' 1165 |
		awk -v part=summary -v model=skl -f "$REPO/bench/rows.awk" -f "$REPO/harness/image/compare.awk" |
		grep ': 1 of 1 confirmed, 0 differ'
}
check "a hardware report does not compare a count that depends on chance" leaves_out_chance
