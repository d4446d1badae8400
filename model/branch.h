/* SPDX-License-Identifier: GPL-2.0 */
/* A control transfer, as the parts of the model pass it around. */
#ifndef MODEL_BRANCH_H
#define MODEL_BRANCH_H

#include <stdbool.h>
#include <stdint.h>

#include "bits.h"

enum branch_kind {
	BRANCH_NONE,
	BRANCH_JCC,
	BRANCH_REL_JMP,
	BRANCH_IND_JMP,
	BRANCH_REL_CALL,
	BRANCH_IND_CALL,
	BRANCH_RET,
	BRANCH_FAR,		/* also system calls, interrupts and their returns */
	NR_BRANCH_KINDS,
};

struct branch {
	enum branch_kind kind;
	uint64_t from;
	uint64_t to;
	uint64_t next;		/* the address after the instruction */
	uint8_t fused;		/* the size of a compare that is fused with it */
};

/* The model takes the ring from the address, which holds for 64-bit Linux. */
static inline bool is_kernel_address(uint64_t address)
{
	return address >> 63;
}

#endif
