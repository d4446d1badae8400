# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# These functions read and check the settings of make kernel-deb. Source lib.sh first.

# Print a file as plain text with Unix line ends and no byte order mark, even if it is compressed.
# The limit is far above any config's size, and keeps a wrong file from taking long.
plain_text() {
	local unpack=(gzip -dcf)
	[[ $1 != *.xz ]] || unpack=(xz -dc)
	{ "${unpack[@]}" <"$1" || [ $? = 141 ]; } | head -c 4M | tr -d '\r\0' |
		sed -E '1s/^(\xef\xbb\xbf|\xff\xfe)//'
}

config_path() {
	local path
	if [ "${CONFIG:-}" ]; then
		echo "${CONFIG/#\~\//$HOME/}"
		return
	fi
	for path in "/boot/config-$(uname -r)" /proc/config.gz; do
		[ -r "$path" ] && echo "$path" && return
	done
	die "the running kernel's config is in neither /boot/config-$(uname -r) nor /proc/config.gz." \
		"Name one with CONFIG=FILE."
}

# Print the options in a config file.
read_config() {
	local text
	[[ -r $1 && ! -d $1 ]] || die "$1 is not a file that you can read. Check CONFIG=."
	text=$(plain_text "$1") || die "cannot unpack $1, for the reason above. Check CONFIG=."
	text=$(sed -nE 's/[ \t]+$//; /^(CONFIG_\w+=|# CONFIG_\w+ is not set$)/p' <<<"$text")
	[ "$text" ] ||
		die "$1 is not a kernel config. Name a file such as /boot/config-* with CONFIG=FILE."
	grep -qx CONFIG_X86_64=y <<<"$text" ||
		die "$1 is not the whole config of an x86-64 kernel, as it lacks CONFIG_X86_64=y." \
			"Name a file such as /boot/config-* with CONFIG=FILE."
	echo "$text"
}

# Print the names of the modules that TRIM= keeps, or nothing if all are to be built.
read_modules() {
	local path=${TRIM:-no} names
	case ${path,,} in
	no | n | 0 | false) return ;;
	yes | y | 1 | true)
		path=/proc/modules
		grep -qs . $path ||
			die "this machine has no module loaded, so TRIM=yes would drop them all." \
				"Leave it out, or name a file with lsmod's output: TRIM=FILE."
		;;
	esac
	path=${path/#\~\//$HOME/}
	[[ -r $path && ! -d $path ]] ||
		die "$path is not a file that you can read. Use TRIM=yes, or a file with lsmod's output."
	names=$(plain_text "$path" | awk '
		!NF || $1 == "Module" { next }
		$1 !~ /^[A-Za-z0-9_-]+$/ || (NF > 1 && $2 !~ /^[0-9]+$/) { bad = 1 }
		{ gsub(/-/, "_", $1); print $1 }
		END { exit bad }') || names=''
	[ "$names" ] || die "$path is not a list of modules. Write one with: lsmod >FILE"
	echo "$names"
}

# The headers package has programs that must run with the user's C library, and modules must be
# built with the kernel's compiler. So the kernel is built in the Debian release that will run it. A
# machine that runs neither release gets the newest one whose programs it can run.
debian_release() {
	local libc default=12
	libc=$(getconf GNU_LIBC_VERSION)
	! printf '%s\n' 2.41 "${libc#* }" | sort -CV || default=13
	case $(choice DEBIAN "${DEBIAN:-$default}" 12 13 bookworm trixie) in
	12 | bookworm) echo bookworm ;;
	13 | trixie) echo trixie ;;
	*) return 1 ;;
	esac
}
