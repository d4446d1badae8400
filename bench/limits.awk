# SPDX-License-Identifier: GPL-2.0
# The rows of lbr-bench, after a CPU and a kernel column, and their limits.
#   cost      filter  call    asked  got     reads     writes  instructions
#   waste     mode    filter  hook   newest  anywhere  got
#   unread    mode    hook    reads  writes  instructions
#   bystander mode    event   reads  writes  instructions
#   profiler  mode    empty   samples

BEGIN {
	FS = "\t"

	# The base's limits: a hook, and newest/anywhere for each filter and mode
	while (waste_file && (getline line <waste_file) > 0) {
		if (line ~ /^#/ || split(line, cells, /\t+/) != 5)
			continue
		nr_hooks++
		nr_fexit_variants += cells[1] ~ /^fexit,/
		waste_limit[cells[1], "any", "plain"] = cells[2]
		waste_limit[cells[1], "any", "early"] = cells[3]
		waste_limit[cells[1], "any_return", "plain"] = cells[4]
		waste_limit[cells[1], "any_return", "early"] = cells[5]
	}
}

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

	# A hook without a limit is over it.
	limit = waste_limit[hook, filter, mode]
	within = got > 0 && split(limit, most, "/") == 2 && newest <= most[1] + 0 && anywhere <= most[2] + 0
}

row == "unread" {
	mode = $4; hook = $5; reads = $6; writes = $7; instructions = $8

	# A session runs twice. A return probe has two ways in, which others' early programs stop.
	if (mode == "early")
		limit = hook ~ /session/ ? 4 : 2
	else if (mode == "shared")
		limit = hook ~ /session|kretprobe/ ? 4 : hook ~ /kprobe/ ? 2 : 0
	else
		limit = 0
	within = instructions > 0 && reads <= limit && writes <= limit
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
