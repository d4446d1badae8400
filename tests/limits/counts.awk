# SPDX-License-Identifier: GPL-2.0
# Turn the counts of lbr-bench into test results. Load this script after bench/rows.awk and
# limits.awk. The variable "wanted" names the kinds of row that must be complete, so that a
# benchmark which stops early cannot pass. The kinds are cost, waste and stock-bystander.

function verdict(good, name) { print (good ? "ok " : "not ok ") name }

function expect_rows(kind, nr) {
	verdict(nr && seen[kind] == nr, sprintf("there are %d %s rows, of %d", seen[kind], kind, nr))
}

{ seen[row]++ }

kernel == "patched" && row == "cost" {
	verdict(within, sprintf("cost of %s, %s, n = %d: %d reads, %d writes, %d XSAVES, %d instructions",
				filter, call, asked, reads, writes, xsaves, instructions))
}

kernel == "patched" && row == "waste" {
	verdict(within, sprintf("%s %s wastes %d/%d under %s, of at most %s", mode, hook, newest,
				anywhere, filter, limit))
}

kernel == "patched" && row == "unread" {
	verdict(within, sprintf("unread %s, %s: %d reads, %d writes", hook, mode, reads, writes))
}

kernel == "patched" && row == "bystander" {
	verdict(within, sprintf("%s without a stack, %s: %d reads, %d writes, %d instructions (limit %s)",
				event, mode, reads, writes, instructions, limit))
}

kernel == "patched" && row == "profiler" && limit != "-" {
	verdict(within, sprintf("%s snapshots leave %d samples of %s without a stack", mode, empty, option))
}

# The next two rules test the model itself. On the stock kernel it must count the MSR accesses that
# the driver's source makes, and the wasted records that listings from real machines show.
cpu == "skl" && kernel == "stock" && row == "cost" && filter == "any" {
	verdict(reads == 99 && writes == 5, "stock costs 99 reads and 5 writes, " call ", n = " asked)
}

cpu == "skl" && kernel == "stock" && row == "waste" && filter == "any" && hook == "fexit" &&
stock_fexit_waste {
	verdict(newest == stock_fexit_waste, "stock fexit wastes " stock_fexit_waste)
}

END {
	modes = kernel == "stock" ? 1 : 2
	expect_rows("bystander", 2 * modes + (wanted ~ /stock-bystander/ ? 2 : 0))

	# There are five rows for each of four filters. AMD does not have the no_info filter.
	if (wanted ~ /cost/)
		expect_rows("cost", cpu == "zen4" ? 15 : 20)

	# The variants of fexit differ only in their programs, so they have no "unread" rows.
	if (wanted ~ /waste/) {
		expect_rows("waste", 2 * modes * nr_hooks)
		expect_rows("profiler", modes * (cpu ~ /snb|zen4/ ? 2 : 3))
		expect_rows("unread", (kernel == "stock" ? 1 : 5) * (nr_hooks - nr_fexit_variants))
	}
}
