/* SPDX-License-Identifier: GPL-2.0 */
/* One instruction of the running kernel, and where it leads. */
#ifndef LBRSNAP_INSTRUCTION_H
#define LBRSNAP_INSTRUCTION_H

#include <Zydis/Zydis.h>

#include "kernel.h"

#define NR_REGISTERS	16

/* These are the hardware's numbers for the registers that the calling convention names. */
enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11 };

enum flow {
	FLOW_NEXT,
	FLOW_CALL,
	FLOW_JUMP,
	FLOW_BRANCH,		/* a conditional jump */
	FLOW_RETURN,
	FLOW_TAIL_CALL,
	FLOW_DEAD_END,		/* BUG(), or a call that never returns */
	FLOW_UNKNOWN,		/* the code cannot be read, or a probe hides it */
};

struct instruction {
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	enum flow flow;
	__u64 next;
	__u64 target;
};

void instruction_decode(struct instruction *insn, __u64 address);
enum flow flow_on_arrival(__u64 target);
int register_number(ZydisRegister reg);
bool instruction_clears(const struct instruction *insn);
unsigned int instruction_reads(const struct instruction *insn, unsigned int min_bits);
unsigned int instruction_writes(const struct instruction *insn);
bool instruction_sets_flags(const struct instruction *insn);

#endif
