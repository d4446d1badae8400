# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# These facts tell the harness and the tests how this base differs from the others. docs/new-base.md
# explains each of them.

DEBIAN_SUITE=bullseye
# With three lines of context, these patches would not apply to 5.10.223, which Debian 11 has.
SHORT_CONTEXT='Wipe-the-LBR|Give-software-events'
LBR_CPUS=(snb hsw skl spr spr-msr)
HAS_MAINLINE_HELPER=''
HAS_KPROBE_MULTI=''
RUNS_BPFTRACE=''
FTRACE_GUARDS_KPROBES=''
LENT_FIRST_ID=164
OWN_SUBTESTS=branch_snapshot_number
HOOKLESS_SUBTESTS='fsession_|sleepable_on_event|kernel_sleepable|_multi|kprobe_session_'
MAINLINE_TEST_NEEDS_EARLY=''
TOOL_FEXIT_WASTE=8
STOCK_FEXIT_WASTE=''
