#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: the model under the unmodified driver and the perf tool.
. "$(dirname "$0")/check.sh"
cd /tmp || exit

check "driver binds" gives 0 'Performance Events: .*-deep LBR, .*Intel PMU driver' dmesg

# Two processes run the same code at different addresses, one on each CPU.
# shellcheck disable=SC2016 # for the inner shell
samples_on_both_cpus() {
	perf record -q -o data -j any,u -e cycles:u -c 100003 --sample-cpu -- \
		sh -c 'for cpu in 0 1; do taskset -c $cpu sha1sum /usr/bin/bash & done; wait'
	perf script -i data -F comm,cpu,ip,dso,brstackoff >samples
	for cpu in 000 001; do
		grep -qE "^ *sha1sum +\[$cpu\] .*(sha1sum|libcrypto).*/P/" samples
	done
	! grep -E '^ *sha1sum' samples | grep -oF -m1 '([unknown])/'
}
check "perf record -b samples on both CPUs, at the right addresses" samples_on_both_cpus

check "perf stat counts" gives 0 '^[1-9][0-9]{4,},,instructions' perf stat -x, -e instructions true
