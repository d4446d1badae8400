#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build the image of make hwtest-image, and boot it under the model as a laptop would.
. "$(dirname "$0")/../../harness/build/build.sh"
. "$REPO/harness/vm/boot.sh"
. "$REPO/harness/image/steps.sh"
. "$REPO/tests/check.sh"

[ "$HAS_MAINLINE_HELPER" ] || { echo "skip all: this base's stock kernel has no snapshots"; exit; }

tmp=$WORK/image-test dir=/base/image-test
rm -rf "$tmp"
mkdir -p "$tmp"
cd "$tmp"

builds() {
	MAKEFLAGS='' make -s -C "$REPO" hwtest-image BASE="$BASE" CACHE="$CACHE" LINUX="$LINUX" \
		O="$tmp/my images" >name
	[ "$(find "$tmp/my images" -type f)" = "$(<name)" ]
	cp "$(<name)" stick
}
check "hwtest-image gives one file" builds

# The image's kernel and the guest's have one source tree, but their modules must not be mixed up.
keeps_modules_apart() {
	lock_cache
	rm -f "$WORK"/{,image-}selftests.done
	ensure_selftests
	ensure_image_kernels
	gives 1 differ cmp "$WORK"/patched{,-image}.build/selftests/bpf_testmod.ko
}
check "the image and the guest each have their own test modules" keeps_modules_apart

in_tools() { in_other_root image "$@"; }
on_stick() { in_tools "$1" -i $dir/stick@@1M "${@:2}"; }
drive() { echo "if=none,format=raw,id=$1,file=$dir/$1"; }

ovmf=/cache/root-image/usr/share/OVMF
uefi=(-drive "if=pflash,format=raw,readonly=on,file=$ovmf/OVMF_CODE_4M.fd"
	-drive "if=pflash,format=raw,snapshot=on,file=$ovmf/OVMF_VARS_4M.fd")
usb_stick=(-device "usb-storage,drive=stick,bootindex=0")

monitor() { printf '%s\n' "$@" 1<>monitor.in; }
questions() { grep -c 'P to power off' serial; }

# wait_for_question NUMBER
wait_for_question() {
	until [ "$(questions)" -ge "$1" ]; do
		if grep -q 'Kernel panic' serial || ! kill -0 "$emulator"; then
			tail -n 40 serial
			monitor quit
			return 1
		fi
		sleep 1
	done
}

