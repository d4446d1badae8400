# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# These facts tell the harness and the tests how this base differs from the others. docs/new-base.md
# explains each of them.

DEBIAN_SUITE=trixie
SHORT_CONTEXT='Add-BPF_F_BRANCH_EARLY|Stop-the-branch-recorder-early-on-tracepoint'
LBR_CPUS=(snb hsw skl spr spr-msr zen4)
HAS_MAINLINE_HELPER=yes
HAS_KPROBE_MULTI=yes
RUNS_BPFTRACE=yes
FTRACE_GUARDS_KPROBES=yes
LENT_FIRST_ID=''
OWN_SUBTESTS=''
HOOKLESS_SUBTESTS='fsession_|fentry_multi|fexit_multi|sleepable_on_event'
MAINLINE_TEST_NEEDS_EARLY='snb hsw skl spr zen4'
TOOL_FEXIT_WASTE=9
STOCK_FEXIT_WASTE=''
