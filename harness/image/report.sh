# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# These functions run in the image. They write the report from the results in /state, and can do so
# after any step. Source package/report.sh first.

# On a hybrid CPU the benchmark runs on a big core.
pmu_fact() { cat /sys/devices/cpu{,_core}/caps/"$1" 2>/dev/null; }
has_lbr() { [[ $(pmu_fact branches) = [1-9]* ]]; }
cpu_has() { grep -qw "$1" /proc/cpuinfo; }

# Print the modelled CPU that has the same kind of LBR as this one, if there is any.
nearest_model() {
	if cpu_has AuthenticAMD; then
		! cpu_has amd_lbr_v2 || echo zen4
	elif [ "$(pmu_fact branches)" = 32 ]; then
		if ! cpu_has arch_lbr; then echo skl; elif [ -e /sys/devices/cpu_core ]; then echo adl; else echo spr; fi
	elif [ "$(pmu_fact branches)" = 16 ]; then
		case $(pmu_fact pmu_name) in haswell | broadwell) echo hsw ;; *) echo snb ;; esac
	fi
}

# Say what the figures are worth. Only a run that rules out the other cases may claim silicon.
origin() {
	local on_model
	on_model=$(lbr-bench --on-model)
	if [ "$on_model" = yes ]; then
		echo "This ran under the LBR model in an emulator. No figure here is from real hardware."
	elif [ "$on_model" != no ]; then
		echo "The benchmark does not start, so it is not known what kind of machine this is."
	elif ! has_lbr; then
		echo "This machine has no LBR that Linux can use, so there are no figures."
	elif cpu_has hypervisor; then
		echo "This ran in a virtual machine. Its hypervisor affects the figures."
	else
		echo "This ran on silicon, with no hypervisor."
	fi
}

examine_machine() {
	origin >/state/origin
	nearest_model >/state/model
	{
		describe_machine
		echo "$(grep -c ^processor /proc/cpuinfo) CPUs, booted with: $(</proc/cmdline)"
		dmesg -t | grep -E '^Performance Events|PMU driver'
	} >/state/machine
}

# compare summary | tables
compare() {
	local kernel
	for kernel in stock patched; do
		grep -s $'\t' "/state/$kernel counts" | sed "s/^/machine\t$kernel\t/"
	done | awk -v part="$1" -v model="$(</state/model)" -f /repo/bench/rows.awk \
		-f /repo/harness/image/compare.awk /hwtest/model-counts -
}

write_summary() {
	local kernel file
	cat /state/origin
	[ -e /state/finished ] || echo "The run did not finish. Boot the stick again to get the rest."
	for kernel in patched stock; do
		echo "Selftests, $kernel: $(sed -n 's/^Summary: //p' "/state/$kernel selftests" 2>/dev/null |
			grep . || echo no result)"
	done
	echo "In a pair such as 2/9, the first number counts tests and the second subtests."
	! has_lbr || echo "Many selftests must fail on the stock kernel, which lacks what they test."
	compare summary
	for file in /state/{patched,stock}\ *; do
		grep -s '^FAILED' "$file" | sed "s/^FAILED:/FAILED: ${file##*/}:/"
	done
}

# section TITLE STEP
section() {
	printf '\n== %s\n' "$1"
	cat "/state/$2" 2>/dev/null || echo "This did not run."
}

write_report() {
	local kernel
	printf 'lbrsnap hardware report\n%s\n\n== Summary\n' "$(</hwtest/version)"
	write_summary
	section Machine machine
	for kernel in patched stock; do section "lbrsnap doctor, $kernel" "$kernel doctor"; done
	compare tables
	for kernel in stock patched; do
		grep -sv $'\t' "/state/$kernel counts" | sed "s/^/$kernel counts: /"
	done
	for kernel in stock patched; do section "Timings, $kernel" "$kernel timings"; done
	for kernel in patched stock; do
		section "Kernel warnings at boot, $kernel" "$kernel boot warnings"
		section "Kernel warnings, $kernel" "$kernel warnings"
		section "Selftests, $kernel" "$kernel selftests"
	done
}