# boot STICK_OPTIONS QEMU_OPTION...
# Boot the stick, and wait for its last question. Then open the report with R, close it with Q, and
# press P. This leaves pictures of the screen in the files "summary.ppm" and "reader.ppm".
boot() {
	local emulator limit=3600
	[ "$CPU" != none ] || limit=600
	rm -f monitor.{in,out} ./*.ppm
	mkfifo monitor.in
	ln -s /dev/null monitor.out
	: >serial
	GUEST_TIMEOUT=$limit modelled_qemu -machine q35 -device VGA -device qemu-xhci \
		-serial file:$dir/serial -monitor pipe:$dir/monitor -drive "$(drive stick)$1" "${@:2}" &
	emulator=$!
	wait_for_question 1
	monitor "screendump $dir/summary.ppm" 'sendkey r'
	sleep 10
	monitor "screendump $dir/reader.ppm" 'sendkey q'
	wait_for_question 2
	monitor 'sendkey p'
	wait $emulator
	tr -d '\r' <serial >console
}

fetch_reports() {
	rm -rf reports
	mkdir reports
	on_stick mcopy '::*.txt' $dir/reports
	cp "$(find reports -type f | sort | tail -n 1)" report
}

# The internal disks have the very same image. The other USB disk differs only in its serial number.
runs_under_uefi() {
	for disk in nvme sata other; do cp stick $disk; done
	in_tools mlabel -i $dir/other@@1M -N 12345678 ::LBRSNAP
	sha256sum nvme sata other >disks
	boot '' "${uefi[@]}" -drive "$(drive other)" -device usb-storage,drive=other "${usb_stick[@]}" \
		-drive "$(drive nvme)" -device nvme,drive=nvme,serial=1 \
		-drive "$(drive sata)" -device ide-hd,drive=sata
	fetch_reports
	cp report first-report
}
check "the image runs by itself under UEFI, saves a report and powers off" runs_under_uefi
check "the image changes no other disk" sha256sum --check disks

# The text must light far more bytes of a picture than a cursor would. If R did not open the report,
# both R and Q would bring the question back.
shows_report() {
	[ "$(tr -d '\0' <summary.ppm | wc -c)" -gt 20000 ]
	[ "$(tr -d '\0' <reader.ppm | wc -c)" -gt 20000 ]
	[ "$(cmp -l summary.ppm reader.ppm | wc -l)" -gt 20000 ]
	[ "$(questions)" = 2 ]
	grep '^The report is on the stick' console
}
check "the image shows its results on the screen" shows_report

tests_both_kernels() {
	sed '/^== Machine/q' report
	grep -E '^Selftests, patched: [1-9].* 0[/0]* FAILED' report
	grep -E '^Selftests, stock: .* [1-9][/0-9]* FAILED' report
	sed '/^== Machine/q' report | lacks '^FAILED|did not finish'
	grep -A1 '^== lbrsnap doctor, patched' report | grep '^Snapshots work'
	grep -A1 '^== Kernel warnings, patched' report | grep -x 'There were none.'
	sed -n '/^== Timings, stock/,/^== Timings, patched/p' report | grep -E '^\| 32 records .* [0-9]+ \|$'
	sed -n '/^== Timings, patched/,$p' report | grep -E '^\| early, 32 records \| [0-9]+ \|'
}
check "the image's report has the selftests and timings of both kernels" tests_both_kernels

# The machine's counts come from samples and a counter, and the model's from its log. So this shows
# that the methods for real machines are right.
confirms_counts() {
	grep -E 'confirmed,|DIFFERS|not measured' "$1"
	[ "$(grep -cE ': ([1-9][0-9]*) of \1 confirmed' "$1")" = 3 ]
}
check "the image's report confirms the counts of the CPU that it ran on" confirms_counts report

names_origin() {
	grep 'No figure here is from real hardware' report
	grep "^The model's counts for $CPU," report
	lacks -i silicon report
}
check "the image's report does not claim silicon under the model" names_origin

# compare MODEL
compare() {
	for part in summary tables; do
		awk -v part=$part -v model="$1" -f "$REPO/bench/rows.awk" -f "$REPO/harness/image/compare.awk" \
			"$WORK"/image/counts/* machine
	done >comparison
}

notices_differences() {
	sed 's/^hsw/machine/' "$WORK/image/counts/hsw.patched-image" >machine
	compare skl
	grep -E 'Wasted records: .* [1-9][0-9]* differ, [1-9][0-9]* not measured' comparison
	grep -E '^\| fexit \| not measured, model [0-9]+ \| [0-9]+ DIFFERS, model [0-9]+ \| 3 confirmed' comparison
}
check "the image's report marks counts that differ or are missing" notices_differences

confirms_other_cpu() {
	for kernel in stock patched; do
		CPU=$1 KERNEL=$kernel-image BOOT_OPTIONS=$(boot_options) GUEST_TIMEOUT=1800 \
			in_guest 'lbr-bench --machine' | sed "s/^/machine\t$kernel\t/"
	done >machine
	compare "$1"
	confirms_counts comparison
}
for cpu in hsw adl zen4; do
	check "the methods for real machines give the model's counts on $cpu" confirms_other_cpu $cpu
done

# The file "unfinished" is what a machine leaves behind that hangs in these steps. QEMU's BIOS can
# boot a UAS disk only through USB 2.
goes_on_after_hang() {
	printf 'patched %s\n' doctor selftests >unfinished
	on_stick mcopy $dir/unfinished ::
	CPU=none boot '' -device usb-ehci,id=ehci -device usb-uas,id=uas,bus=ehci.0 \
		-device scsi-hd,bus=uas.0,drive=stick,bootindex=0
	fetch_reports
	grep '^FAILED: patched doctor: left out' report
	grep '^FAILED: patched selftests: left out' report
	grep '^Selftests, stock: [0-9]' report
	on_stick mdir -b :: | lacks unfinished
}
check "the image boots from a BIOS and UAS, and leaves out a step that hung" goes_on_after_hang

reports_no_lbr() {
	grep 'has no LBR that Linux can use' report
	lacks -i 'silicon|[0-9] confirmed' report
}
check "the image's report has no figures without an LBR" reports_no_lbr

keeps_report() {
	set -- reports/*
	[ $# = 2 ]
	cmp "$1" first-report
}
check "the image keeps an earlier report" keeps_report

# Like a recent laptop, this machine has x2APIC and an IOMMU, and neither a PIT nor a PS/2 keyboard.
cannot_save() {
	CPU=none boot ,readonly=on "${uefi[@]}" "${usb_stick[@]}" -machine i8042=off,pit=off -cpu max \
		-device intel-iommu,intremap=on,eim=on -device usb-kbd
	grep 'NOT saved, as the stick is write-protected' console
	grep '^Selftests, stock: [0-9]' console
}
check "the image runs without legacy devices, and says when it cannot save the report" cannot_save

rm -rf nvme sata other stick "my images"
