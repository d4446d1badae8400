# SPDX-License-Identifier: GPL-2.0
# Tests on the exact counts of lbr-bench. Load after bench/limits.awk.

function verdict(good, name) { print (good ? "ok " : "not ok ") name }

kernel == "patched" && row == "cost" {
	verdict(within, sprintf("cost of %s, %s, n = %d: %d reads, %d writes, %d instructions",
				filter, call, asked, reads, writes, instructions))
}

kernel == "patched" && row == "waste" && limit != "-" && filter == "any" {
	verdict(within, sprintf("%s %s wastes %d, of at most %d", mode, hook, newest, limit))
}

kernel == "patched" && row == "unread" && limit != "-" {
	verdict(within, sprintf("unread %s, %s: %d reads, %d writes", hook, mode, reads, writes))
}

kernel == "patched" && row == "bystander" {
	verdict(within, sprintf("%s without a stack, %s: %d reads, %d writes, %d instructions (limit %s)",
				event, mode, reads, writes, instructions, limit))
}

# The model against the driver's source, and against listings from real machines
cpu == "skl" && kernel == "stock" && row == "cost" && filter == "any" {
	verdict(reads == 99 && writes == 5, "stock costs 99 reads and 5 writes, " call ", n = " asked)
}

cpu == "skl" && kernel == "stock" && row == "waste" && filter == "any" && hook == "fexit" &&
stock_fexit_waste {
	verdict(newest == stock_fexit_waste, "stock fexit wastes " stock_fexit_waste)
}
