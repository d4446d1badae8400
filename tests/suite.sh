# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Run one suite and judge what it prints. Needs lib.sh.

export LEFT_OUT=$REPO/tests/left-out

# judged NAME COMMAND...: a suite that stops early is a failure of its own
judged() {
	local status
	{
		set +e
		(set -e; "${@:2}") 2>&1 </dev/null
		status=$?
		[ $status = 0 ] || printf '\nnot ok stopped with status %d\n' $status
	} | SUITE=$1 awk -f "$REPO/tests/left-out.awk" -f "$REPO/tests/judge.awk"
}

# An oops at an int3, whose dump of the code has none: see docs/model.md.
ran_stale_int3() { grep -A12 'int3: 0000' | grep '^ *Code: ' | grep -v ' cc <' >/dev/null; }

# The failures, with their indented lines, but for those that say that the guest died
failures_before_oops() {
	awk 'function flush() { if (block !~ /int3: 0000|: stopped with status [0-9]+\n/) printf "%s", block; block = "" }
		/^    / && block { block = block $0 "\n"; next }
		{ flush() }
		/^not ok / { block = $0 "\n" }
		END { flush() }'
}

# suite NAME COMMAND...
suite() {
	local start=$SECONDS output
	output=$(judged "$@")
	if ran_stale_int3 <<<"$output"; then
		failures_before_oops <<<"$output"
		echo "QEMU ran an int3 that was gone, so $1 ran again"
		output=$(judged "$@")
	fi
	printf '%s\n' "$output" "time $1: $((SECONDS - start)) s"
}
