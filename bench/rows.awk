# SPDX-License-Identifier: GPL-2.0
# Give names to the columns of lbr-bench's rows, for the awk scripts that are loaded after this one.
# The caller puts two columns in front of each row: the CPU and the kernel. These follow:
#   cost      filter  call    asked  got     reads     writes  instructions  xsaves
#   waste     mode    filter  hook   newest  anywhere  got
#   unread    mode    hook    reads  writes  instructions
#   bystander mode    event   reads  writes  instructions
#   profiler  mode    option  load    empty   samples
# "asked" and "got" count records, "reads" and "writes" count MSR accesses, and "xsaves"
# counts that instruction. docs/figures.md explains each kind of row.

BEGIN { FS = "\t" }

{ cpu = $1; kernel = $2; row = $3 }

row == "cost" {
	filter = $4; call = $5; asked = $6; got = $7; reads = $8; writes = $9; instructions = $10
	xsaves = $11
}

row == "waste" { mode = $4; filter = $5; hook = $6; newest = $7; anywhere = $8; got = $9 }

row == "unread" { mode = $4; hook = $5; reads = $6; writes = $7; instructions = $8 }

row == "bystander" { mode = $4; event = $5; reads = $6; writes = $7; instructions = $8 }

row == "profiler" { mode = $4; option = $5; load = $6; empty = $7; samples = $8 }
