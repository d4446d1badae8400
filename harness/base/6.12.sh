# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
. "$(dirname "${BASH_SOURCE[0]}")/7.3.sh"

DEBIAN_SUITE=trixie
FEXIT_WASTE=9
TOOL_FEXIT_WASTE=9
STOCK_FEXIT_WASTE=''
