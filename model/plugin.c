// SPDX-License-Identifier: GPL-2.0
/*
 * The QEMU plugin, which tells the modelled PMU what the guest executes.
 * Usage: -plugin lbr-model.so,cpu=NAME
 *
 * QEMU translates and runs guest code in blocks. A branch always ends a block, and
 * its target is known only when the next block starts. The last instruction of each
 * block therefore just stores a note that describes itself. The callback for the
 * next block, or for an interrupt, adds the target and reports the branch.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "decode.h"
#include "fpu.h"
#include "guest.h"
#include "pmu.h"
#include "refusal.h"
#include "xsave.h"

/*
 * This is the plugin API version of QEMU 11.1. The harness reads this line, and
 * refuses to use a QEMU with another version.
 */
#define KNOWN_PLUGIN_VERSION	7

QEMU_PLUGIN_EXPORT int qemu_plugin_version = KNOWN_PLUGIN_VERSION;

/*
 * The description of a block's last instruction. It has an offset instead of an
 * address, because QEMU may run the same translated block at several addresses.
 */
union branch_note {
	struct {
		uint8_t kind;
		uint8_t size;
		uint16_t offset;	/* from the start of the block */
		uint8_t fused;
	};
	uint64_t bits;
};

struct vcpu {
	/* Translated code accesses these three fields directly, without a callback. */
	uint64_t instructions;
	uint64_t wants_blocks;
	union branch_note note;

	uint64_t block_start;
	/* The instruction, if any, whose result the model has yet to replace. */
	enum system_insn unanswered;
	uint64_t msr_value;
	uint32_t leaf, subleaf;
	uint64_t query_address;
	uint64_t fpu_area;		/* the operand of an XRSTOR */
	struct trap *sprung;		/* a trap that takes effect when this block ends */
	bool in_exception;
	/* QEMU is about to raise #UD for an instruction that the model supplies. */
	bool in_missing_insn;
	/*
	 * The number of such exceptions that have yet to be undone. There can be more
	 * than one, because an NMI may arrive first and use such an instruction as well.
	 */
	unsigned int false_faults;
	uint64_t ud_handler;

	struct guest guest;
	struct pmu pmu;
};

static const struct profile *profile;
static struct qemu_plugin_scoreboard *vcpus;

#define VCPU_FIELD(name)	qemu_plugin_scoreboard_u64_in_struct(vcpus, struct vcpu, name)

static struct vcpu *vcpu_at(unsigned int index)
{
	return qemu_plugin_scoreboard_find(vcpus, index);
}

static void update_wants_blocks(struct vcpu *vcpu)
{
	vcpu->wants_blocks = pmu_active(&vcpu->pmu) || vcpu->unanswered || vcpu->false_faults;
}

static void answer_cpuid(struct vcpu *vcpu)
{
	struct guest *guest = &vcpu->guest;
	struct cpuid_regs regs = {
		.eax = guest_reg(guest, RAX), .ebx = guest_reg(guest, RBX),
		.ecx = guest_reg(guest, RCX), .edx = guest_reg(guest, RDX),
	};

	pmu_cpuid(&vcpu->pmu, vcpu->leaf, vcpu->subleaf, vcpu->query_address, &regs);

	guest_set_reg(guest, RAX, regs.eax);
	guest_set_reg(guest, RBX, regs.ebx);
	guest_set_reg(guest, RCX, regs.ecx);
	guest_set_reg(guest, RDX, regs.edx);
}

/*
 * QEMU executes RDMSR and CPUID itself. Overwrite its result with the model's
 * before the guest runs another instruction.
 */
static void answer(struct vcpu *vcpu)
{
	if (vcpu->unanswered == INSN_RDMSR)
		guest_set_edx_eax(&vcpu->guest, vcpu->msr_value);
	else if (vcpu->unanswered == INSN_CPUID)
		answer_cpuid(vcpu);
	else if (vcpu->unanswered == INSN_XRSTOR)
		fpu_show_layout(vcpu->fpu_area);

	vcpu->unanswered = INSN_OTHER;
}

static void finish_trap(struct vcpu *vcpu)
{
	struct trap *trap = vcpu->sprung;
	struct pmu *pmu = &vcpu->pmu;

	vcpu->sprung = NULL;
	trap->position = pmu->log.next;

	if (trap->kind == TRAP_SCHEDULE_OUT)
		pmu_schedule_out(pmu);
	if (trap->kind == TRAP_PMI || trap->kind == TRAP_LATE_PMI)
		pmu_force_overflow(pmu, trap->skid);
	/* spring_trap() has already sent this PMI, so do not send it a second time. */
	if (trap->kind == TRAP_PMI)
		pmu->pmi_requested = false;
}

