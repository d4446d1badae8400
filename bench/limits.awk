# SPDX-License-Identifier: GPL-2.0
# The rows of lbr-bench, after a CPU and a kernel column, and their limits.
#   cost      filter  call    asked  got     reads     writes  instructions
#   waste     mode    filter  hook   newest  anywhere  got
#   unread    mode    hook    reads  writes  instructions
#   bystander mode    event   reads  writes  instructions
#   profiler  mode    empty   samples

BEGIN { FS = "\t" }

{ cpu = $1; kernel = $2; row = $3; within = 1; limit = "-" }

row == "cost" {
	filter = $4; call = $5; asked = $6; got = $7; reads = $8; writes = $9; instructions = $10

	# Slots to examine. Only the prctl rows drop records, and they ask for all.
	depth = cpu == "skl" || cpu == "spr" ? 32 : 16
	n = asked < depth ? asked : depth

	# Haswell looks one slot further, for a duplicate abort record.
	registers = depth == 16 || (cpu == "skl" && filter ~ /no_info/) ? 2 : 3
	max_reads = registers * (n + (cpu == "hsw" && n < depth)) + 3
	if (depth == 32 && filter !~ /user/)
		limit = (filter == "any_return" ? 80 : 40) * n + 250

	within = got > 0 && (call == "prctl" || got == n) && reads <= max_reads && writes <= 2 &&
		 (limit == "-" || instructions <= limit)
}

row == "waste" {
	mode = $4; filter = $5; hook = $6; newest = $7; anywhere = $8; got = $9

	if (mode == "plain") {
		# Not "newest", which ends early where the tracer runs code that the call runs too.
		without_flag[cpu, kernel, filter, hook] = anywhere
		if (hook == "fexit" && filter == "any" && fexit_waste)
			limit = fexit_waste
	} else if (hook ~ /^syscalls:|int3/) {
		limit = without_flag[cpu, kernel, filter, hook]
	} else {
		limit = hook ~ /^fexit/ ? 0 : hook == "fentry" ? 1 : 6
	}

	within = got > 0 && (limit == "-" || newest <= limit)
}

row == "unread" {
	mode = $4; hook = $5; reads = $6; writes = $7; instructions = $8

	# A session runs twice.
	limit = mode != "early" ? 0 : hook ~ /session/ ? 4 : 2
	if (mode == "shared")
		limit = "-"
	within = limit == "-" || (reads <= limit && writes <= limit)
}

row == "bystander" {
	mode = $4; event = $5; reads = $6; writes = $7; instructions = $8

	# Two NOPs, and two more for how the compiler arranges the code around them
	if (kernel == "stock")
		stock_hit[cpu, event] = instructions
	else if (mode == "alone" && (cpu, event) in stock_hit)
		limit = stock_hit[cpu, event] + 4
	within = instructions > 0 && !reads && !writes && (limit == "-" || instructions <= limit)
}

row == "profiler" { mode = $4; empty = $5; samples = $6 }
