# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Every script that runs on the host sources this file. It checks the user's settings, fills in
# their defaults, and has the functions that report errors and progress.

set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

REPO=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

say() { printf '%s\n' "$*" >&2; }
die() { say "lbrsnap: $*"; exit 1; }

# need COMMAND PACKAGE
# Exit if COMMAND is missing, and name the Debian package that has it.
need() {
	command -v "$1" >/dev/null || die "$1 is missing. Install it with: sudo apt-get install $2"
}

# Print a path in its absolute form. A leading ~/ is expanded here, because not every shell expands
# it in an argument such as LINUX=~/linux.
absolute() { realpath -m -- "${1/#\~\//$HOME/}"; }

# Print the directory that O= names, and create it if need be.
output_dir() {
	local out
	out=$(absolute "${O:-.}")
	{ mkdir -p "$out" && [ -w "$out" ]; } 2>/dev/null ||
		die "cannot write to $out. Choose another place with O=DIR."
	echo "$out"
}

# choice NAME VALUE ALLOWED...
# Print VALUE in lower case if it is one of ALLOWED. Otherwise exit, and list the choices.
choice() {
	local name=$1 value=${2,,} allowed
	shift 2
	for allowed; do
		[ "$value" = "$allowed" ] && echo "$value" && return
	done
	die "$name=${value@Q} is not known. Choose from: $*"
}

# BASES lists the kernel versions that the series is for, newest first. The newest is the default,
# and the patches of the other bases are ports of its patches.
mapfile -t BASES < <(find "$REPO/bases" -mindepth 1 -maxdepth 1 -type d -printf '%f\n' | sort -rV)
# shellcheck disable=SC2034 # fall_back() and the test runner read this variable.
BASE_WAS_NAMED=${BASE:-}${LINUX:-}
BASE=$(choice BASE "${BASE:-${BASES[0]}}" "${BASES[@]}")
. "$(dirname "${BASH_SOURCE[0]}")/facts.sh"
OTHER_CPUS=(adl kvm v1 none)
CPU=$(choice CPU "${CPU:-skl}" "${LBR_CPUS[@]}" "${OTHER_CPUS[@]}")
KERNEL=$(choice KERNEL "${KERNEL:-patched}" patched stock debug distro rt)
CACHE=$(absolute "${CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/lbrsnap}")
LINUX=${LINUX:+$(absolute "$LINUX")}
# TMPDIR must be absolute, because git changes directory before it opens our temporary files.
TMPDIR=$(absolute "${TMPDIR:-/tmp}")
[[ -d $TMPDIR && -w $TMPDIR ]] || die "cannot write to $TMPDIR. Check TMPDIR in your environment."
export BASE CPU KERNEL CACHE LINUX TMPDIR

# If a git hook or a git command started us, these variables would make our own git commands work on
# the caller's repository.
unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE

check_linux_version() {
	local version
	version=$(awk '$1 == "VERSION" { v = $3 } $1 == "PATCHLEVEL" { print v "." $3 + 0; exit }' \
		"$1/Makefile" 2>/dev/null | tr -d '\r') || true
	[[ $version && -e $1/Kbuild ]] || die "$1 is not the top of a Linux tree. Check LINUX=."
	[ "$version" = "$BASE" ] ||
		die "wrong version: $1 is Linux $version, and this series is for $BASE." \
			"Check out v$BASE, or set BASE= to one of: ${BASES[*]}"
}

# has_commits DIR
# Succeed if DIR is the top of a git tree that has at least one commit.
has_commits() {
	[ -e "$1/.git" ] || return
	git -C "$1" rev-parse --git-dir >/dev/null ||
		die "git cannot use $1/.git, for the reason above. Mend that, or move it away."
	git -C "$1" rev-parse --quiet --verify HEAD >/dev/null
}

# step TITLE COMMAND...
# Run COMMAND with its output in a log, and exit if it fails. While it runs, print the log's last
# line every 30 seconds, so that a long build does not look like a hang.
step() {
	local title=$1 log ticker start took status=0
	shift
	start=$SECONDS
	mkdir -p "$CACHE/logs"
	log=$CACHE/logs/$BASE-${title//[^a-zA-Z0-9.]/-}.log
	(
		sleep 3
		while kill -0 $$; do
			took=$((SECONDS - start))
			printf '%s (%d:%02d) %.60s\n' "$title" $((took / 60)) $((took % 60)) \
				"$(tail -n 1 "$log")" >&3
			for _ in {1..30}; do sleep 1; done
		done
	) 3>&2 >/dev/null 2>&1 9>&- &
	ticker=$!
	# COMMAND must not run as the condition of an "if" or before "||". There, bash would ignore
	# "set -e" inside it, and a command that failed half way would go unnoticed.
	set +e
	(set -e; "$@") >"$log" 2>&1 </dev/null
	status=$?
	set -e
	kill "$ticker"
	[ "$status" = 0 ] && return
	tail -n 30 "$log" >&2
	die "\"$title\" failed. The whole log is $log"
}
