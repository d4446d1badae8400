# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# These functions configure and build the kernel's packages for the Debian release $SUITE. Source
# build/build.sh first.

in_packager() { KERNEL=patched-deb-$SUITE in_other_root "$SUITE" "$@"; }
package_dir() { echo "$WORK/patched-deb-$SUITE.build"; }

ensure_packager() {
	ensure_root
	ensure_other_root "$SUITE" "$SUITE" "$REPO/harness/kernel-deb/packages"
	ensure_series_applied
}

# configure_packages OPTIONS MODULES
# The arguments are what read_config and read_modules have printed.
configure_packages() {
	local dir
	dir=$(package_dir)/kconfig
	mkdir -p "$dir"
	echo "$1" >"$dir/given"
	printf '%s' "${2:+$2$'\n'}" >"$dir/modules"
	step "Configuring the kernel" in_packager /repo/harness/kernel-deb/configure.sh "$BASE" \
		"$(plain_git -C "$WORK/patched" rev-parse 'HEAD^{tree}')"
}

build_packages() {
	step "Building the kernel's packages" in_packager /repo/harness/kernel-deb/package.sh "$SUITE"
}
