# SPDX-License-Identifier: GPL-2.0
# The headline figures, from the tables of docs/figures.md.

function row(name, stock, patched, early,    line) {
	line = sprintf("  %-36s %7s %8s %6s", name, stock, patched, early)
	sub(/ +$/, "", line)
	print line
	rows++
}

# The Nth number of a cell such as "11/18 >  6/13 >  0/7", without what follows it
function nth(cell, n,    parts) {
	split(cell, parts, ">")
	return parts[n] + 0
}

BEGIN { FS = " *[|] *"; row("", "stock", "patched", "early") }

/^#/ { section = $0 }

section ~ /Cost of a snapshot/ && $2 == "skl" && $3 == "any" && $4 == "poll" && ($5 == 4 || $5 == 32) {
	row($5 " records: MSR reads", nth($6, 1), nth($6, 2))
	row($5 " records: MSR writes", nth($7, 1), nth($7, 2))
	row($5 " records: instructions", nth($8, 1), nth($8, 2))
}

section ~ /Wasted/ && $2 ~ /^(fexit|fentry|kprobe|kretprobe|raw tracepoint|tracepoint)$/ && !seen[$2]++ {
	row("records wasted by " $2, nth($5, 1), nth($5, 2), nth($5, 3))
}

END {
	if (rows != 13) {
		print "lbrsnap: docs/figures.md lacks figures for the cover letter." >"/dev/stderr"
		exit 1
	}
}
