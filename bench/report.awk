# SPDX-License-Identifier: GPL-2.0
# Markdown tables, stock beside patched. Load after limits.awk. Each CPU's stock
# rows come before its patched ones.

$3 == "cost" && $2 == "stock" {
	stock_reads[$1, filter, call, asked] = reads
	stock_writes[$1, filter, call, asked] = writes
	stock_instructions[$1, filter, call, asked] = instructions
}

$3 == "cost" && $2 == "patched" {
	key = $1 SUBSEP filter SUBSEP call SUBSEP asked
	costs = costs sprintf("| %s | %-11s | %-8s | %2d | %2d > %2d (%2d) | %d > %d | %5d > %4d (%4s) |%s\n",
			      $1, filter, call, asked, stock_reads[key], reads, max_reads,
			      stock_writes[key], writes, stock_instructions[key], instructions,
			      max_instructions, within ? "" : " OVER")
}

$3 == "waste" {
	if (!(hook in seen_hook))
		hooks[seen_hook[hook] = ++nr_hooks] = hook
	if (!($1 in seen_cpu))
		cpus[seen_cpu[$1] = ++nr_cpus] = $1
	waste[hook, $1, $2] = wasted < got ? wasted : "all"
}

END {
	print "\nOne snapshot, beyond an empty fexit program: stock > patched (limit)\n"
	print "| CPU | filter      | call     |  n | MSR reads    | writes | instructions       |"
	print "| --- | --- | --- | --- | --- | --- | --- |"
	print costs

	printf "Records wasted, filter any: stock > patched\n\n| %-26s |", "attach type"
	for (c = 1; c <= nr_cpus; c++) {
		printf " %-9s |", cpus[c]
		rule = rule " --- |"
	}
	print "\n| --- |" rule
	for (h = 1; h <= nr_hooks; h++) {
		printf "| %-26s |", hooks[h]
		for (c = 1; c <= nr_cpus; c++)
			printf " %3s > %3s |", waste[hooks[h], cpus[c], "stock"],
			       waste[hooks[h], cpus[c], "patched"]
		print ""
	}
}
