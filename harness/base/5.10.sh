# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
. "$(dirname "${BASH_SOURCE[0]}")/7.3.sh"

DEBIAN_SUITE=bullseye
LBR_CPUS=(snb hsw skl spr)
HAS_MAINLINE_HELPER=''
HAS_KPROBE_MULTI=''
RUNS_BPFTRACE=''
LENT_FIRST_ID=160
FEXIT_WASTE=8
TOOL_FEXIT_WASTE=8
STOCK_FEXIT_WASTE=''