static void spring_trap(struct vcpu *vcpu, struct trap *trap)
{
	vcpu->sprung = trap;

	if (trap->kind == TRAP_IRQ)
		guest_send_interrupt(&vcpu->guest, (uint8_t)trap->vector);
	else if (trap->kind == TRAP_NMI)
		guest_send_interrupt(&vcpu->guest, DELIVER_AS_NMI);
	else if (trap->kind == TRAP_PMI)
		guest_send_pmi(&vcpu->guest, !is_amd(profile));
}

/* Report the block that has just ended to the PMU. Execution continues at @pc. */
static void end_block(struct vcpu *vcpu, uint64_t pc, bool interrupted)
{
	uint64_t from = vcpu->block_start + vcpu->note.offset;
	struct branch last = {
		.kind = vcpu->note.kind, .from = from, .to = pc, .next = from + vcpu->note.size,
		.fused = vcpu->note.fused,
	};
	/*
	 * If the PC has not moved, the last instruction may not have retired: it
	 * has faulted, or it is a string instruction with repeats left.
	 */
	bool unfinished = pc == from && (interrupted || !last.kind);

	answer(vcpu);

	/*
	 * Ignore the note while the PMU is idle. Blocks do not call back then, so
	 * the note need not belong to the block at block_start.
	 */
	pmu_retire(&vcpu->pmu, vcpu->instructions, is_kernel_address(vcpu->block_start),
		   vcpu->note.size && !unfinished && pmu_active(&vcpu->pmu) ? &last : NULL);
	if (vcpu->sprung)
		finish_trap(vcpu);

	vcpu->note.bits = 0;
	vcpu->block_start = pc;
}

/* This does not return if the #UD handler is being entered for a false fault. */
static void undo_false_fault(struct vcpu *vcpu)
{
	struct guest *guest = &vcpu->guest;
	enum system_insn insn = guest_missing_insn(guest);

	if (!insn)
		return;
	if (insn == INSN_RDPMC)
		guest_set_edx_eax(guest, counters_rdpmc(&vcpu->pmu.counters,
							guest_reg(guest, RCX)));

	vcpu->false_faults--;
	vcpu->note.bits = 0;
	guest_skip_missing_insn(guest);
}

/*
 * Reading RIP from QEMU is slow, so do it only for user code. Kernel code always
 * runs at the address for which it was translated, @translated_at.
 */
static void start_block(unsigned int index, uint64_t translated_at, bool ends_in_fault)
{
	struct vcpu *vcpu = vcpu_at(index);
	struct guest *guest = &vcpu->guest;
	uint64_t pc = is_kernel_address(translated_at) ? translated_at : guest_reg(guest, RIP);
	struct trap *trap;

	if (vcpu->false_faults && pc == vcpu->ud_handler)
		undo_false_fault(vcpu);

	end_block(vcpu, pc, false);

	/*
	 * A PMI that is sent now arrives at the end of this block. If the block
	 * ends in a false fault, put the PMI off, or it would land in the #UD that
	 * the model has to undo.
	 */
	if (pmu_pmi_due(&vcpu->pmu) && !ends_in_fault && guest_send_pmi(guest, !is_amd(profile)))
		vcpu->pmu.pmi_requested = false;

	trap = traps_due(&vcpu->pmu.traps, vcpu->pmu.clock);
	if (trap)
		spring_trap(vcpu, trap);

	update_wants_blocks(vcpu);
}

static void on_block(unsigned int index, void *address)
{
	start_block(index, (uintptr_t)address, false);
}

static void on_block_with_false_fault(unsigned int index, void *address)
{
	start_block(index, (uintptr_t)address, true);
}

static void on_discontinuity(unsigned int index, enum qemu_plugin_discon_type type,
			     uint64_t from, uint64_t to, void *data G_GNUC_UNUSED)
{
	struct vcpu *vcpu = vcpu_at(index);

	/*
	 * QEMU reports each exception a second time as an interrupt, and only that
	 * report has the right addresses. Until then, just remember that it is an
	 * exception.
	 */
	if (type == QEMU_PLUGIN_DISCON_EXCEPTION) {
		vcpu->in_exception = true;
		return;
	}

	end_block(vcpu, from, true);

	if (!vcpu->in_exception) {
		vcpu->pmu.stats.interrupts++;
		traps_note_interrupt(&vcpu->pmu.traps, vcpu->pmu.clock);
	} else if (lbr_enabled(&vcpu->pmu.lbr) && guest_is_debug_handler(to)) {
		pmu_debug_exception(&vcpu->pmu);
	}
	vcpu->in_exception = false;

	if (vcpu->in_missing_insn && guest_missing_insn(&vcpu->guest)) {
		vcpu->ud_handler = to;
		vcpu->false_faults++;
	} else {
		pmu_interrupt(&vcpu->pmu, from, to);
	}

	vcpu->in_missing_insn = false;
	update_wants_blocks(vcpu);
}

