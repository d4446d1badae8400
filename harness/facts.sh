# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The facts of $BASE, on the host, in the toolchain or in the guest

BASE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")/../bases/$BASE" && pwd)
# Every base has the same names, so any will do for shellcheck.
# shellcheck source=../bases/7.3/facts.sh
. "$BASE_DIR/facts.sh"
