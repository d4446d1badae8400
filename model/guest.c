// SPDX-License-Identifier: GPL-2.0
/* Access the guest's registers, memory and local APIC through QEMU's plugin API. */
#include <string.h>

#include "guest.h"
#include "memory.h"

#define APIC_BASE		0xfee00000
#define APIC_ID			(APIC_BASE + 0x20)
#define APIC_LVTPC		(APIC_BASE + 0x340)
#define LVT_MASKED		BIT(16)
#define LVT_MODE_AND_VECTOR	0x7ff
#define MSI_ADDRESS(apic_id)	(APIC_BASE | (apic_id) << 12)

/*
 * While the guest runs, QEMU keeps the arithmetic flags and DF apart from the rest
 * of EFLAGS. The model must therefore leave these bits clear when it writes EFLAGS.
 */
#define EFLAGS_KEPT_APART	0xcd5
#define EFLAGS_RF		BIT(16)

#define RDPMC_SIZE		2

/* A plugin cannot read IDTR, but 64-bit Linux always maps its IDT at this address. */
#define LINUX_IDT		0xfffffe0000000000
#define DEBUG_VECTOR		1

struct idt_gate {
	uint16_t low, segment, flags, middle;
	uint32_t high, reserved;
};

struct trap_frame {
	uint64_t rip, cs, rflags, rsp, ss;
};

static const char * const reg_names[NR_REGS] = {
	"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi",
	"r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "rip", "eflags", "cs", "ss",
};

void guest_init(struct guest *guest)
{
	GArray *all = qemu_plugin_get_registers();
	qemu_plugin_reg_descriptor *descriptors = (void *)all->data;

	for (guint i = 0; i < all->len; i++)
		for (int r = 0; r < NR_REGS; r++)
			if (!strcmp(descriptors[i].name, reg_names[r]))
				guest->regs[r] = descriptors[i].handle;

	g_array_free(all, true);
	guest->buf = g_byte_array_new();
}

/* Return the buffer's bytes as a number. Host and guest are both little-endian. */
static uint64_t buf_value(const struct guest *guest)
{
	uint64_t value = 0;

	memcpy(&value, guest->buf->data, MIN(guest->buf->len, sizeof(value)));
	return value;
}

static GByteArray *buf_holding(struct guest *guest, uint64_t value, size_t size)
{
	g_byte_array_set_size(guest->buf, 0);
	return g_byte_array_append(guest->buf, (const guint8 *)&value, size);
}

uint64_t guest_reg(struct guest *guest, enum reg reg)
{
	g_byte_array_set_size(guest->buf, 0);
	if (!qemu_plugin_read_register(guest->regs[reg], guest->buf))
		g_error("LBR model: cannot read %s", reg_names[reg]);

	return buf_value(guest);
}

void guest_set_reg(struct guest *guest, enum reg reg, uint64_t value)
{
	if (!qemu_plugin_write_register(guest->regs[reg], buf_holding(guest, value, 8)))
		g_error("LBR model: cannot write %s", reg_names[reg]);
}

void guest_set_edx_eax(struct guest *guest, uint64_t value)
{
	guest_set_reg(guest, RAX, (uint32_t)value);
	guest_set_reg(guest, RDX, value >> 32);
}

static uint32_t apic_read(struct guest *guest, uint64_t address)
{
	if (qemu_plugin_read_memory_hwaddr(address, guest->buf, 4))
		g_error("LBR model: cannot read the local APIC");

	return buf_value(guest);
}

static void apic_write(struct guest *guest, uint64_t address, uint32_t value)
{
	if (qemu_plugin_write_memory_hwaddr(address, buf_holding(guest, value, 4)))
		g_error("LBR model: cannot write to the local APIC");
}

void guest_send_interrupt(struct guest *guest, uint32_t vector_or_mode)
{
	apic_write(guest, MSI_ADDRESS(apic_read(guest, APIC_ID) >> 24), vector_or_mode);
}

/*
 * Hardware delivers a PMI through an entry of the local APIC's vector table (LVT).
 * A plugin cannot trigger that entry, so send an MSI with the same vector and
 * delivery mode, which has the same effect.
 */
