# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# These functions put the toolchain and the kernel source into the cache. The toolchain is a Debian
# root in which everything is built and run. Each of the two is made under a temporary name and then
# renamed, so that a later run never uses what an interrupted one left half done.

. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"
. "$(dirname "${BASH_SOURCE[0]}")/host.sh"

ROOT=$CACHE/root
WORK=$CACHE/$BASE
need git git
if [ "$LINUX" ]; then
	check_linux_version "$LINUX"
	has_commits "$LINUX" || die "$LINUX is not a git tree with a commit. Run git init there and commit it."
	WORK+=-$(git -C "$LINUX" rev-parse --short=12 HEAD)
fi

lock_cache() {
	mkdir -p "$CACHE" || die "cannot create $CACHE. Choose another place with CACHE=DIR."
	exec 9>"$CACHE/lock"
	flock -n 9 || { say "Waiting for another build in $CACHE"; flock 9; }
}

unlock_cache() { exec 9>&-; }

# Run git without the user's settings. Their hooks, commit signing or line endings must not affect
# the trees in the cache.
plain_git() { GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 git -c gc.auto=0 "$@"; }

# in_root COMMAND...
# Run COMMAND in the toolchain. There, /repo is this checkout, /cache is the cache, /base is the
# part of it for $BASE, and /linux and /build are the source and the build directory of $KERNEL.
in_root() {
	local source=$WORK/${KERNEL%%-*} user=()
	case $KERNEL in debug | distro | rt) source=$WORK/patched ;; esac
	is_root || user=(--map-root-user)
	[ -d "$source" ] || source=$ROOT/linux
	mkdir -p "$WORK/$KERNEL.build" "$WORK/bin"
	unshare --mount "${user[@]}" "$REPO/harness/build/enter.sh" "$ROOT" \
		/dev:/dev /proc:/proc "$REPO:/repo" "$CACHE:/cache" "$WORK:/base" \
		"$source:/linux" "$WORK/$KERNEL.build:/build" ${SHARE:+"$SHARE:/share"} -- "$@"
}

# debian_tar SUITE PACKAGE_LIST MMDEBSTRAP_OPTION...
# Print a tar archive of a new Debian root, which has the packages that the file PACKAGE_LIST names.
debian_tar() {
	local mirror=${MIRROR:-$(apt_mirror)} proxy
	proxy=$(apt-config dump Acquire::http::Proxy)
	mmdebstrap --verbose --variant=apt --format=tar ${proxy:+"--aptopt=$proxy"} \
		--include="$(grep '^[a-z]' "$2" | paste -sd,)" "${@:3}" "$1" - ${mirror:+"$mirror"}
}

# bootstrap_root RECIPE DEBIAN_TAR_ARGUMENT...
bootstrap_root() {
	rm -rf "$ROOT" "$ROOT.new"
	mkdir -p "$ROOT.new"/{base,build,cache,linux,repo,share}
	# The root is unpacked from a tar stream, so that the user owns every file in it and can
	# delete the cache without being root.
	debian_tar "${@:2}" | tar -x -C "$ROOT.new" --exclude='./dev/*' --no-same-owner
	echo "$1" >"$ROOT.new/.recipe"
	mv "$ROOT.new" "$ROOT"
}

# Debian's backports keep only the newest QEMU, and its plugin interface changes often. Refuse a
# version that the model does not know now, and not after a long kernel build.
check_qemu() {
	local known served
	known=$(awk '$2 == "KNOWN_PLUGIN_VERSION" { print $3 + 0 }' "$REPO/model/plugin.c")
	served=$(awk '$2 == "QEMU_PLUGIN_VERSION" { print $3 }' "$ROOT/usr/local/include/qemu-plugin.h")
	[ "$served" = "$known" ] ||
		die "$(in_root qemu-system-x86_64 --version | sed -n 1p) has version $served of the plugin" \
			"interface, and the model knows only version $known. Update lbrsnap, or port" \
			"model/plugin.c and model/guest.c to it."
}

