# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# These functions boot $KERNEL in QEMU, on the modelled $CPU. Source build/cache.sh first.

# modelled_qemu QEMU_OPTION...
# Run QEMU with the modelled $CPU and these options, until the machine powers off or restarts.
modelled_qemu() {
	local model=() vendor=vendor=GenuineIntel,level=28 accel=(-accel "tcg,thread=multi" -smp 2) svm=off
	[ "$CPU" != zen4 ] || vendor=vendor=AuthenticAMD,xlevel=0x80000022
	# On spr the two CPUs are SMT siblings. A kernel that does not know this CPU model may treat
	# the LBR filter as shared between siblings, and the tests should meet that case.
	[ "$CPU" != spr ] || accel[-1]+=,threads=2
	[ "$CPU" = none ] || model=(-plugin "/base/bin/lbr-model.so,cpu=$CPU")
	# With INSTRUCTION_CLOCK the guest has one CPU, whose clock counts instructions and not the
	# host's time. Timer ticks are then as rare as on hardware.
	[ -z "${INSTRUCTION_CLOCK:-}" ] || accel=(-accel tcg -icount "shift=0,sleep=off")
	[[ $CPU != zen4 || ($KERNEL != distro && $KERNEL != rt) ]] || svm=on
	# The model supplies the CPUID leaves that describe the PMU. The hypervisor bit is off,
	# because the kernel's own LBR tests skip when they see it.
	in_root timeout --foreground "${GUEST_TIMEOUT:-0}" \
		qemu-system-x86_64 -nodefaults -no-reboot -display none "${accel[@]}" -m 2G \
		-cpu "max,$vendor,hypervisor=off,-x2apic,-la57,svm=$svm${CPU_FLAGS:+,$CPU_FLAGS}" \
		"${model[@]}" "$@"
}

# qemu DIR SERIAL
# Run the guest until it powers off. DIR is a directory under /cache through which the guest gets
# its command and returns its output. SERIAL is QEMU's name for where the console goes.
qemu() {
	local share=() monitor=() ninep=security_model=none,multidevs=remap
	# The root is a 9p share. Without block devices, 5.10 mounts such a root only if its name
	# begins with "mtd", like that of a flash chip.
	local root=mtd-root
	[ -z "${SHARE:-}" ] || share=(-virtfs "local,path=/share,mount_tag=share,$ninep")
	# The second serial port leads to QEMU's monitor, through which the sweep turns
	# single-stepping on and off.
	if [ "${INSTRUCTION_CLOCK:-}" ]; then
		mkfifo "$CACHE/${1##*/}"/monitor.in
		ln -s /dev/null "$CACHE/${1##*/}"/monitor.out
		monitor=(-monitor "pipe:$1/monitor" -serial "file:$1/monitor.in")
	fi
	# The TSC watchdog is off because it can hang 7.3 at boot. It waits with IRQs off, and with
	# a timeout in jiffies, for a CPU that is in stop_machine() to switch to a better clock.
	local options="console=ttyS0 quiet panic=-1 oops=panic tsc=nowatchdog ${BOOT_OPTIONS:-}"
	# The extra features of these two kernels stay inactive unless they are turned on at boot.
	if [[ $KERNEL = distro || $KERNEL = rt ]]; then
		options+=" kvm_amd.enable_mediated_pmu=1"
		[ "${INSTRUCTION_CLOCK:-}${CALL_DEPTH:-}" ] || options+=" nohz_full=1"
	fi
	# With call depth tracking, stock 7.3 triple faults when a CPU comes back online: the
	# call of verify_cpu() then counts in per-CPU data that has been freed.
	[ -z "${CALL_DEPTH:-}" ] || options+=" retbleed=stuff nr_cpus=1"
	modelled_qemu -serial "$2" "${monitor[@]}" \
		-virtfs "local,path=/,id=root,mount_tag=$root,readonly=on,$ninep" \
		-virtfs "local,path=$1,mount_tag=host,$ninep" "${share[@]}" \
		-kernel /build/arch/x86/boot/bzImage \
		-append "$options BASE=$BASE init=/repo/harness/vm/init.sh \
			root=$root rootfstype=9p rootflags=trans=virtio,cache=loose,msize=512000"
}

# in_guest [COMMAND]
# Boot the guest, run COMMAND in it, and pass on its output and exit status. Without a command, give
# the user a shell. The status is 125 if the guest dies first.
in_guest() (
	local dir guest status=0
	dir=$(mktemp -d "$CACHE/run.XXXXXX")
	# shellcheck disable=SC2064 # $dir is local, so it must be expanded before the trap runs.
	trap "rm -rf ${dir@Q}" EXIT

	if [ "${1:-}" ]; then
		printf '%s\n' "${1//$'\r\n'/$'\n'}" >"$dir/command"
		touch "$dir"/{stdout,stderr}
		# QEMU runs in the foreground, so that Ctrl-C reaches it. The two tails that copy
		# the guest's output need a process to wait for, so they get a cat that ends when
		# QEMU has.
		exec 4> >(exec cat)
		guest=$!
		tail -c +1 -f -s 0.1 --pid=$guest "$dir/stdout" 4>&- &
		tail -c +1 -f -s 0.1 --pid=$guest "$dir/stderr" >&2 4>&- &
		qemu "/cache/${dir##*/}" "file:/cache/${dir##*/}/console" </dev/null || status=$?
		exec 4>&-
		wait
	else
		qemu "/cache/${dir##*/}" mon:stdio || status=$?
	fi

	[ ! -s "$dir/status" ] || exit "$(<"$dir/status")"
	[ ! -e "$dir/console" ] || tail -n 60 "$dir/console" >&2
	say "lbrsnap: the guest stopped before the command ended (QEMU's status: $status)"
	exit 125
)
