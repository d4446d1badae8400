# SPDX-License-Identifier: GPL-2.0
# The rows of lbr-bench, after a CPU and a kernel column, and their limits.
#   cost   filter  call  asked  got  reads  writes  instructions
#   waste  hook    wasted  got

BEGIN { FS = "\t"; max_writes = 2; max_fexit_waste = 6 }

$3 == "cost" {
	filter = $4; call = $5; asked = $6; got = $7; reads = $8; writes = $9; instructions = $10

	# Slots to examine. Only the prctl rows drop records, and they ask for all.
	depth = $1 == "hsw" ? 16 : 32
	n = asked < depth ? asked : depth

	# Haswell looks one slot further, for a duplicate abort record.
	max_reads = ($1 == "skl" && filter ~ /no_info/ ? 2 : 3) * (n + ($1 == "hsw" && n < depth)) + 3
	max_instructions = (filter == "any_return" ? 80 : 40) * n + 250
	if ($1 == "hsw" || filter ~ /user/)
		max_instructions = "-"

	within = got > 0 && (call == "prctl" || got == n) && reads <= max_reads &&
		 writes <= max_writes && (max_instructions == "-" || instructions <= max_instructions)
}

$3 == "waste" {
	hook = $4; wasted = $5; got = $6
	within = hook != "fexit" || wasted <= max_fexit_waste
}