ensure_root() {
	local recipe
	check_namespaces
	recipe=$(grep -h '^[^#]' "$REPO"/harness/build/{packages,backports.sh} | sha256sum)
	[ "$(cat "$ROOT/.recipe" 2>/dev/null)" = "$recipe" ] && return
	install_bootstrap_tools
	# shellcheck disable=SC2016 # The hook's shell expands these, with the new root as $1.
	BACKPORTS=$(<"$REPO/harness/build/backports.sh") \
		step "Making the toolchain" bootstrap_root "$recipe" trixie \
		"$REPO/harness/build/packages" --customize-hook='chroot "$1" sh -c "$BACKPORTS"'
}

# ensure_other_root NAME SUITE PACKAGE_LIST
# Make a further Debian root. Packages that only one target needs go there, so that they do not slow
# down everyone's first run.
ensure_other_root() {
	local ROOT=$CACHE/root-$1 recipe
	recipe=$({ echo "$2"; grep '^[^#]' "$3"; } | sha256sum)
	[ "$(cat "$ROOT/.recipe" 2>/dev/null)" = "$recipe" ] && return
	install_bootstrap_tools
	step "Making the $1 root" bootstrap_root "$recipe" "$2" "$3"
}

# in_other_root NAME COMMAND...
in_other_root() { ROOT=$CACHE/root-$1 in_root "${@:2}"; }

# is_served BASE
# Succeed if the source of BASE is in the cache, or if the Debian mirror has it.
is_served() {
	local answer
	[ ! -d "$CACHE/$1/stock" ] || return 0
	answer=$(in_root /repo/harness/build/download.sh "$1" version newest) ||
		die "cannot ask the Debian mirror for Linux $1; see above. Check the network, and try again."
	[ "$answer" ]
}

# gone BASE
# Print the reason why a base is skipped or replaced. tests/left-out matches this text.
gone() { echo "Debian no longer serves the source of Linux $1"; }

# fall_back SCRIPT
# If the source of the default base is no longer available, start SCRIPT again on the newest base
# whose source is. A base that the user has named is never replaced.
fall_back() {
	local base
	[ -z "$BASE_WAS_NAMED" ] || return 0
	lock_cache
	ensure_root
	unlock_cache
	for base in "${BASES[@]}" ''; do
		[ "$base" ] ||
			die "Debian serves the source of none of ${BASES[*]}. Name a git tree with BASE= and LINUX=DIR."
		! is_served "$base" || break
	done
	[ "$base" != "$BASE" ] || return 0
	say "$(gone "$BASE"), so this uses Linux $base. LINUX=DIR builds on a git tree of your own."
	BASE=$base exec "$1"
}

import_source() {
	local new=$WORK/stock.new
	rm -rf "$new"
	mkdir -p "$new"
	if [ "$LINUX" ]; then
		git -C "$LINUX" archive HEAD | tar -x -C "$new"
	else
		in_root /repo/harness/build/download.sh "$BASE" unpack newest /base/stock.new
	fi
	echo "importing into git"
	plain_git init -q -b base "$new"
	# git writes big files straight into one pack. Treating every file as big is much faster
	# than writing an object file for each.
	plain_git -C "$new" -c core.bigFileThreshold=1 -c core.compression=1 add -Af
	plain_git -C "$new" -c user.name=lbrsnap -c user.email=lbrsnap@example.org commit -qm \
		"Linux $(awk '/^(VERSION|PATCHLEVEL|SUBLEVEL) =/ { print $3 }' "$new/Makefile" | paste -sd.)"
	mv "$new" "$WORK/stock"
}

ensure_source() {
	[ -d "$WORK/stock" ] && return
	if [ -z "$LINUX" ]; then
		ensure_root
		is_served "$BASE" || die "$(gone "$BASE"). Name a git tree of it with LINUX=DIR, or another BASE=."
	fi
	step "Fetching Linux $BASE" import_source
	say "The base is $(base_version)"
}

base_version() { plain_git -C "$WORK/stock" log -1 --format=%s; }
