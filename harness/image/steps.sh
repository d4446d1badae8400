# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# These functions build the parts of the image. Source build/build.sh and vm/boot.sh first.

IMAGE_KERNELS=(patched-image stock-image)
# These are the CPUs that nearest_model() in report.sh can choose.
IMAGE_CPUS=(snb hsw skl spr adl zen4)

boot_options() { grep '^[^#]' "$REPO/harness/image/boot-options" | paste -sd' '; }

ensure_image_kernels() {
	local KERNEL key
	for KERNEL in "${IMAGE_KERNELS[@]}"; do ensure_guest; done

	key=$(KERNEL=patched-image selftests_key)
	KERNEL=patched-image once image-selftests "$key" "Building the image's selftests" \
		in_root /repo/harness/build/selftests.sh ours
	KERNEL=stock-image once image-modules "$key" "Building test modules for the stock-image kernel" \
		in_root env TEST_PROGS=/base/patched-image.build/selftests/test_progs \
		/repo/harness/build/selftests.sh modules
}

# Write the model's counts for $KERNEL on $CPU, in the rows that bench/rows.awk describes. This must
# not use INSTRUCTION_CLOCK. QEMU then counts each round of a string instruction, and no CPU does.
count_on_model() {
	BOOT_OPTIONS=$(boot_options) GUEST_TIMEOUT=3600 in_guest "lbr-bench --checkable" |
		sed "s/^/$CPU\t${KERNEL%-image}\t/" >"$WORK/image/counts/$CPU.$KERNEL"
}

# The counts depend on the compiler and the config, so the model counts for the very kernels that go
# into the image.
ensure_model_counts() {
	local CPU KERNEL key
	mkdir -p "$WORK/image/counts"
	for KERNEL in "${IMAGE_KERNELS[@]}"; do
		key=$({
			kernel_key
			boot_options
			cat "$REPO"/{bench,model}/*.[ch]
		} | sha256sum)
		for CPU in "${IMAGE_CPUS[@]}"; do
			once "counts-$CPU-$KERNEL" "$key" "Counting for the $KERNEL kernel on $CPU" count_on_model
		done
	done
}

# Write $WORK/image/disk.img.
assemble_image() {
	local version
	version=$(git -C "$REPO" describe --always --dirty 2>/dev/null) || version=unknown
	KERNEL=patched-image in_root /repo/harness/image/fill.sh "$(base_version), lbrsnap $version"
	KERNEL=patched-image in_other_root image /repo/harness/image/disk.sh "$(boot_options)"
}
