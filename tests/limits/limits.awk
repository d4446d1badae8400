# SPDX-License-Identifier: GPL-2.0
# Work out the limit for each row of lbr-bench. Load this script after bench/rows.awk. It sets
# "limit", which is "-" for a row that has none, and "within", which is true if the row passes.
# counts.awk turns those into test results, and bench/report.awk prints them beside the counts.

BEGIN {
	# Read bases/BASE/waste. Each row has a hook, and its limits for each filter and mode.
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

{ within = 1; limit = "-" }

row == "cost" {
	# n is the number of slots in the ring that the snapshot has to read. It would be higher if
	# software dropped records, but only the prctl rows do that, and they ask for all.
	depth = cpu ~ /^(skl|spr)/ ? 32 : 16
	n = asked < depth ? asked : depth

	# Each record takes two or three MSR reads. Haswell reads one slot more than it returns,
	# because it may record a transaction's abort twice.
	registers = depth == 16 || (cpu == "skl" && filter ~ /no_info/) ? 2 : 3
	max_reads = registers * (n + (cpu == "hsw" && n < depth)) + 3

	# XSAVES stores all records at once, which pays from eight of them on.
	max_xsaves = cpu == "spr" && n >= 8
	if (max_xsaves)
		max_reads = 2

	if (cpu == "zen4")
		limit = filter == "any" ? 999 : "-"
	else if (filter !~ /user/)
		limit = (filter == "any_return" ? 80 : 40) * n + 250

	within = got > 0 && (call == "prctl" || got == n) && reads <= max_reads && writes <= 2 &&
		 xsaves <= max_xsaves && (limit == "-" || instructions <= limit)
}

row == "waste" {
	# A hook that has no row in the table fails, so that a new hook cannot go without a limit.
	limit = waste_limit[hook, filter, mode]
	within = got > 0 && split(limit, most, "/") == 2

	# A return takes three records on zen4, and an early stop leaves at most one of the tracer's
	# in so short a ring. The table's limits for a plain snapshot do not apply there.
	if (cpu == "zen4")
		limit = mode == "early" ? (most[1] += 2) "/" (most[2] += 2) : "-"
	if (limit != "-")
		within = within && newest <= most[1] + 0 && anywhere <= most[2] + 0
}

row == "unread" {
	# Each early stop may cost two MSR reads and two writes. A program that runs at a function's
	# return has a stop at the entry too. A hook with no early program must touch no MSR.
	limit = mode != "early" ? 0 : hook ~ /session|fexit|kretprobe/ ? 4 : 2
	within = instructions > 0 && reads <= limit && writes <= limit
}

row == "profiler" && option == "--call-graph lbr" {
	limit = 0
	within = samples > 0 && !empty
}

row == "bystander" {
	# The series may add four instructions to a hit: two NOPs, and two more because the compiler
	# arranges the code around them differently. A system call's event also tests its demand for
	# an early stop, which takes three.
	if (kernel == "stock")
		stock_hit[cpu, event] = instructions
	else if (mode == "alone" && (cpu, event) in stock_hit)
		limit = stock_hit[cpu, event] + 4 + (event ~ /^syscalls/ ? 3 : 0)
	within = instructions > 0 && !reads && !writes && (limit == "-" || instructions <= limit)
}
