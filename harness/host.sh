# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What this machine needs to make the toolchain and to enter it. Needs lib.sh.

is_root() { [ "$(id -u)" = 0 ]; }

check_namespaces() {
	need unshare util-linux
	if is_root; then
		unshare --mount true || die "cannot make a mount namespace. A container needs --privileged."
	else
		unshare --mount --map-root-user true ||
			die "user namespaces are blocked. On Ubuntu 24.04 and later, allow them with" \
				"sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0, and on Debian with" \
				"sudo sysctl kernel.unprivileged_userns_clone=1."
	fi
}

# install_packages PACKAGE...
install_packages() {
	local as_root=(env DEBIAN_FRONTEND=noninteractive)
	is_root || as_root=(sudo "${as_root[@]}")
	say "The toolchain is made with packages that this machine lacks. Installing them now: $*"
	# One broken source of the user's need not matter.
	"${as_root[@]}" apt-get -qq update >&2 || true
	"${as_root[@]}" apt-get -qq install -y "$@" >&2 ||
		die "cannot install them. Have root run this, and try again: apt-get install $*"
}

install_bootstrap_tools() {
	local missing=()
	command -v mmdebstrap >/dev/null || missing+=(mmdebstrap)
	command -v mount >/dev/null || missing+=(mount)
	is_root || command -v newuidmap >/dev/null || missing+=(uidmap)
	# An old keyring does not know Debian 13, so it comes along with any other.
	[[ ${#missing[@]} = 0 && -e /usr/share/keyrings/debian-archive-keyring.gpg ]] ||
		install_packages "${missing[@]}" debian-archive-keyring

	is_root || grep -qsE "^($(id -un)|$(id -u)):" /etc/subuid ||
		die "you have no subordinate IDs. Add them with: sudo usermod" \
			"--add-subuids 100000-165535 --add-subgids 100000-165535 $(id -un)"
}

# Nothing, which means mmdebstrap's default, if apt knows no Debian mirror
apt_mirror() {
	# shellcheck disable=SC2016 # apt expands it
	apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' |
		awk '/^http/ && !seen++'
}
