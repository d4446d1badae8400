# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# These functions print the parts of a hardware report, for make hwtest and for the image of make
# hwtest-image. A line that starts with FAILED marks a failure.

# The user is asked to send us the report, so it must not identify the machine or its user.
describe_machine() {
	uname -rm
	sed -n '/^$/q; /^\(vendor_id\|cpu family\|model\|model name\|stepping\|microcode\)\s*:/p' /proc/cpuinfo
	grep -ow -m1 hypervisor /proc/cpuinfo
	grep -s . /sys/devices/cpu*/caps/{pmu_name,branches} /sys/devices/system/cpu/smt/active \
		/sys/devices/system/cpu/vulnerabilities/{spectre_v2,retbleed,spec_rstack_overflow}
	{ zcat /proc/config.gz || cat "/boot/config-$(uname -r)"; } 2>/dev/null |
		grep -E '^CONFIG_(PERF_BRANCH_HOLD|PARAVIRT_XXL|PREEMPT|PROVE_LOCKING|KASAN|CC_VERSION_TEXT)='
}

# run_selftests DIR
run_selftests() {
	(cd "$1" && "$REPO/harness/vm/test_progs.sh" -t "${HWTEST_TESTS:-branch_snapshot_}") ||
		echo "FAILED: the selftests"
}

# run_cycles LBR_BENCH
run_cycles() { "$1" --cycles || echo "FAILED: the benchmark"; }

# Linux logs many warnings only once, a refused MSR access among them. Let it log those again.
rearm_warnings() { echo 1 2>/dev/null >/sys/kernel/debug/clear_warn_once || true; }

# kernel_warnings NUMBER
# Print the warnings that the kernel has logged after that many lines, and their call traces.
kernel_warnings() {
	local log headline='WARNING:|BUG:|Oops|unchecked MSR'
	log=$(dmesg | tail -n "+$(($1 + 1))")
	grep -qE "$headline" <<<"$log" || return 0
	grep -E "$headline|\+0x[0-9a-f]+/0x" <<<"$log"
	echo "FAILED: the log"
}
