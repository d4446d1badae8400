# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# These functions build $KERNEL and the programs that run on it. Each step is skipped, or left to
# make, when its inputs have not changed.

. "$(dirname "${BASH_SOURCE[0]}")/cache.sh"
. "$REPO/harness/series/series.sh"

JOBS=-j$(nproc)

# check_out NAME COMMIT
# Check COMMIT out into the source tree $WORK/NAME. Only the files that differ are written, so that
# make compiles as little as possible.
check_out() {
	local tree=$WORK/$1
	if [ ! -e "$tree" ]; then
		rm -rf "$tree.new"
		plain_git -C "$WORK/stock" worktree prune
		plain_git -C "$WORK/stock" worktree add --quiet --detach --no-checkout "$tree.new"
		plain_git -C "$WORK/stock" worktree move "$tree.new" "$tree"
	fi
	rm -f "$(plain_git -C "$tree" rev-parse --absolute-git-dir)/index.lock"
	# If the cache has been copied, git's index has the wrong times and inodes for all files.
	# Without a refresh, the checkout would write every file, and make would compile them all.
	plain_git -C "$tree" update-index -q --refresh >/dev/null || true
	plain_git -C "$tree" checkout --quiet --force --detach "$2"
}

# once NAME KEY TITLE COMMAND...
# Run COMMAND as a step, unless it last succeeded with the same KEY. KEY should be a hash of all
# that the result depends on.
once() {
	local stamp=$WORK/$1.done key=$2
	shift 2
	[ "$(cat "$stamp" 2>/dev/null)" = "$key" ] && return
	rm -f "$stamp"
	step "$@"
	echo "$key" >"$stamp"
}

check_out_series() {
	local commit
	commit=$(commit_series "$WORK/stock")
	check_out patched "$commit"
}

ensure_series_applied() {
	ensure_source
	[ "${SCRATCH:-}" ] || stage_series
	once source "$(series_hash)" "Applying the series" check_out_series
}

ensure_patched_source() {
	ensure_root
	check_qemu
	ensure_series_applied
}

config_text() { cat "$REPO"/harness/build/config/* "$BASE_DIR/config"; }

# Print a hash of everything that a build of $KERNEL depends on.
kernel_key() {
	{
		[ "${KERNEL%%-*}" = stock ] || series_hash
		cat "$ROOT/.recipe" "$REPO/harness/build/configure.sh"
		config_text
		[[ $KERNEL != *-image ]] || cat "$REPO/harness/image/config"
	} | sha256sum
}

configure_kernel() {
	local fragments=(guest unused)
	case $KERNEL in
	debug | distro) fragments+=("$KERNEL") ;;
	rt) fragments+=(distro rt) ;;
	*-image) fragments+=(/repo/harness/image/config) ;;
	esac
	in_root /repo/harness/build/configure.sh "${fragments[@]}" "/repo/bases/$BASE/config"
}

# -fno-var-tracking-assignments makes the build faster, and changes neither the code nor its line
# numbers. It only worsens the debug info for variables, which nothing here reads.
make_kernel() {
	in_root make -C /linux O=/build "$JOBS" KCFLAGS=-fno-var-tracking-assignments bzImage modules
}

compile_kernel() {
	configure_kernel
	make_kernel
}

compile_programs() {
	in_root make -C /repo/model O=/base/bin
	in_root make -C /repo/bench O=/base/bin
	in_root make -C /repo/tests/proof O=/base/bin LENT_FIRST_ID="$LENT_FIRST_ID"
	mkdir -p "$WORK/bin/tool"
	in_root make -C /repo/tools/bpf/lbrsnap OUTPUT=/base/bin/tool/
	ln -sf tool/lbrsnap "$WORK/bin"
	in_root make -C /repo/tests/tool O=/base/bin
	in_root make -C /repo/tests/fixes O=/base/bin
	in_root make -C /repo/tests/kvm O=/base/bin
}

# Build all that is needed to boot $KERNEL: the kernel, the model and the guest's programs.
ensure_guest() {
	ensure_patched_source
	step "Building the model and the tool" compile_programs
	once "$KERNEL" "$(kernel_key)" "Building the $KERNEL kernel" compile_kernel
}

selftests_key() { echo "$(kernel_key) $(series_hash) $(sha256sum <"$REPO/harness/build/selftests.sh")"; }

# test_progs is built once, against the patched kernel, and runs on all kernels. The test modules
# must be built for each kernel.
ensure_selftests() {
	local key
	ensure_guest
	key=$(selftests_key)
	if [ "$KERNEL" = patched ]; then
		once selftests "$key" "Building the selftests" \
			in_root /repo/harness/build/selftests.sh ours
	else
		KERNEL=patched ensure_selftests
		once "$KERNEL-modules" "$key" "Building test modules for the $KERNEL kernel" \
			in_root /repo/harness/build/selftests.sh modules
	fi
}

# Build the kernel module that the sweep and the soak load, in /build/context_hooks.
compile_context_hooks() {
	in_root mkdir -p /build/context_hooks
	in_root rsync -rc /repo/tests/proof/context_hooks/ /build/context_hooks
	# The headers of 5.10 set a variable that they never use, so that warning cannot be an
	# error.
	in_root make -C /build M=/build/context_hooks W=1 \
		KCFLAGS='-Werror -Wno-error=unused-but-set-variable' \
		LENT_FIRST_ID="$LENT_FIRST_ID" \
		LEND_HEADER=/linux/tools/testing/selftests/bpf/test_kmods/bpf_test_lend.h modules
}

ensure_context_hooks() {
	ensure_guest
	step "Building context_hooks.ko for the $KERNEL kernel" compile_context_hooks
}
