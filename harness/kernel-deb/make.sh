#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# make kernel-deb [O=DIR] [CONFIG=FILE] [TRIM=yes|FILE] [DEBIAN=12|13]
# Build the patched kernel as Debian packages. This installs nothing.
. "$(dirname "$0")/../build/build.sh"
. "$(dirname "$0")/inputs.sh"
. "$(dirname "$0")/steps.sh"

config=$(config_path)
options=$(read_config "$config")
modules=$(read_modules)
SUITE=$(debian_release)
out=$(output_dir)

fall_back "$0"
lock_cache
ensure_packager
configure_packages "$options" "$modules"
dir=$(package_dir)
say "Building $(base_version) with the series, for Debian $SUITE. Changes to $config:"
cat "$dir/kconfig/summary" >&2
say "With those that follow from these, or from another kernel version or compiler," \
	"$(wc -l <"$dir/kconfig/changes") options differ. They are in $dir/kconfig/changes."
count=$(grep -c '=m$' "$dir/kconfig/.config") || true
[ "$count" -lt 1000 ] ||
	say "This config has $count options for modules, which can take hours and tens of GB." \
		"TRIM=yes builds only the modules in use."

build_packages
packages=()
for package in "$dir"/*.deb; do
	packages+=("$out/${package##*/}")
	mv "$package" "$out" || die "cannot write to $out. Choose another place with O=DIR."
done
printf '%s\n' "${packages[@]}"

say "
Install them beside your kernel with:
  sudo apt-get install ${packages[*]@Q}
The kernel is $(<"$dir/linux/include/config/kernel.release"). GRUB starts the highest version by default.
It is not signed, so with Secure Boot on, sign it before you restart: see docs/install-kernel.md.
To let lbrsnap quote the source, give it --source-dir ${WORK@Q}/patched"
