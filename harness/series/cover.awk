# SPDX-License-Identifier: GPL-2.0
# Print a cover letter's table from those of docs/figures.md. The variable "table" is "headline" or
# "growth".

function row(name, stock, patched, early,    line) {
	line = sprintf("  %-36s %8s %8s %6s", name, stock, patched, early)
	sub(/ +$/, "", line)
	print line
	rows++
}

# Return the Nth number of a cell such as "18 > 13 > 3".
function nth(cell, n,    parts) {
	split(cell, parts, ">")
	return parts[n] + 0
}

BEGIN { FS = " *[|] *"; headline = table == "headline"; row("", "stock", "patched", headline ? "early" : "") }

/^#/ { section = $0 }

headline && section ~ /Cost of a snapshot/ && $2 == "skl" {
	row($3 " records: MSR reads", nth($4, 1), nth($4, 2))
	row($3 " records: MSR writes", nth($5, 1), nth($5, 2))
	row($3 " records: instructions", nth($7, 1), nth($7, 2))
}

headline && section ~ /Wasted/ && $2 ~ /^(fexit|fentry|kprobe|kretprobe|raw tracepoint|tracepoint)$/ {
	row("records wasted by " $2, nth($3, 1), nth($3, 2), nth($3, 3))
}

!headline && section ~ /size/ && $3 ~ /^[0-9]+$/ { row($2, $3, $4) }

END {
	if (rows != (headline ? 13 : 4)) {
		print "lbrsnap: docs/figures.md lacks figures for the cover letter." >"/dev/stderr"
		exit 1
	}
}
