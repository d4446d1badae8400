# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What the harness and the tests need to know of a base. The others list what differs.

DEBIAN_SUITE=trixie-backports
LBR_CPUS=(snb hsw skl spr zen4)
HAS_MAINLINE_HELPER=yes
HAS_KPROBE_MULTI=yes
RUNS_BPFTRACE=yes

# Does the kernel keep kprobes' ftrace handler from running inside itself?
FTRACE_GUARDS_KPROBES=yes

# Without kfuncs, the first helper number under which the rig lends its functions
LENT_FIRST_ID=''

# The records that an fexit program wastes on skl without the early stop. The tool's
# takes more where the CPU's number is not inlined. Stock is given if it is known.
FEXIT_WASTE=6
TOOL_FEXIT_WASTE=6
STOCK_FEXIT_WASTE=11
