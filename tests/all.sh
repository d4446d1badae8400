#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# make test, and with "full", make test-full
one_base=${BASE:-}${LINUX:-}
. "$(dirname "$0")/../harness/lib.sh"

log=$(mktemp)
results=$(mktemp)
trap 'rm -f "$log" "$results"' EXIT

# run BASE [MODE]
run() {
	BASE=$1 "$REPO/tests/run.sh" "${2:-}" | tee "$log" | grep --line-buffered -v '^row'
	[ "${PIPESTATUS[0]}" = 0 ] || echo "not ok a build step for $1 failed" >>"$log"
	! grep -q '^row' "$log" ||
		sed -n 's/^row\t//p' "$log" | sort -s -k1,1 | awk -f "$REPO/proof/report.awk"
	cat "$log" >>"$results"
}

set +e
if [ "$one_base" ]; then
	run "$BASE" "${1:-}"
else
	run "$BASE" "${1:-first}"
	run 5.10 "${1:-short}"
	run 6.12 compile
fi
grep -qE '^(not )?ok ' "$results" || echo "not ok the name of no suite matches ${ONLY@Q}" >>"$results"

echo
grep '^not ok ' "$results"
printf '%d passed, %d failed, %d skipped\n' "$(grep -c '^ok ' "$results")" \
	"$(grep -c '^not ok ' "$results")" "$(grep -c '^skip ' "$results")"
! grep -q '^not ok ' "$results"
