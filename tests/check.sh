# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A test prints "ok NAME", "not ok NAME" or "skip NAME". all.sh counts those lines.
# wanted.sh finds each check by its name, so give that some text that is no variable.

# check NAME COMMAND...: every command inside a function must succeed
check() {
	local name=$1 output status options=$-
	shift
	set +e
	output=$(set -e; "$@" 2>&1 </dev/null)
	status=$?
	[[ $options != *e* ]] || set -e
	if [ $status = 0 ]; then
		echo "ok $name"
	else
		echo "not ok $name"
		tail -n 60 <<<"$output" | sed 's/^/    /'
	fi
}

# gives STATUS PATTERN COMMAND...: the status, and a line of either output, match
gives() {
	local expected=$1 pattern=$2 output status=0
	shift 2
	output=$("$@" 2>&1) || status=$?
	[ "$status" = "$expected" ] && grep -qE -- "$pattern" <<<"$output" && return
	printf '%s\n' "$output" "wanted status $expected and /$pattern/, got status $status"
	return 1
}

# lacks GREP_ARGUMENT...: an input that cannot be read proves nothing
lacks() {
	local status=0
	grep -E "$@" || status=$?
	[ $status = 1 ]
}

# QEMU's CPU has no IBRS, which 5.10 warns of.
quiet_kernel() {
	dmesg | grep -v RETBleed >/tmp/kernel.log
	lacks -A30 'WARNING:|BUG:|Oops|unchecked MSR|Uhhuh|loop stuck|detected stall|blocked for more' /tmp/kernel.log
}

# limit_sample_rate HZ: the kernel takes a new limit only while it may adjust it
limit_sample_rate() {
	echo 25 >/proc/sys/kernel/perf_cpu_time_max_percent
	echo "$1" >/proc/sys/kernel/perf_event_max_sample_rate
	echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
}

# kernel_has OPTION: in the guest
kernel_has() { grep -qx "CONFIG_$1=y" /build/.config; }