/* A plugin cannot raise #GP, so end the run if hardware would fault on this write. */
static void write_msr(struct vcpu *vcpu, uint32_t msr, uint64_t value)
{
	const char *reason = refusal(vcpu->pmu.profile, msr, value);

	if (reason) {
		fprintf(stderr, "LBR model: %s refuses %#" PRIx64 " in MSR %#x: %s\n",
			profile->name, value, msr, reason);
		_exit(EXIT_FAILURE);
	}

	/*
	 * The write may make an idle PMU active. In that case the current block has
	 * started without a callback, so the note and block_start are out of date.
	 */
	if (!vcpu->wants_blocks) {
		vcpu->note.bits = 0;
		vcpu->block_start = guest_reg(&vcpu->guest, RIP);
	}

	pmu_wrmsr(&vcpu->pmu, msr, value);
}

static void on_system_insn(unsigned int index, void *data)
{
	enum system_insn insn = GPOINTER_TO_INT(data);
	struct vcpu *vcpu = vcpu_at(index);
	struct guest *guest = &vcpu->guest;
	bool kernel = !(guest_reg(guest, CS) & 3);
	uint32_t eax = guest_reg(guest, RAX), ecx = guest_reg(guest, RCX);

	pmu_retire(&vcpu->pmu, vcpu->instructions, kernel, NULL);

	if (insn == INSN_CPUID) {
		vcpu->leaf = eax;
		vcpu->subleaf = ecx;
		vcpu->query_address = guest_reg(guest, RBX);
		vcpu->unanswered = insn;
	} else if (insn == INSN_RDPMC) {
		vcpu->in_missing_insn = true;
	} else if (insn == INSN_RDMSR && kernel) {
		if (pmu_rdmsr(&vcpu->pmu, ecx, &vcpu->msr_value))
			vcpu->unanswered = insn;
	} else if (insn == INSN_WRMSR && kernel) {
		write_msr(vcpu, ecx, guest_reg(guest, RDX) << 32 | eax);
	} else if (insn == INSN_HLT && kernel) {
		pmu_sleep(&vcpu->pmu);
	}

	update_wants_blocks(vcpu);
}

static void move_lbr_state(struct vcpu *vcpu, enum system_insn insn, uint64_t area, uint64_t mask)
{
	const char *reason;

	pmu_retire(&vcpu->pmu, vcpu->instructions, true, NULL);
	reason = (insn == INSN_XSAVES ? xsave_save : xsave_restore)(&vcpu->pmu, area, mask);
	if (reason) {
		fprintf(stderr, "LBR model: %s refuses XSAVES or XRSTORS: %s\n", profile->name,
			reason);
		_exit(EXIT_FAILURE);
	}
}

static void supply_xsave_insn(struct vcpu *vcpu, enum system_insn insn, uint64_t address)
{
	struct guest *guest = &vcpu->guest;
	uint64_t mask = guest_reg(guest, RDX) << 32 | (uint32_t)guest_reg(guest, RAX);

	if (mask & XSAVE_FPU_COMPONENTS)
		fpu_rewrite_insn(address, insn);
	else
		move_lbr_state(vcpu, insn, guest_xsave_area(guest, address), mask);

	vcpu->in_missing_insn = true;
	update_wants_blocks(vcpu);
}

/* These three get the instruction's address, because RIP is exact only at the start of a block. */
static void on_xsaves(unsigned int index, void *address)
{
	supply_xsave_insn(vcpu_at(index), INSN_XSAVES, (uintptr_t)address);
}

static void on_xrstors(unsigned int index, void *address)
{
	supply_xsave_insn(vcpu_at(index), INSN_XRSTORS, (uintptr_t)address);
}

static void on_xrstor(unsigned int index, void *address)
{
	struct vcpu *vcpu = vcpu_at(index);

	vcpu->fpu_area = guest_xsave_area(&vcpu->guest, (uintptr_t)address);
	if (fpu_hide_layout(vcpu->fpu_area))
		vcpu->unanswered = INSN_XRSTOR;
	update_wants_blocks(vcpu);
}

