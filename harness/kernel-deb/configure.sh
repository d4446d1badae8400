#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# configure.sh BASE SOURCE_ID
# This script runs in the root that builds the packages. It turns the user's config, "given", into
# .config, and trims it to the list "modules" if that is not empty. All three are in /build/kconfig.
# There it also writes "summary" and "changes", which tell the user what it did.
set -euo pipefail

here=$(dirname "$0")
cd /build/kconfig
kconfig() { make -s -C /linux O="$PWD" PAHOLE="$here/pahole.sh" "$@"; }
is_on() { grep -qx "CONFIG_$1=y" .config; }
count_modules() { grep -c '=m$' .config || true; }

# value OPTION FILE
value() { sed -n "s/^CONFIG_$1=//p" "$2" | grep . || echo n; }

# force OPTION VALUE
force() {
	sed -i -E "/^(# )?CONFIG_$1[= ]/d" .config
	if [ "$2" = n ]; then echo "# CONFIG_$1 is not set"; else echo "CONFIG_$1=$2"; fi >>.config
	echo "$1 $2" >>forced
}

# A config from an older kernel would lose drivers here. Kconfig turns off an option that can no
# longer be a module, such as HYPERV, and the old iptables have been put behind a new option.
carry_over() {
	local option
	cp given .config
	kconfig olddefconfig 2>&1 | tee old.log
	cp given .config
	sed -nE "s/.*symbol value 'm' invalid for (\w+)$/\1/p" old.log | while read -r option; do
		sed -i "s/^CONFIG_$option=m$/CONFIG_$option=y/" .config
		echo "  $option: m -> y" >>summary
	done
	if grep -qE '^CONFIG_IP6?_NF_FILTER=' given && ! grep -q NETFILTER_XTABLES_LEGACY given &&
		grep -qw 'config NETFILTER_XTABLES_LEGACY' /linux/net/netfilter/Kconfig; then
		echo CONFIG_NETFILTER_XTABLES_LEGACY=y >>.config
		echo "  NETFILTER_XTABLES_LEGACY: n -> y" >>summary
	fi
	kconfig olddefconfig
}

# Distributions name files that only their own build has, such as their certificates. With the
# default key, the build makes a new one and signs the modules with it.
forget_files() {
	local option
	for option in SYSTEM_{TRUSTED_KEYS,REVOCATION_KEYS,BLACKLIST_HASH_LIST} EFI_SBAT_FILE \
		INITRAMFS_SOURCE EXTRA_FIRMWARE UNUSED_KSYMS_WHITELIST IPE_BOOT_POLICY; do
		! grep -q "^CONFIG_$option=\"[^\"]" .config || force "$option" '""'
	done
	is_on MODULE_SIG || return 0
	force MODULE_SIG_KEY '"certs/signing_key.pem"'
	force MODULE_SIG_ALL y
}

force_needed() {
	local option value
	# Newer kernels turn on debug info through a choice of its format.
	if ! is_on DEBUG_INFO && grep -qw 'config DEBUG_INFO_NONE' /linux/lib/Kconfig.debug; then
		force DEBUG_INFO_NONE n
		force DEBUG_INFO_DWARF_TOOLCHAIN_DEFAULT y
	fi
	sed -nE 's/^CONFIG_(\w+)=/\1 /p; s/^# CONFIG_(\w+) is not set$/\1 n/p' "$here/config" |
		while read -r option value; do
			grep -qE "^# Lacks:.* $option( |$)" "/repo/bases/$1/config" || force "$option" "$value"
		done
}

# list TEXT
# Put the names on standard input into the summary, if there are any.
list() { sort -u | paste -sd' ' | sed -n "s/^./  $1: &/p" >>summary; }

# Print the options for modules that this kernel still knows, but that have been turned off.
lost_modules() {
	comm -23 <(sed -n 's/^CONFIG_\(.*\)=m$/\1/p' given | sort) \
		<(sed -n 's/^CONFIG_\(.*\)=[my]$/\1/p' .config | sort) |
		comm -12 - <(find /linux -name 'Kconfig*' -type f -exec sed -nE 's/^(menu)?config //p' {} + | sort)
}

# localmodconfig cannot find the options of the sound codecs and of Intel's laptop drivers by their
# modules' names, so it must keep them all. Its result depends on the order of Perl's hashes.
trim() {
	local before module options
	before=$(count_modules)
	PERL_HASH_SEED=0 kconfig LSMOD="$PWD/modules" LMC_KEEP=sound/hda:drivers/platform/x86/intel \
		localmodconfig </dev/null 2>&1 | tee trim.log
	echo "  Trimming kept $(count_modules) of $before options for modules." >>summary
	sed -nE 's/^(\w+) config not found!*$/\1/p; s/^module (\w+) did not have configs/\1/p' trim.log |
		while read -r module options; do
			grep -qE "^(${options// /|})=" .config || echo "$module"
		done | list 'These modules are in use, and may be missing from this kernel'
}

# name_release SOURCE_ID
# No distribution's release has "lbrsnap" in its name. The date lets a build from another source or
# config install beside this one, which may be running, and makes GRUB prefer the later of the two.
name_release() {
	local inputs
	inputs=$({ echo "$1"; grep -v LOCALVERSION .config; } | sha256sum)
	if [[ ! -s stamp || $inputs != "$(cat inputs 2>/dev/null)" ]]; then
		date -u +%Y%m%d%H%M%S >stamp
		echo "$inputs" >inputs
	fi
	force LOCALVERSION "\"-lbrsnap-$(<stamp)\""
}

: >forced
: >summary
carry_over
forget_files
force_needed "$1"
kconfig olddefconfig
if [ -s modules ]; then
	trim
else
	lost_modules | list 'These options for modules are off in this kernel'
fi
name_release "$2"
kconfig olddefconfig

# Kconfig silently drops an option whose dependencies are not met, so check the result.
while read -r option wanted; do
	got=$(value "$option" .config) old=$(value "$option" given)
	if [[ $got != "$wanted" && ($wanted != '""' || $got != n) ]]; then
		echo "CONFIG_$option must be $wanted, which the rest of this config does not allow." \
			"See what it depends on in make menuconfig, and name the result with CONFIG=FILE." >&2
		exit 1
	fi
	[ "$old" = "$got" ] || echo "  $option: $old -> $got"
done <forced >>summary
python3 /linux/scripts/diffconfig given .config >changes
