# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# make test-full keeps the output of each suite that passed, until a file that the suite
# could read changes. Needs cache.sh.

# inputs COMMAND: pathspecs. The slowest suites leave out what they are known not to read.
inputs() {
	local kernel=(arch include kernel "bases/$BASE" ":!bases/$BASE/"{ports,waste} model
		tests/{check.sh,commands.sh,judge.awk,suite.sh} harness/{config,expand.awk,packages}
		harness/{boot,build,configure,enter,init,series}.sh)
	case $1 in
	sweep* | soak*) printf '%s\n' "${kernel[@]}" proof bench/{setup.[ch],flags.h} 'tests/proof.*' tests/soak.awk ;;
	perf_tests) printf '%s\n' "${kernel[@]}" harness/perf.sh tests/perf-test.sh ;;
	other_configs) printf '%s\n' "${kernel[@]}" tests/{each-patch,compile,step}.sh ;;
	*) printf '%s\n' . ':!*.md' ':!docs/*.svg' ;;
	esac
}

# result_file TITLE COMMAND: where the output is, if that suite has passed with today's files
result_file() {
	local paths key
	mapfile -t paths < <(inputs "$2")
	key=$({
		echo "$2"
		[[ $2 != *bpftrace || -z ${BPFTRACE:-} ]] || sha256sum "$BPFTRACE" 2>&1 || true
		cat "$ROOT/.recipe"
		base_version
		git -C "$REPO" ls-files -z --cached --others --exclude-standard --deduplicate -- "${paths[@]}" |
			sort -z | { env -C "$REPO" xargs -0 sha256sum 2>&1 || true; }
	} | sha256sum)
	echo "$WORK/passed/${1//[^a-zA-Z0-9]/-}.${key:0:16}"
}

# remember FILE OUTPUT
remember() {
	! grep -q '^not ok ' <<<"$2" || return 0
	mkdir -p "${1%/*}"
	rm -f "${1%.*}".*
	printf '%s\n' "$2" >"$1.new"
	mv "$1.new" "$1"
}

recall() { sed 's/^time .*/&, in an earlier run with the same files/' "$1"; }
