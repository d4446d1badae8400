# SPDX-License-Identifier: GPL-2.0
# Tests on the exact counts of lbr-bench. Load after bench/limits.awk.

function verdict(good, name) { print (good ? "ok " : "not ok ") name }

$2 == "patched" && $3 == "cost" {
	verdict(within, sprintf("cost of %s, %s, n = %d: %d reads, %d writes, %d instructions",
				filter, call, asked, reads, writes, instructions))
}

$2 == "patched" && $3 == "waste" && hook == "fexit" { verdict(within, "fexit wastes " wasted) }

# The model against the driver's source, and against listings from real machines
$1 == "skl" && $2 == "stock" && $3 == "cost" && filter == "any" {
	verdict(reads == 99 && writes == 5, "stock costs 99 reads and 5 writes, " call ", n = " asked)
}

$1 == "skl" && $2 == "stock" && $3 == "waste" && hook == "fexit" {
	verdict(wasted == 11, "stock fexit wastes 11")
}
