# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# install.sh and deb.sh build the tool with these functions. They use this machine's compilers and
# not the toolchain, because the tool must run with this machine's libraries. Source lib.sh first.

check_tool_prerequisites() {
	local library
	[ "$(uname -m)" = x86_64 ] || die "the tool is for x86-64, and this machine is $(uname -m)."
	PATH+=:/usr/sbin
	need "${CC:-cc}" gcc
	need "${CLANG:-clang}" clang
	need "${BPFTOOL:-bpftool}" bpftool
	need pkg-config pkgconf
	for library in 'libbpf >= 1.1' libdw libelf; do
		pkg-config --exists "$library" ||
			die "$library is missing. Install it with: sudo apt-get install ${library%% *}-dev"
	done
	pkg-config --exists zlib || die "zlib is missing. Install it with: sudo apt-get install zlib1g-dev"
	[ -e "$("${CC:-cc}" -print-file-name=libstdc++.so)" ] ||
		die "libstdc++ is missing. Install it with: sudo apt-get install g++"
	echo '#include <Zydis/Disassembler.h>' | "${CC:-cc}" -E - >/dev/null 2>&1 ||
		die "Zydis 4 is missing. Install it with: sudo apt-get install libzydis-dev"
}

# install_tool DESTDIR PREFIX
# Build the tool in $SCRATCH, so that the checkout stays clean, and install it.
install_tool() {
	MAKEFLAGS='' DESTDIR=$1 PREFIX=$2 make -s -j"$(nproc)" -C "$REPO/tools/bpf/lbrsnap" \
		OUTPUT="$SCRATCH/" install || die "building or installing the tool failed; see above."
}

check_tool_prerequisites
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
