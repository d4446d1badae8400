# SPDX-License-Identifier: GPL-2.0
# Put $SUITE into the results of one suite, and fail the skips that are not listed.

match($0, /^(ok|not ok|skip) /) {
	verdict = substr($0, 1, RLENGTH)
	name = ENVIRON["SUITE"] ": " substr($0, RLENGTH + 1)
	results++

	if (verdict != "skip ")
		print verdict name
	else if (n = entry_for(name))
		print verdict name ". " excuse(n)
	else
		print "not ok " name ". It skipped, and tests/left-out does not say that it may."
	next
}

{ print }

END {
	if (!results)
		print "not ok " ENVIRON["SUITE"] ": it gave no result"
}
