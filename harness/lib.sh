# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Settings, errors and progress, for every script that runs on the host.

set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

REPO=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

say() { printf '%s\n' "$*" >&2; }
die() { say "lbrsnap: $*"; exit 1; }

# need COMMAND PACKAGE
need() {
	command -v "$1" >/dev/null || die "$1 is missing. Install it with: sudo apt-get install $2"
}

# Not every shell expands the ~ in NAME=~/dir.
absolute() { realpath -m -- "${1/#\~\//$HOME/}"; }

# choice NAME VALUE ALLOWED...: print VALUE in lower case, if it is allowed
choice() {
	local name=$1 value=${2,,} allowed
	shift 2
	for allowed; do
		[ "$value" = "$allowed" ] && echo "$value" && return
	done
	die "$name=${value@Q} is not known. Choose from: $*"
}

bases=("$REPO"/patches/*)
BASE=$(choice BASE "${BASE:-7.3}" "${bases[@]##*/}")
# shellcheck source=base/7.3.sh
. "$REPO/harness/base/$BASE.sh"
OTHER_CPUS=(v1 none)
CPU=$(choice CPU "${CPU:-skl}" "${LBR_CPUS[@]}" "${OTHER_CPUS[@]}")
KERNEL=$(choice KERNEL "${KERNEL:-patched}" patched stock debug)
CACHE=$(absolute "${CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/lbrsnap}")
LINUX=${LINUX:+$(absolute "$LINUX")}
export BASE CPU KERNEL CACHE LINUX

# A hook or a parent git must not point us at another repository.
unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE

check_linux_version() {
	local version
	version=$(awk '$1 == "VERSION" { v = $3 } $1 == "PATCHLEVEL" { print v "." $3 + 0; exit }' \
		"$1/Makefile" 2>/dev/null | tr -d '\r') || true
	[[ $version && -e $1/Kbuild ]] || die "$1 is not the top of a Linux tree. Check LINUX=."
	[ "$version" = "$BASE" ] ||
		die "wrong version: $1 is Linux $version, and this series is for $BASE." \
			"Check out v$BASE, or set BASE= to one of: ${bases[*]##*/}"
}

# step TITLE COMMAND...: run it into a log, with a sign of life if it takes long
step() {
	local title=$1 log ticker status=0
	shift
	mkdir -p "$CACHE/logs"
	log=$CACHE/logs/$BASE-${title//[^a-zA-Z0-9.]/-}.log
	(
		SECONDS=0
		sleep 3
		while kill -0 $$; do
			printf '%s (%d:%02d) %.60s\n' "$title" $((SECONDS / 60)) $((SECONDS % 60)) \
				"$(tail -n 1 "$log")" >&3
			for _ in {1..30}; do sleep 1; done
		done
	) 3>&2 >/dev/null 2>&1 9>&- &
	ticker=$!
	# Not in a condition, which would turn errexit off inside COMMAND.
	set +e
	(set -e; "$@") >"$log" 2>&1 </dev/null
	status=$?
	set -e
	kill "$ticker"
	[ "$status" = 0 ] && return
	tail -n 30 "$log" >&2
	die "\"$title\" failed. The whole log is $log"
}
