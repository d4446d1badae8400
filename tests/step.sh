# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A source tree and a build directory in which to compile single objects for $variant.
# The tree starts at $last, the commit of the whole series.
. "$(dirname "${BASH_SOURCE[0]}")/../harness/build.sh"
. "$(dirname "${BASH_SOURCE[0]}")/check.sh"

KERNEL=step-${variant:?}
KERNEL=${KERNEL//[^a-zA-Z0-9-]/}
stage_series
base_git() { plain_git -C "$WORK/stock" "$@"; }
last=$(commit_series "$WORK/stock")

# The variants share one source tree.
exec 8>"$WORK/step.lock"
flock 8
check_out step "$last"
configure_kernel >"$SCRATCH/configure.log" 2>&1 || { cat "$SCRATCH/configure.log"; exit 1; }
mv "$WORK/$KERNEL.build"/{.config,seed}
