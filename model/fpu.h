/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MODEL_FPU_H
#define MODEL_FPU_H

#include "guest.h"

/* Rewrite the XSAVES or XRSTORS at @address into XSAVE or XRSTOR. */
void fpu_rewrite_insn(uint64_t address, enum system_insn insn);

/*
 * Call this before a kernel XRSTOR from the area at @address. If it returns true, call
 * fpu_show_layout() after the instruction.
 */
bool fpu_hide_layout(uint64_t address);
void fpu_show_layout(uint64_t address);

#endif