bool guest_send_pmi(struct guest *guest, bool mask_after_delivery)
{
	uint32_t lvt = apic_read(guest, APIC_LVTPC);

	if (lvt & LVT_MASKED)
		return false;

	if (mask_after_delivery)
		apic_write(guest, APIC_LVTPC, lvt | LVT_MASKED);
	guest_send_interrupt(guest, lvt & LVT_MODE_AND_VECTOR);
	return true;
}

bool memory_read(uint64_t address, void *data, size_t size)
{
	GByteArray *buf = g_byte_array_new();
	bool done = qemu_plugin_read_memory_vaddr(address, buf, size);

	if (done)
		memcpy(data, buf->data, size);

	g_byte_array_unref(buf);
	return done;
}

bool memory_write(uint64_t address, const void *data, size_t size)
{
	GByteArray *buf = g_byte_array_append(g_byte_array_new(), data, size);
	bool done = qemu_plugin_write_memory_vaddr(address, buf);

	g_byte_array_unref(buf);
	return done;
}

bool guest_is_debug_handler(uint64_t address)
{
	struct idt_gate gate;

	return memory_read(LINUX_IDT + DEBUG_VECTOR * sizeof(gate), &gate, sizeof(gate)) &&
	       address == ((uint64_t)gate.high << 32 | (uint32_t)gate.middle << 16 | gate.low);
}

static bool read_trap_frame(struct guest *guest, struct trap_frame *frame)
{
	return memory_read(guest_reg(guest, RSP), frame, sizeof(*frame));
}

/* Read the instruction at @address. It may be the last one in mapped memory. */
static size_t read_insn(uint64_t address, uint8_t code[MAX_INSN_SIZE])
{
	size_t size = MAX_INSN_SIZE;

	while (size && !memory_read(address, code, size))
		size--;

	return size;
}

struct operand guest_xsave_operand(uint64_t address)
{
	uint8_t code[MAX_INSN_SIZE] = {};
	struct operand operand;

	if (!decode_xsave_operand(code, read_insn(address, code), &operand))
		g_error("LBR model: cannot decode the operand of XSAVES or XRSTORS");

	return operand;
}

uint64_t guest_xsave_area(struct guest *guest, uint64_t address)
{
	struct operand operand = guest_xsave_operand(address);

	return operand.offset +
	       (operand.base == OPERAND_RIP ? address : guest_reg(guest, operand.base));
}

static enum system_insn insn_at(uint64_t address)
{
	uint8_t code[MAX_INSN_SIZE] = {};

	return decode_system_insn(code, read_insn(address, code));
}

/*
 * If the guest may not use RDPMC, the instruction raises #GP instead of #UD, and
 * the guest must see that fault. A #GP pushes an error code where this function
 * expects RIP, so the function finds no instruction for it.
 */
enum system_insn guest_missing_insn(struct guest *guest)
{
	struct trap_frame frame;
	enum system_insn insn = read_trap_frame(guest, &frame) ? insn_at(frame.rip) : INSN_OTHER;

	return is_missing_in_qemu(insn) || insn == INSN_XSAVE || insn == INSN_XRSTOR ?
	       insn : INSN_OTHER;
}

/*
 * It would be simpler to skip the instruction before it traps, but setting the PC in the
 * middle of a translated block corrupts QEMU's lazily computed flags. The exception
 * handler starts a new block, so the PC can safely be set there.
 */
void guest_skip_missing_insn(struct guest *guest)
{
	struct trap_frame frame;
	enum system_insn insn;

	if (!read_trap_frame(guest, &frame))
		g_error("LBR model: cannot read the trap frame");

	insn = insn_at(frame.rip);
	if (is_missing_in_qemu(insn))
		frame.rip += insn == INSN_RDPMC ? RDPMC_SIZE :
						  guest_xsave_operand(frame.rip).insn_size;

	guest_set_reg(guest, RSP, frame.rsp);
	guest_set_reg(guest, EFLAGS, frame.rflags & ~(EFLAGS_KEPT_APART | EFLAGS_RF));
	guest_set_reg(guest, CS, frame.cs);
	guest_set_reg(guest, SS, frame.ss);
	qemu_plugin_set_pc(frame.rip);
}
