/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MODEL_GUEST_H
#define MODEL_GUEST_H

#include <qemu-plugin.h>

#include "decode.h"

/* The general registers come first, with the numbers that instructions use for them. */
enum reg {
	RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15,
	RIP, EFLAGS, CS, SS, NR_REGS
};

/* The handles for accessing one vCPU. Use them only in a callback of that vCPU. */
struct guest {
	struct qemu_plugin_register *regs[NR_REGS];
	GByteArray *buf;
};

void guest_init(struct guest *guest);
uint64_t guest_reg(struct guest *guest, enum reg reg);
void guest_set_reg(struct guest *guest, enum reg reg, uint64_t value);
void guest_set_edx_eax(struct guest *guest, uint64_t value);

#define DELIVER_AS_NMI	0x400

/*
 * Send an interrupt to the current vCPU. It arrives at the end of the translated
 * block that is about to run.
 */
void guest_send_interrupt(struct guest *guest, uint32_t vector_or_mode);

/* Send a PMI to the current vCPU. Returns false if the local APIC has PMIs masked. */
bool guest_send_pmi(struct guest *guest, bool mask_after_delivery);

bool guest_is_debug_handler(uint64_t address);

/*
 * QEMU lacks RDPMC, XSAVES and XRSTORS, and raises #UD for them. Call this at the entry of
 * an exception handler. It returns the instruction if the exception is such a #UD, and
 * otherwise INSN_OTHER.
 */
enum system_insn guest_missing_insn(struct guest *guest);

/*
 * Undo the exception that guest_missing_insn() has found, and resume after the instruction.
 * If the instruction has been rewritten into one that QEMU has, run that one.
 */
void G_NORETURN guest_skip_missing_insn(struct guest *guest);

/* These look at the XSAVE or XRSTOR, of any kind, at @address. */
struct operand guest_xsave_operand(uint64_t address);
uint64_t guest_xsave_area(struct guest *guest, uint64_t address);

#endif
