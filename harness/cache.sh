# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The toolchain root and the kernel source. Each is made under another name and
# then renamed, so that an interrupted step is never half used.

. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

ROOT=$CACHE/root
WORK=$CACHE/$BASE
need git git
if [ "$LINUX" ]; then
	check_linux_version "$LINUX"
	[ -e "$LINUX/.git" ] || die "$LINUX is not a git tree. Run git init there and commit it."
	WORK+=-$(git -C "$LINUX" rev-parse --short=12 HEAD)
fi

lock_cache() {
	mkdir -p "$CACHE" || die "cannot create $CACHE. Choose another place with CACHE=DIR."
	exec 9>"$CACHE/lock"
	flock -n 9 || { say "Waiting for another build in $CACHE"; flock 9; }
}

unlock_cache() { exec 9>&-; }

# git on our own trees, whatever the user's hooks, signing or line endings
plain_git() { GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 git -c gc.auto=0 "$@"; }

# in_root COMMAND...: run it in the toolchain, with $KERNEL at /linux and /build
in_root() {
	local source=${KERNEL/debug/patched} user=()
	source=$WORK/${source%%-*}
	[ "$EUID" = 0 ] || user=(--map-root-user)
	[ -d "$source" ] || source=$ROOT/linux
	mkdir -p "$WORK/$KERNEL.build" "$WORK/bin"
	unshare --mount "${user[@]}" "$REPO/harness/enter.sh" "$ROOT" \
		/dev:/dev /proc:/proc "$REPO:/repo" "$CACHE:/cache" "$WORK:/base" \
		"$source:/linux" "$WORK/$KERNEL.build:/build" ${SHARE:+"$SHARE:/share"} -- "$@"
}

check_namespaces() {
	if [ "$EUID" = 0 ]; then
		unshare --mount true || die "cannot make a mount namespace. A container needs --privileged."
	else
		unshare --mount --map-root-user true ||
			die "user namespaces are off. Turn them on with:" \
				"sudo sysctl kernel.unprivileged_userns_clone=1"
	fi
}

check_bootstrap_tools() {
	need mmdebstrap mmdebstrap
	[ -e /usr/share/keyrings/debian-archive-keyring.gpg ] ||
		need debian-archive-keyring debian-archive-keyring
	[ "$EUID" = 0 ] && return
	need newuidmap uidmap
	grep -qsE "^($(id -un)|$EUID):" /etc/subuid ||
		die "you have no subordinate IDs. Add them with: sudo usermod" \
			"--add-subuids 100000-165535 --add-subgids 100000-165535 $(id -un)"
}

# Nothing, which means mmdebstrap's default, if apt knows no Debian mirror
apt_mirror() {
	# shellcheck disable=SC2016 # apt expands it
	apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' |
		awk '/^http/ && !seen++'
}

bootstrap_root() {
	local mirror=${MIRROR:-$(apt_mirror)} proxy
	proxy=$(apt-config dump Acquire::http::Proxy)
	rm -rf "$ROOT" "$ROOT.new"
	mkdir -p "$ROOT.new"/{base,build,cache,linux,repo,share}
	# Through tar, so that every file is the user's own and can be deleted.
	# shellcheck disable=SC2016 # mmdebstrap passes the root as $1
	mmdebstrap --verbose --variant=apt --format=tar ${proxy:+"--aptopt=$proxy"} \
		--include="$(grep '^[a-z]' "$REPO/harness/packages" | paste -sd,)" \
		--customize-hook='chroot "$1" sh -c "$BACKPORTS"' trixie - ${mirror:+"$mirror"} |
		tar -x -C "$ROOT.new" --exclude='./dev/*' --no-same-owner
	echo "$1" >"$ROOT.new/.recipe"
	mv "$ROOT.new" "$ROOT"
}

ensure_root() {
	local recipe
	need unshare util-linux
	check_namespaces
	recipe=$(grep -h '^[^#]' "$REPO"/harness/{packages,backports.sh} | sha256sum)
	[ "$(cat "$ROOT/.recipe" 2>/dev/null)" = "$recipe" ] && return
	check_bootstrap_tools
	BACKPORTS=$(<"$REPO/harness/backports.sh") step "Making the toolchain" bootstrap_root "$recipe"
}

import_source() {
	local new=$WORK/stock.new
	rm -rf "$new" "$WORK/download"
	mkdir -p "$new" "$WORK/download"
	if [ "$LINUX" ]; then
		git -C "$LINUX" archive HEAD | tar -x -C "$new"
	else
		in_root /repo/harness/download.sh "$BASE" /base/download /base/stock.new
	fi
	rm -rf "$WORK/download"
	echo "importing into git"
	plain_git init -q -b base "$new"
	# Every file counts as big, and so goes straight into one pack.
	plain_git -C "$new" -c core.bigFileThreshold=1 -c core.compression=1 add -Af
	plain_git -C "$new" -c user.name=lbrsnap -c user.email=lbrsnap@example.org commit -qm \
		"Linux $(awk '/^(VERSION|PATCHLEVEL|SUBLEVEL) =/ { print $3 }' "$new/Makefile" | paste -sd.)"
	mv "$new" "$WORK/stock"
}

ensure_source() {
	[ -d "$WORK/stock" ] && return
	[ "$LINUX" ] || ensure_root
	step "Fetching Linux $BASE" import_source
	say "The base is $(base_version)"
}

base_version() { plain_git -C "$WORK/stock" log -1 --format=%s; }
