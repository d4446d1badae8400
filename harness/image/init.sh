#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# This is the image's first process. It tests the patched kernel, starts the stock kernel with
# kexec, and runs again there. /state has the results so far, and goes along in the new initramfs.
export PATH=/bin LC_ALL=C TERM=linux
REPO=/repo
. /repo/harness/package/report.sh
. /repo/harness/image/stick.sh
. /repo/harness/image/report.sh

mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mount -t tmpfs tmpfs /tmp
mount -t debugfs debugfs /sys/kernel/debug
mount -t tracefs tracefs /sys/kernel/tracing
mount -t bpf bpf /sys/fs/bpf
busybox ln -s /proc/self/fd /dev/fd
# perf would otherwise lower the sample rate in the middle of a test.
echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent

# Show standard input on the screen, and on the serial port if there is one.
show() { tee /dev/ttyS0 2>/dev/null; }
say() { echo "$*" | show; }

# The file "unfinished" names the steps that the machine did not survive, and the one that is
# running. If the machine hangs, the next boot leaves those out, and so gets the other results.
write_results() {
	[ -e /state/name ] || choose_name
	write_report >/stick/report.new && mv /stick/report.new "/stick/$(</state/name)" || return
	if [ "${1:-}" ]; then
		{ cat /state/hung; echo "$1"; } >/stick/unfinished
	else
		rm -f /stick/unfinished
	fi
}

# The machine's clock may be wrong, so an earlier report may have the same date.
choose_name() {
	local name
	name=lbrsnap-hwtest-$(date -u +%Y%m%d-%H%M%S)
	while [ -e "/stick/$name.txt" ]; do name+=+; done
	echo "$name.txt" >/state/name
}

read_unfinished() { [ ! -e /stick/unfinished ] || cat /stick/unfinished >/state/hung; }

# begin STEP
# Save the report so far. Fail if the machine hung in this step at an earlier boot.
begin() {
	if grep -qx "$1" /state/hung; then
		echo "FAILED: left out, because the last run stopped here. The next run tries again." >"/state/$1"
		say "$1: left out, because the last run stopped here"
		return 1
	fi
	say "$1 ..."
	echo "FAILED: the machine stopped during this step." >"/state/$1"
	on_stick write_results "$1"
	return 0
}

# run_step STEP COMMAND...
# Run COMMAND with its output in /state/STEP. This does not wait for a command that takes too long,
# because one that is stuck in the kernel never ends.
run_step() {
	local step=$1 limit=300 pid
	shift
	begin "$step" || return 0
	[ "$(lbr-bench --on-model)" != yes ] || limit=3600
	mkfifo "/tmp/$step"
	set -m
	{ "$@" >"/state/$step" 2>&1 </dev/null; echo >"/tmp/$step"; } &
	pid=$!
	set +m
	# Polling would hit the hooks that the step measures.
	read -rt $limit <>"/tmp/$step" && return
	kill -KILL -- -$pid
	echo "FAILED: this step was stopped after $limit seconds." >>"/state/$step"
}

count() { lbr-bench --machine || echo "FAILED: the benchmark"; }

patched_selftests() { run_selftests /hwtest/patched; }

# Many tests must fail on the stock kernel, so their logs would only swamp the report.
stock_selftests() { run_selftests /hwtest/stock | awk '/^(#[0-9]|Summary)/ && !seen[$0]++'; }

# The selftests come last, because they are the most likely to stop the machine.
test_kernel() {
	# Firmware often causes warnings at boot, so those are shown, but are no failure.
	{ kernel_warnings 0 | grep -v ^FAILED || echo "There were none."; } >"/state/$1 boot warnings"
	dmesg --clear
	rearm_warnings
	run_step "$1 doctor" lbrsnap doctor
	if has_lbr; then
		run_step "$1 counts" count
		run_step "$1 timings" run_cycles lbr-bench
	fi
	run_step "$1 selftests" "$1_selftests"
	{ kernel_warnings 0 | grep . || echo "There were none."; } >"/state/$1 warnings"
}

start_stock_kernel() {
	begin "stock boot" || return 0
	(cd / && find . -xdev | cpio --quiet -o -H newc >/tmp/initrd) &&
		kexec --kexec-file-syscall --load /hwtest/stock/bzImage --initrd /tmp/initrd \
			--command-line "$(sed 's/\(initrd\|BOOT_IMAGE\)=[^ ]*//g' /proc/cmdline)" &&
		kexec --exec --no-ifdown
	echo "FAILED: kexec could not start the stock kernel." >"/state/stock boot"
}

if [ ! -e /state ]; then
	mkdir /state
	touch /state/hung
	say "lbrsnap hardware test. It needs no input, and writes only to its own USB stick."
	say "If the machine hangs, boot the stick again. The test then leaves that step out."
	wait_for_stick
	on_stick read_unfinished || say "The report can only be shown, as $STICK_ERROR."
	examine_machine
	test_kernel patched
	start_stock_kernel
else
	rm "/state/stock boot"
	wait_for_stick
	test_kernel stock
fi

touch /state/finished
write_report >/tmp/report
cat /tmp/report >/dev/ttyS0 2>/dev/null
while :; do
	echo
	write_summary | show
	if on_stick write_results; then
		say $'\n'"The report is on the stick, as $(</state/name). Please send it to us."
	else
		say $'\n'"The report is NOT saved, as $STICK_ERROR. Press S to try again."
	fi
	say "Press R to read the report, or P to power off."
	read -rsn1 key || sleep 600
	case $key in
	[rR]) setsid -w -c less -P 'Space and B turn the page, and Q goes back' /tmp/report <>/dev/tty1 >&0 2>&0 ;;
	[pP]) busybox poweroff -f ;;
	esac
done
