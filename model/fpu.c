// SPDX-License-Identifier: GPL-2.0
/*
 * On a CPU that has XSAVES, Linux uses it for the FPU too, and QEMU has only XSAVE. The
 * two lay out their areas alike as long as the FPU has no state beyond AVX. So the model
 * offers no more than that, and turns the FPU's instructions in the guest's text into
 * those that QEMU has. The LBR driver has instructions of its own, which stay as they are.
 */
#include "fpu.h"
#include "memory.h"
#include "xsave.h"

#define OPCODE_XSAVE		0xae
#define MODRM_OPERATION		0x38
#define OPERATION_XSAVE		(4 << 3)
#define OPERATION_XRSTOR	(5 << 3)

void fpu_rewrite_insn(uint64_t address, enum system_insn insn)
{
	uint64_t opcode = address + guest_xsave_operand(address).modrm_at - 1;
	uint8_t code[2];

	if (!memory_read(opcode, code, sizeof(code)))
		g_error("LBR model: cannot read the FPU's instruction");

	code[0] = OPCODE_XSAVE;
	code[1] &= ~MODRM_OPERATION;
	code[1] |= insn == INSN_XSAVES ? OPERATION_XSAVE : OPERATION_XRSTOR;

	if (!memory_write(opcode, code, sizeof(code)))
		g_error("LBR model: cannot rewrite the FPU's instruction");
}

/*
 * QEMU's XRSTOR refuses a header that names the layout of XSAVES, so that field is zero while
 * the instruction runs. All CPUs share the area with the FPU's initial state. This list has an
 * entry for each XRSTOR that is running, so that the last one can put the field back.
 */
static struct _GSList *hidden;
static GMutex hidden_lock;

static uint64_t layout_field(uint64_t area)
{
	return area + XSAVE_HEADER_OFFSET + offsetof(struct xsave_header, layout);
}

bool fpu_hide_layout(uint64_t address)
{
	const uint64_t none = 0;

	/* An area in user space is a signal frame, which has the layout of XSAVE. */
	if (!is_kernel_address(address))
		return false;

	g_mutex_lock(&hidden_lock);
	hidden = g_slist_prepend(hidden, (void *)address);
	memory_write(layout_field(address), &none, sizeof(none));
	g_mutex_unlock(&hidden_lock);
	return true;
}

void fpu_show_layout(uint64_t address)
{
	const uint64_t layout = XSAVE_COMPACTED | XSAVE_FPU_COMPONENTS;

	g_mutex_lock(&hidden_lock);
	hidden = g_slist_remove(hidden, (void *)address);
	if (!g_slist_find(hidden, (void *)address))
		memory_write(layout_field(address), &layout, sizeof(layout));
	g_mutex_unlock(&hidden_lock);
}
