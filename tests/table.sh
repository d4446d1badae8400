# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Read tests/suites. Needs lib.sh.

# Prints a row for each CPU, with tabs between: title, CPU, kernel, test, test-full, needs, command
suite_rows() {
	tr -d '\r' <"$REPO/tests/suites" | awk -F '\t+' -v OFS='\t' '/^[^#]/ {
		nr = split($2, cpus, ",")
		for (i = 1; i <= nr; i++) {
			title = $1 (cpus[i] == "-" ? "" : ", " cpus[i]) ($3 == "-" ? "" : ", " $3)
			print title, cpus[i], $3, $4, $5, $6, $7
		}
	}'
}

# fits_base CPU NEEDS
fits_base() {
	local fact=${2#!}
	[[ " - ${LBR_CPUS[*]} ${OTHER_CPUS[*]} " = *" $1 "* ]] || return
	case $2 in
	- | alone) ;;
	!*) [ -z "${!fact}" ] ;;
	*) [ "${!fact}" ] ;;
	esac
}

# chosen_rows TARGET ROLE: prints title, CPU, kernel, needs and command of the suites to run
chosen_rows() {
	local title cpu kernel test full needs command roles
	suite_rows | while IFS=$'\t' read -r title cpu kernel test full needs command; do
		[ "$1" = test ] && roles=$test || roles=$full
		[[ $roles != - && ($2 = named || $roles = all || ,$roles, = *,$2,*) ]] || continue
		fits_base "$cpu" "$needs" || continue
		grep -qiE -- "${ONLY:-}" <<<"$title"$'\n'"$title, $BASE" || continue
		printf '%s\t' "$title" "$cpu" "$kernel" "$needs"
		echo "$command"
	done
}
