#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build the packages of make kernel-deb, install them in a new Debian root beside Debian's kernel,
# and boot that root under the model.
. "$(dirname "$0")/../../harness/build/build.sh"
. "$REPO/harness/vm/boot.sh"
. "$REPO/harness/kernel-deb/inputs.sh"
. "$REPO/harness/kernel-deb/steps.sh"
. "$REPO/tests/check.sh"

SUITE=$(debian_release)
tmp=$WORK/kernel-deb-test fresh=$WORK/kernel-deb-test/root
rm -rf "$tmp"
mkdir -p "$tmp/my files" "$tmp/test"
cd "$tmp"

lock_cache
ensure_patched_source
step "Building the model and the tool" compile_programs
KERNEL=patched-tiny step "Making the test's config" in_root /repo/harness/build/configure.sh \
	unused /repo/tests/harness/kernel-deb.config
unlock_cache

builds() {
	sed 's/$/\r/' "$WORK/patched-tiny.build/.config" | gzip >"my files/config.gz"
	printf '%s\r\n' 'Module Size Used by' 'ext2 1 1' 'virtio_blk 1 1' 'virtio_pci 1 0' 'nvidia 1 0' >lsmod
	MAKEFLAGS='' make -s -C "$REPO" kernel-deb BASE="$BASE" CACHE="$CACHE" LINUX="$LINUX" \
		DEBIAN="$SUITE" O="$tmp/my packages" TRIM="$tmp/lsmod" \
		CONFIG="./$(realpath --relative-to="$REPO" "my files/config.gz")" >packages 2>said ||
		{ cat said; false; }
}
check "kernel-deb builds packages" builds
release=$(sed -n 's/.*linux-headers-\([^_]*\)_.*/\1/p' packages)

has_three_packages() {
	[[ $release = "$BASE".*-lbrsnap-* ]]
	# shellcheck disable=SC2016 # dpkg-deb expands ${Package} itself.
	diff <(find "my packages" -type f -exec dpkg-deb --show --showformat='${Package}\n' {} \; | sort) \
		<(printf 'linux-%s\n' "headers-$release" "image-$release" "image-$release-dbg")
}
check "kernel-deb gives the image, headers and debug info, and no linux-libc-dev" has_three_packages

says_changes() {
	grep -x '  PERF_BRANCH_HOLD: n -> y' said
	grep -x '  DEBUG_INFO_BTF: n -> y' said
	grep -x '  SYSTEM_TRUSTED_KEYS: "debian/certs/distribution.pem" -> ""' said
	grep 'may be missing from this kernel: nvidia$' said
	grep 'Secure Boot' said
}
check "kernel-deb says what it changed" says_changes

