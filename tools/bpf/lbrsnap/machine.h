/* SPDX-License-Identifier: GPL-2.0 */
/* What is known of the CPU's state while a caller runs on from a callee that has returned. */
#ifndef LBRSNAP_MACHINE_H
#define LBRSNAP_MACHINE_H

#include "instruction.h"

enum origin {
	UNKNOWN,
	EARLIER,	/* unknown too, but unchanged since before the callee was called */
	CONSTANT,
	CALLEE,		/* the callee's result, or computed from it */
};

/* These structures have no padding, so that memcmp() can compare states. */
struct value {
	__u64 number;	/* 0 unless the value is a constant or the callee's */
	__u64 origin;
};

/*
 * @spill: the last value of the callee's that was put on the stack.
 * @spill_base, @spill_offset: where that was.
 * @conditions: one bit for each condition code that holds, if @knows_flags is set.
 * @has_escaped: whether the callee's result went where it cannot be followed.
 */
struct machine {
	struct value registers[NR_REGISTERS];
	struct value spill;
	__s64 spill_offset;
	__u16 spill_base;
	__u16 conditions;
	__u8 knows_flags;
	__u8 flags_are_callees;
	__u16 has_escaped;
};

enum truth { IS_FALSE, IS_TRUE, IS_OPEN };

void machine_return(struct machine *machine);
void machine_call(struct machine *machine);
enum truth machine_test(const struct machine *machine, const struct instruction *insn);
void machine_execute(struct machine *machine, const struct instruction *insn, enum truth truth);
bool machine_has_callees_result(const struct machine *machine);

#endif