/* Returns false if the model has no interest in this instruction. */
static bool intercept(struct qemu_plugin_insn *insn, enum system_insn system)
{
	uint64_t address = qemu_plugin_insn_vaddr(insn);
	qemu_plugin_vcpu_udata_cb_t callback = on_system_insn;
	void *data = GINT_TO_POINTER(system);

	if (system == INSN_XSAVES || system == INSN_XRSTORS || system == INSN_XRSTOR) {
		if (!profile->xsaves || !is_kernel_address(address))
			return false;
		callback = system == INSN_XSAVES ? on_xsaves :
			   system == INSN_XRSTORS ? on_xrstors : on_xrstor;
		data = (void *)address;
	} else if (system == INSN_OTHER || system == INSN_XSAVE) {
		return false;
	}

	qemu_plugin_register_vcpu_insn_exec_cb(insn, callback, QEMU_PLUGIN_CB_R_REGS, data);
	return true;
}

static void on_insn_after_system_insn(unsigned int index, void *data G_GNUC_UNUSED)
{
	struct vcpu *vcpu = vcpu_at(index);

	answer(vcpu);
	update_wants_blocks(vcpu);
}

static void emit_inline(struct qemu_plugin_insn *insn, enum qemu_plugin_op op,
			qemu_plugin_u64 field, uint64_t operand)
{
	qemu_plugin_register_vcpu_insn_exec_inline_per_vcpu(insn, op, field, operand);
}

static void on_translation(struct qemu_plugin_tb *tb, void *data G_GNUC_UNUSED)
{
	size_t nr = qemu_plugin_tb_n_insns(tb), compare_size = 0;
	enum system_insn system = INSN_OTHER;
	qemu_plugin_vcpu_udata_cb_t on_start;

	for (size_t i = 0; i < nr; i++) {
		struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, i);
		union branch_note note = { .bits = 0 };
		uint8_t code[MAX_INSN_SIZE] = {};

		note.size = qemu_plugin_insn_data(insn, code, sizeof(code));
		note.kind = decode_branch(code, note.size);
		note.offset = qemu_plugin_insn_vaddr(insn) - qemu_plugin_tb_vaddr(tb);
		note.fused = note.kind == BRANCH_JCC && is_amd(profile) ? compare_size : 0;
		compare_size = decode_is_compare(code, note.size) ? note.size : 0;

		if (system)
			qemu_plugin_register_vcpu_insn_exec_cb(insn, on_insn_after_system_insn,
							       QEMU_PLUGIN_CB_RW_REGS, NULL);

		/*
		 * Count each instruction separately, so that the total stays exact
		 * when a fault ends a block early.
		 */
		emit_inline(insn, QEMU_PLUGIN_INLINE_ADD_U64, VCPU_FIELD(instructions), 1);
		if (note.kind || i == nr - 1)
			emit_inline(insn, QEMU_PLUGIN_INLINE_STORE_U64, VCPU_FIELD(note),
				    note.bits);

		system = decode_system_insn(code, note.size);
		if (!intercept(insn, system))
			system = INSN_OTHER;
	}

	on_start = is_missing_in_qemu(system) ? on_block_with_false_fault : on_block;
	qemu_plugin_register_vcpu_tb_exec_cond_cb(tb, on_start, QEMU_PLUGIN_CB_RW_REGS_PC,
						  QEMU_PLUGIN_COND_NE, VCPU_FIELD(wants_blocks), 0,
						  (void *)qemu_plugin_tb_vaddr(tb));
}

static void on_vcpu_init(unsigned int index, void *data G_GNUC_UNUSED)
{
	struct vcpu *vcpu = vcpu_at(index);

	guest_init(&vcpu->guest);
	pmu_init(&vcpu->pmu, profile_of_cpu(profile, index));
}

QEMU_PLUGIN_EXPORT int qemu_plugin_install(qemu_plugin_id_t id, const qemu_info_t *info,
					   int argc, char **argv)
{
	if (!info->system_emulation || strcmp(info->target_name, "x86_64")) {
		fprintf(stderr, "LBR model: needs qemu-system-x86_64\n");
		return -1;
	}

	if (argc == 1 && g_str_has_prefix(argv[0], "cpu="))
		profile = profile_find(argv[0] + strlen("cpu="));
	if (!profile) {
		fprintf(stderr, "LBR model: needs cpu=NAME, with a name from profile.c\n");
		return -1;
	}

	vcpus = qemu_plugin_scoreboard_new(sizeof(struct vcpu));
	qemu_plugin_register_vcpu_init_cb(id, on_vcpu_init, NULL);
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation, NULL);
	qemu_plugin_register_vcpu_discon_cb(id, QEMU_PLUGIN_DISCON_INTERRUPT |
					    QEMU_PLUGIN_DISCON_EXCEPTION, on_discontinuity, NULL);
	return 0;
}