# shellcheck disable=SC2016 # The hook's shell expands these, with the new root as $1.
installs() {
	cp "my packages"/*.deb "$REPO/tests/harness/kernel-deb-guest.sh" test
	mkdir -p test/tool/bin test/source/mm
	cp "$WORK/patched/mm/shmem.c" test/source/mm
	in_root bash -c '. /repo/harness/image/copy.sh
		PATH=/base/bin:$PATH copy_programs /base/kernel-deb-test/test/tool lbrsnap'
	ROOT=$fresh bootstrap_root - "$SUITE" "$REPO/tests/harness/kernel-deb.packages" \
		--customize-hook='copy-in test /' \
		--customize-hook='chroot "$1" /test/kernel-deb-guest.sh install && rm "$1"/test/*.deb'
}
check "the kernel's packages install in a new Debian root" installs

keeps_debians_kernel() {
	grep 'vmlinuz.*cloud' "$fresh/test/before"
	sed "s| /boot| root/boot|" "$fresh/test/before" | sha256sum --check
	lacks -v '/usr/share/(doc|man|locale|info)/' "$fresh/test/damaged"
}
check "the kernel's packages leave Debian's kernel as it was" keeps_debians_kernel

builds_module() {
	cat "$fresh/test/module/log"
	grep -aq "vermagic=$release " "$fresh/test/module/outside.ko"
	lacks 'compiler differs' "$fresh/test/module/log"
	cmp "$fresh/usr/src/linux-headers-$release/.config" "$fresh/boot/config-$release"
}
check "the headers package builds a module with that Debian's compiler" builds_module

trims() {
	find "$fresh/lib/modules/$release/" -name '*.ko*' >modules
	grep ext2 modules
	lacks minix modules
}
check "kernel-deb trims the modules" trims

boots() {
	local dir=/base/kernel-deb-test libraries=/base/kernel-deb-test/root/usr/lib/x86_64-linux-gnu
	# The toolchain has no mke2fs, so this borrows the new root's.
	in_root $libraries/ld-linux-x86-64.so.2 --library-path $libraries \
		$dir/root/usr/sbin/mke2fs -q -t ext2 -d $dir/root $dir/disk 3G
	GUEST_TIMEOUT=1800 modelled_qemu -serial file:$dir/serial -drive file=$dir/disk,format=raw,if=virtio \
		-kernel "$dir/root/boot/vmlinuz-$release" -initrd "$dir/root/boot/initrd.img-$release" \
		-append "console=ttyS0 quiet panic=-1 oops=panic tsc=nowatchdog root=/dev/vda rootfstype=ext2 \
			init=/test/kernel-deb-guest.sh" || true
	tr -d '\r' <serial | sed '/^the test has ended/q' | tee console
	grep -x "running $release" console
	grep '^loaded ext2 ' console
	grep -x "doctor's status is 0" console
	grep -x 'the test has ended' console
	lacks 'WARNING:|BUG:' console
}
check "the installed kernel boots with its own initramfs" boots

# The root's only vmlinux is that of the debug package.
explains() {
	local line
	line=$(awk '/case Opt_size:/ { size = 1 } size && /if \(\*rest\)/ { print NR; exit }' \
		"$WORK/patched/mm/shmem.c")
	cat console
	grep -A1 -E "because +mm/shmem.c:$line in shmem_parse_one" console | grep -F 'if (*rest)'
}
check "why names the file and line on the installed kernel" explains

# A distribution's config takes too long to build here, so this only configures it, and builds its
# certificates. The added options are as Ubuntu has them.
takes_debians_config() {
	local dir
	dir=$(package_dir)/kconfig
	lock_cache
	grep -v 'SYSTEM_\(TRUSTED\|REVOCATION\)_' "$fresh"/boot/config-*cloud* >debian.config
	printf 'CONFIG_SYSTEM_%s\n' BLACKLIST_KEYRING=y REVOCATION_LIST=y \
		'TRUSTED_KEYS="debian/canonical-certs.pem"' \
		'REVOCATION_KEYS="debian/canonical-revoked-certs.pem"' >>debian.config
	configure_packages "$(read_config debian.config)" ''
	cat "$dir/summary"
	grep -x '  PERF_BRANCH_HOLD: n -> y' "$dir/summary"
	lacks BPF_SYSCALL "$dir/summary"
	grep -x CONFIG_MODULE_SIG_ALL=y "$dir/.config"
	grep -x CONFIG_BTRFS_FS=m "$dir/.config"
	grep '^CONFIG_LOCALVERSION="-lbrsnap-' "$dir/.config"
	lacks "${release##*-}|canonical" "$dir/.config"
	grep -x CONFIG_SYSTEM_REVOCATION_LIST=y "$dir/.config"
	mkdir certs.build
	cp "$dir/.config" certs.build
	in_packager make -s -C /linux O=/base/kernel-deb-test/certs.build "$JOBS" \
		PAHOLE=/repo/harness/kernel-deb/pahole.sh certs/
}
check "kernel-deb takes Debian's own config, with Ubuntu's certificates" takes_debians_config

# In Debian's config, Hyper-V and the old iptables are modules.
trims_debians_config() {
	local dir first
	dir=$(package_dir)/kconfig
	lock_cache
	configure_packages "$(read_config debian.config)" $'hv_storvsc\niptable_filter\nminix\nnvidia'
	cat "$dir/summary"
	grep -x CONFIG_HYPERV_STORAGE=m "$dir/.config"
	grep -x CONFIG_IP_NF_FILTER=m "$dir/.config"
	grep 'may be missing from this kernel: minix nvidia$' "$dir/summary"
	first=$(grep ^CONFIG_LOCALVERSION= "$dir/.config")
	[[ ${first//[^0-9]/} -gt ${release##*-} ]]
	configure_packages "$(read_config debian.config)" "$(<"$dir/modules")"
	grep -xF "$first" "$dir/.config"
}
check "kernel-deb keeps the drivers in use, and gives a later name only to another config" \
	trims_debians_config

rm -rf "$fresh" certs.build disk test
