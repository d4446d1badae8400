# SPDX-License-Identifier: GPL-2.0
# Print the Markdown tables for docs/figures.md, with the stock counts beside the patched ones. Load
# this script after rows.awk and tests/limits/limits.awk. For each CPU, the input must have the
# stock rows before the patched ones.

function remember(list, item) {
	if (!((list, item) in known))
		order[list, known[list, item] = ++count[list]] = item
}

function heading(title, columns,    rule) {
	rule = columns
	gsub(/[^|]+/, " --- ", rule)
	printf "\n%s\n\n%s\n%s\n", title, columns, rule
}

# The stock 5.10 has no snapshot helper, so it has no count for some cells.
function or_dash(value) { return value == "" ? "-" : value }

{ over = kernel == "patched" && !within ? " OVER" : "" }

row == "cost" { key = cpu SUBSEP filter SUBSEP call SUBSEP asked }

row == "cost" && kernel == "stock" {
	stock_reads[key] = reads; stock_writes[key] = writes; stock_instructions[key] = instructions
	stock_xsaves[key] = xsaves
}

row == "cost" && kernel == "patched" && asked >= depth && key in stock_reads {
	if (reads + writes + xsaves > stock_reads[key] + stock_writes[key] + stock_xsaves[key] ||
	    instructions > stock_instructions[key])
		behind = behind "\n" cpu ", " filter ", " call
}

row == "cost" && kernel == "patched" {
	costs = costs sprintf("| %s | %-11s | %-8s | %2d | %2s > %2d (%2d) | %s > %d | %s > %d | %5s > %4d (%4s)%s |\n",
			      cpu, filter, call, asked, or_dash(stock_reads[key]), reads, max_reads,
			      or_dash(stock_writes[key]), writes, or_dash(stock_xsaves[key]), xsaves,
			      or_dash(stock_instructions[key]), instructions, limit, over)
}

row == "waste" {
	remember("cpus", cpu); remember("filters", filter); remember("hooks", hook)
	cell = sprintf("%2d/%-2d%s", newest, anywhere, over)
	waste[filter, hook, cpu] = (kernel == "stock" ? "" : or_dash(waste[filter, hook, cpu]) " > ") cell
}

row == "unread" && cpu == "skl" {
	remember("unread", hook)
	unread[hook, kernel, mode] = sprintf("%4d, %d, %d%s", instructions, reads, writes, over)
}

row == "bystander" && cpu == "skl" {
	remember("events", event)
	bystander[event, kernel, mode] = instructions over
}

row == "profiler" {
	key = cpu " | " option " | " load
	remember("profilers", key)
	lost[key, kernel, mode] = sprintf("%4.1f%%%s", 100 * empty / samples, over)
}

END {
	heading("One snapshot, beyond an empty fexit program: stock > patched (limit)",
		"| CPU | filter | call | n | MSR reads | writes | XSAVES | instructions |")
	printf "%s", costs

	for (c = 1; c <= count["cpus"]; c++)
		cpu_columns = cpu_columns " " order["cpus", c] " |"
	for (f = 1; f <= count["filters"]; f++) {
		heading("The tracer's records, newest/anywhere, filter " order["filters", f] \
			": stock > patched > early", "| attach type |" cpu_columns)
		for (h = 1; h <= count["hooks"]; h++) {
			printf "| %-26s |", order["hooks", h]
			for (c = 1; c <= count["cpus"]; c++)
				printf " %s |", waste[order["filters", f], order["hooks", h], order["cpus", c]]
			print ""
		}
	}

	heading("A program that does not read, on skl: instructions, MSR reads, MSR writes",
		"| attach type | stock | patched | early | early, unarmed | early one loaded | early one attached |")
	for (h = 1; h <= count["unread"]; h++) {
		hook = order["unread", h]
		printf "| %-26s | %s | %s | %s | %s | %s | %s |\n", hook, unread[hook, "stock", "plain"],
		       unread[hook, "patched", "plain"], unread[hook, "patched", "early"],
		       unread[hook, "patched", "unarmed"], unread[hook, "patched", "loaded"],
		       unread[hook, "patched", "shared"]
	}

	heading("A hit of a tracepoint event that wants no branch stack, on skl: instructions",
		"| event | stock | patched | another event wants one |")
	for (e = 1; e <= count["events"]; e++) {
		event = order["events", e]
		printf "| %s | %s | %s | %s |\n", event, bystander[event, "stock", "alone"],
		       bystander[event, "patched", "alone"], bystander[event, "patched", "beside"]
	}

	heading("A profiler's samples without a stack, while an fexit program takes snapshots",
		"| CPU | perf record | load | stock | patched | early |")
	for (p = 1; p <= count["profilers"]; p++) {
		key = order["profilers", p]
		printf "| %s | %s | %s | %s |\n", key, or_dash(lost[key, "stock", "plain"]),
		       lost[key, "patched", "plain"], lost[key, "patched", "early"]
	}

	if (behind) {
		print "\nThese full snapshots cost more than on the stock kernel:" behind
		exit 1
	}
}
