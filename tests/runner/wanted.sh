# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# These functions find every test in the sources, so that none can stop running unnoticed. Source
# table.sh first.

as_expression() { sed 's/[][().*+?^$|{}\\]/\\&/g'; }

# wanted NAME_PREFIX BEFORE AFTER
# Turn each test name on standard input into a "wanted" line for account.awk. BEFORE and AFTER are
# expressions for what surrounds the name in a result. An @ in a name stands for any text.
# shellcheck disable=SC2001 # sed is needed, because it edits each line.
wanted() {
	local names
	names=$(sort -u)
	[ "$names" ] || return 0
	paste <(sed "s|^|wanted\t$1|" <<<"${names//@/...}") \
		<(as_expression <<<"$names" | sed "s/@/.*/g; s#.*#$2&$3#")
}

# Print the names of the checks in a script. Each variable or command substitution becomes an @.
# shellcheck disable=SC2016 # The expression matches a literal dollar sign.
check_names() {
	local code="([^#\"']|\"[^\"]*\"|'[^']*')*[^a-z_#\"']"
	sed -nE "s/^($code)?check +(\"[^\"]*\"|[a-z]+) .*/\\3/p" "$1" | tr -d '"' |
		sed -E 's/\$(\(.*\)|\{[^}]*\}|[A-Za-z_0-9]+)/@/g'
}

# account TARGET RESULTS
# Report each suite, selftest and check that has no result in the file RESULTS.
account() {
	local script
	{
		cat "$2"
		suite_rows | awk -F '\t' -v target="$1" 'target == "test" || $5 != "-" { print $1 }' |
			wanted 'suite ' '^(ok|not ok|skip) ' ', [0-9.]+: '
		grep '^[^#]' "$REPO/tests/subtests" | wanted 'tests/subtests: ' '^ok .*: ' '$'
		find "$REPO/tests" -name '*.sh' -printf 'tests/%P\n' | sort | while read -r script; do
			check_names "$REPO/$script" | wanted "$script: " '^(not )?ok .*: ' '$'
		done
	} | LEFT_OUT=$REPO/tests/left-out awk -v full="${1#test}" \
		-f "$REPO/tests/runner/left-out.awk" -f "$REPO/tests/runner/account.awk"
}
