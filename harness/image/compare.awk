# SPDX-License-Identifier: GPL-2.0
# Compare the rows of the CPU "machine" with those of the modelled CPU that the variable "model"
# names. Load this script after bench/rows.awk. The variable "part" is "summary" or "tables".

function note(table, name, count,    column) {
	if (cpu != "machine" && cpu != model)
		return
	column = kernel == "stock" ? 1 : row != "cost" && mode == "early" ? 3 : 2
	if (!((table, name) in listed)) {
		listed[table, name] = 1
		names[table, ++nr_names[table]] = name
	}
	if (cpu == "machine")
		measured[table, name, column] = count
	else
		modelled[table, name, column] = count
}

row == "waste" { note("waste", hook, anywhere) }
# Two counts change by a few from one boot to the next, even on the model: that of an int3, and
# that of two fprobes, which Linux finds in a small table by a hash of their addresses.
row == "unread" && hook !~ /by int3$|and entry$/ { note("unread", hook, instructions) }
row == "cost" { note("cost", call ", n = " asked, instructions) }

# Only an equal count confirms the model's.
function cell(key) {
	if (!(key in modelled))
		return key in measured ? measured[key] : "-"
	total++
	if (!(key in measured)) {
		missing++
		return "not measured, model " modelled[key]
	}
	if (measured[key] != modelled[key])
		return measured[key] " DIFFERS, model " modelled[key]
	confirmed++
	return measured[key] " confirmed"
}

function print_table(table, title, heading,    text, i, column) {
	total = missing = confirmed = 0
	text = "| " heading " | stock | patched | patched, early |\n| --- | --- | --- | --- |"
	for (i = 1; i <= nr_names[table]; i++) {
		text = text "\n| " names[table, i]
		for (column = 1; column <= 3; column++)
			text = text " | " cell(table SUBSEP names[table, i] SUBSEP column)
		text = text " |"
	}

	if (part == "tables" && nr_names[table])
		printf "\n== %s\n%s\n", title, text
	if (part == "summary" && total)
		printf "  %s: %d of %d confirmed, %d differ, %d not measured\n", title, confirmed,
		       total, total - confirmed - missing, missing
}

END {
	if (part == "summary" && model == "")
		print "No modelled CPU is like this one, so it confirms none of the model's counts."
	else if (part == "summary")
		print "The model's counts for " model ", with the same two kernels:"

	print_table("waste", "Wasted records", "hook")
	print_table("cost", "Instructions of a snapshot", "system call")
	print_table("unread", "Instructions of a hook that reads nothing", "hook")

	if (part == "summary" && model != "")
		print "  Not checked: MSR accesses; instructions of stock snapshots, int3 and two fprobes."
}
