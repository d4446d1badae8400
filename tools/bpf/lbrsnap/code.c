// SPDX-License-Identifier: GPL-2.0
/* What kind of code lies at an address, and which function it belongs to. */
#include <stdlib.h>
#include <string.h>

#include "instruction.h"
#include "path.h"
#include "bpftrace/lbr/owners.h"

/* The same addresses come up in every call, so each is looked at once. */
static struct spot {
	__u64 address;
	__u64 next;
	const struct symbol *function;
	unsigned int generation;
	enum code code;
	enum move_kind branch;
} spots[16381];

/* This counts the changes of the loaded modules, each of which outdates the spots. */
static unsigned int generation = 1;
static __u64 tracers_page;

__u64 code_address(__u32 low_half)
{
	return (__s32)low_half;
}

/* ftrace makes its trampoline only as the probes are attached, so that has no name. */
void code_note_tracer(__u64 address)
{
	tracers_page = address / TEXT_PAGE_SIZE;
}

bool code_is_exception(const struct symbol *symbol)
{
	return symbol && starts_with(symbol->name, "asm_exc_") &&
	       strcmp(symbol->name, "asm_exc_nmi");
}

/* Return true for the functions that run on a task's stack, although the task did not call them. */
bool code_handles_interrupts(const struct symbol *symbol)
{
	static const char * const names[] = {
		"exc_*", "handle_page_fault", "do_user_addr_fault", "do_kern_addr_fault",
		"irqentry_*", "raw_irqentry_*", "sysvec_*", "fred_*", "common_interrupt",
		"preempt_schedule_irq",
	};

	for (size_t i = 0; symbol && i < ARRAY_SIZE(names); i++)
		if (name_matches_owned(symbol->name, names[i]))
			return true;

	return false;
}

static bool is_interrupt_entry(const struct symbol *symbol)
{
	return starts_with(symbol->name, "asm_exc_") || starts_with(symbol->name, "asm_sysvec_") ||
	       ends_with(symbol->name, "_entries_start") ||
	       !strcmp(symbol->name, "asm_fred_entrypoint_kernel");
}

static enum code classify(__u64 address, const struct symbol *symbol)
{
	enum owner owner;
	__u8 bytes[3];

	if (!symbol)
		return text_read(bytes, sizeof(bytes), address) == sizeof(bytes) &&
		       is_jump_to_register(bytes) ? CODE_THUNK : CODE_TRACER;

	if (is_interrupt_entry(symbol) && (address == symbol->start || *symbol->name != 'a'))
		return CODE_INTERRUPT;
	if (!strcmp(symbol->name, "native_irq_return_iret") ||
	    !strcmp(symbol->name, "asm_fred_exit_kernel") || !strcmp(symbol->name, "nmi_restore"))
		return CODE_INTERRUPT_RETURN;
	if (symbol_is_probe_page(symbol))
		return CODE_TRACER;

	owner = is_interrupt_entry(symbol) ? KERNEL : owner_by_name(symbol->name);
	return owner == KERNEL ? CODE_KERNEL : owner == THUNK ? CODE_THUNK : CODE_TRACER;
}

/*
 * The compiler moves the unlikely parts of foo() to foo.cold. Of several functions with that
 * name, take the one to which the cold part jumps back, if it does.
 */
static const struct symbol *owner_of_cold(const struct symbol *cold)
{
	char *name = checked(strndup(cold->name, strstr(cold->name, ".cold") - cold->name));
	const struct symbol *owner = NULL;
	struct instruction insn;

	for (__u64 address = cold->start; !owner && address && address < cold->end;) {
		instruction_decode(&insn, address);
		owner = insn.flow == FLOW_JUMP ? loaded_find_now(insn.target) : NULL;
		owner = owner && !strcmp(owner->name, name) ? owner : NULL;
		address = insn.next;
	}

	owner = owner ?: symbols_find_name(name) ?: cold;
	free(name);
	return owner;
}

static struct spot *spot_at(__u64 address)
{
	struct spot *spot = &spots[address % ARRAY_SIZE(spots)];
	const struct symbol *symbol;

	if (spot->address == address && spot->generation == generation)
		return spot;

	symbol = address / TEXT_PAGE_SIZE == tracers_page && !symbols_find(address) ? NULL :
		 loaded_find_now(address);
	*spot = (struct spot){
		.address = address,
		.generation = generation,
		.code = classify(address, symbol),
		.function = symbol && strstr(symbol->name, ".cold") ? owner_of_cold(symbol) :
								      symbol,
	};
	return spot;
}

/* Call this before looking at the addresses of a new call. The result changes with the code. */
unsigned int code_catch_up(void)
{
	generation += loaded_modules_changed();
	return generation;
}

unsigned int code_generation(void)
{
	return generation;
}

enum code code_at(__u64 address)
{
	return spot_at(address)->code;
}

/* Return the function that has @address, also in its cold part, or NULL. */
const struct symbol *code_function(__u64 address)
{
	return spot_at(address)->function;
}

/* Return true if @address is where probes make functions return to. */
bool code_is_exit_gate(__u64 address)
{
	const struct symbol *symbol = code_function(address);

	return symbol && (!strcmp(symbol->name, "return_to_handler") ||
			  !strcmp(symbol->name, "arch_rethook_trampoline"));
}

/* Return MOVE_CALL, MOVE_RETURN or MOVE_JUMP, and set @next to the following instruction. */
enum move_kind code_branch_at(__u64 address, __u64 *next)
{
	struct spot *spot = spot_at(address);
	struct instruction insn;

	if (!spot->next) {
		instruction_decode(&insn, address);
		spot->next = insn.next;
		spot->branch = MOVE_JUMP;
		if (insn.decoded.meta.category == ZYDIS_CATEGORY_CALL)
			spot->branch = MOVE_CALL;
		else if (insn.flow == FLOW_RETURN ||
			 (insn.target && flow_on_arrival(insn.target) == FLOW_RETURN))
			spot->branch = MOVE_RETURN;
	}

	*next = spot->next;
	return spot->branch;
}
