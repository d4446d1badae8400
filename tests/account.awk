# SPDX-License-Identifier: GPL-2.0
# Every test must have a result, or be listed. The input is the results of a whole run, and
# then "wanted", a name and an expression for a result, with tabs between, for each test.

BEGIN { FS = "\t" }

/^(ok|not ok|skip) / { results[++nr_results] = $0 }

$1 == "wanted" {
	for (i = 1; i <= nr_results; i++)
		if (results[i] ~ $3)
			next

	n = entry_for($2)
	if (n && !(full && command[n] ~ /test-full/))
		missed[n] = missed[n] (missed[n] ? "; " : "") $2
	else
		print "not ok " $2 ": it did not run" (n ? "" : ", and tests/left-out does not say why")
}

END {
	for (n = 1; n <= nr_entries; n++)
		if (missed[n])
			print "skip " missed[n] ". " excuse(n)
}
