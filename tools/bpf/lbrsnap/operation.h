/* SPDX-License-Identifier: GPL-2.0 */
/* An instruction in the short form that machine.c runs. */
#ifndef LBRSNAP_OPERATION_H
#define LBRSNAP_OPERATION_H

#include <linux/const.h>

#include "instruction.h"

/* In a mask of registers, this bit stands for the flags. */
#define FLAGS		_BITUL(NR_REGISTERS)

#define ARGUMENTS	(_BITUL(RDI) | _BITUL(RSI) | _BITUL(RDX) | _BITUL(RCX) | \
			 _BITUL(R8) | _BITUL(R9))
#define CALLER_SAVED	(ARGUMENTS | _BITUL(RAX) | _BITUL(R10) | _BITUL(R11))

enum operand_kind { OPERAND_OTHER, OPERAND_REGISTER, OPERAND_IMMEDIATE, OPERAND_MEMORY };

/*
 * @number: the immediate, or the displacement.
 * @base: the register, or the base of the address, or -1.
 * @is_opaque: whether the address has a segment or is relative, or the register is such as AH.
 */
struct operand {
	__s64 number;
	__u8 kind;
	__u8 size;	/* in bytes */
	__s8 base, index;
	__u8 scale;
	bool is_opaque;
	bool is_written;
};

/*
 * @flow: a jump to a return thunk or to another function counts as what it amounts to.
 * @target: that of a direct branch, or 0 if it is indirect, even through a thunk.
 * @condition: the low four bits of a conditional instruction's opcode.
 * @writes: the registers that may change, including those that a callee changes.
 * @overwrites: those of them that keep nothing of their old value.
 * @is_helper_call: whether inline assembly calls a routine with a convention of its own.
 */
struct operation {
	__u64 address, next, target;
	struct operand operands[2];
	ZydisMnemonic mnemonic;
	enum flow flow;
	__u32 reads, writes, overwrites;
	__u8 condition;
	bool is_conditional_move, is_conditional_set, clears, is_helper_call;
};

void operation_decode(struct operation *op, __u64 address);

#endif
