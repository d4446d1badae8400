#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# bpftrace.sh BPFTRACE
# This script runs in the guest. It tests the bpftrace library and its examples with a real
# bpftrace.
. "$(dirname "$0")/lib.sh"
bpftrace=$1

# bpftrace refuses to import from a directory that everyone can write to, so make a private copy.
mkdir -m 755 scripts
cp -R /repo/tools/bpf/lbrsnap/bpftrace/. scripts
chmod -R go-w scripts

# run SCRIPT CALLS...
# Run a script on the calls of lbr-calls. Its output goes to the file "out", and is also shown at
# the end. The docs start bpftrace itself under "lbrsnap hold", but the model is slow while the LBR
# is armed. So only lbr-calls runs under it, unless AS_DOCUMENTED is set.
run() {
	local hold calls
	hold="$(command -v lbrsnap) hold --" calls="$(command -v lbr-calls) ${*:2}"
	[ "${AS_DOCUMENTED:-}" ] || calls="$hold $calls" hold=''
	$hold "$bpftrace" "scripts/$1" -c "$calls" >out 2>&1 || { cat out; return 1; }
	lacks -i '(warning|error):' out
	{ echo "== $1"; tail -n 36 out; } >>transcript
}

prints() {
	AS_DOCUMENTED=yes run failure.bt limit-files 9
	grep -q '^do_prlimit returned -1 in lbr-calls$' out
	[ "$(grep -cE '^   1  ' out)" = 9 ]
	lacks '^ +[0-9]+  bpf_' out
	! stops_early || grep -qE '^  29  do_prlimit\+0x[0-9a-f]+/0x[0-9a-f]+ +-> bpf_trampoline' out
}
check "fexit prints the kernel's records, and its predicate costs none" prints

counts() {
	run count.bt limit-order 30 limit-resource 20 limit-files 10
	grep -qE '^@paths\[-22, do_prlimit( \+0x[0-9a-f]+)+\]: (2[5-9]|30)$' out
	grep -qE '^@paths\[-22, do_prlimit( \+0x[0-9a-f]+)+\]: (1[5-9]|20)$' out
	grep -qE '^@paths\[-1, do_prlimit( \+0x[0-9a-f]+)+\]: ([5-9]|10)$' out
}
check "kretprobe counts paths" counts

mispredictions() {
	run mispredicted.bt rename 20
	grep -qE '^@mispredicted\[[a-z_0-9.]+\+0x[0-9a-f]+/0x[0-9a-f]+\]: [0-9]+$' out
}
check "a tracepoint counts mispredictions" mispredictions

# The call of the probed function must be the newest record, with a predicate as without one.
predicate_is_free() {
	local probe i=0
	for probe in 'fentry:do_prlimit' 'fentry:do_prlimit /comm == "lbr-calls" && pid > cpid/'; do
		cat >scripts/depth.bt <<-END
			import "lbr";
			$probe { \$nr = lbr_capture(); for (\$i : 0..\$nr) {
				if (lbr_to(\$i) == kaddr("do_prlimit")) { @depth[\$i] = sum(1); } } }
		END
		run depth.bt limit-files 30
		depths[i++]=$(grep '^@depth' out | tail -n 1 | cut -d: -f1)
	done
	[ "${depths[0]}" ]
	! stops_early || [ "${depths[*]}" = '@depth[0] @depth[0]' ]
}
check "fentry ends with the call, with a predicate too" predicate_is_free

"$bpftrace" --version | cat - transcript | sed 's/^/    /'
