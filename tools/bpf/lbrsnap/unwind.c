// SPDX-License-Identifier: GPL-2.0
/*
 * Find the callers in a copy of a crashed thread's stack, from the objects' unwind tables.
 * abort() runs so much of the C library that the branches alone may not reach its caller.
 */
#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include <Zydis/Zydis.h>

#include "user.h"

/* These are DWARF's numbers for the registers. */
enum { DWARF_BP = 6, DWARF_SP = 7, DWARF_IP = 16 };

/* The longest call instruction without prefixes */
#define MAX_CALL_SIZE	8

/* These describe the instruction "mov %reg, (%rsp)". */
enum { RETPOLINE_STORE_SIZE = 4, MOV_TO_MEMORY = 0x89, BASE_SP = 4 };

/* The stack pointer is a multiple of this before a call, and again after its return. */
#define STACK_ALIGNMENT	16

static bool read_word(const struct thread *start, __u64 address, __u64 *word)
{
	if (address - start->sp > start->size - sizeof(*word))
		return false;

	memcpy(word, start->memory + (address - start->sp), sizeof(*word));
	return true;
}

/* Set @value if the function has saved the register @number. Return false if it is lost. */
static bool restore(Dwarf_Frame *rules, int number, const struct thread *start, __u64 frame,
		    __u64 *value)
{
	Dwarf_Op room[3], *ops;
	size_t nr;

	if (dwarf_frame_register(rules, number, room, &ops, &nr))
		return false;
	if (!nr)
		return number != DWARF_IP;

	return nr == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst &&
	       read_word(start, frame + ops[1].number, value);
}

/* Compilers address a frame from one of two registers. Other rules end the walk. */
static bool apply(Dwarf_Frame *rules, struct thread *thread, const struct thread *start)
{
	Dwarf_Op *ops;
	__u64 frame;
	size_t nr;

	if (dwarf_frame_cfa(rules, &ops, &nr) || nr != 1 || ops->atom != DW_OP_bregx ||
	    (ops->number != DWARF_SP && ops->number != DWARF_BP))
		return false;

	frame = (ops->number == DWARF_SP ? thread->sp : thread->bp) + ops->number2;
	if (frame <= thread->sp)
		return false;

	thread->sp = frame;
	return restore(rules, DWARF_IP, start, frame, &thread->ip) &&
	       restore(rules, DWARF_BP, start, frame, &thread->bp);
}

static bool step(struct thread *thread, const struct thread *start, const struct user_frame *frame)
{
	Dwarf_Frame *rules = NULL;
	Dwarf_Addr bias;
	Dwarf_CFI *table = dwfl_module_eh_cfi(object_module(frame->object), &bias);
	bool has_caller = table && !dwarf_cfi_addrframe(table, frame->linked - bias, &rules) &&
			  apply(rules, thread, start);

	free(rules);
	return has_caller;
}

/* Return the instruction at @address. If that cannot be read, its length is 0. */
static ZydisDecodedInstruction instruction_at(const struct event *event, __u64 address)
{
	ZydisDecodedInstruction insn;
	struct user_frame frame;
	ZydisDecoder decoder;
	const char *file;
	size_t size = 0;

	user_describe(&frame, event, address);
	file = frame.object ? elf_rawfile(object_elf(frame.object), &size) : NULL;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (!file || frame.file_offset >= size ||
	    ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, file + frame.file_offset,
						      size - frame.file_offset, &insn)))
		return (ZydisDecodedInstruction){};

	return insn;
}

static bool follows_call(const struct event *event, __u64 address)
{
	for (size_t length = 1; length <= MAX_CALL_SIZE; length++) {
		ZydisDecodedInstruction insn = instruction_at(event, address - length);

		if (insn.length == length && insn.mnemonic == ZYDIS_MNEMONIC_CALL)
			return true;
	}

	return false;
}

/* A retpoline makes an indirect call with "mov %reg, (%rsp)" and a RET, which is no return. */
static bool is_return(const struct event *event, __u64 address)
{
	ZydisDecodedInstruction store = instruction_at(event, address - RETPOLINE_STORE_SIZE);
	bool is_retpoline = store.length == RETPOLINE_STORE_SIZE &&
			    store.mnemonic == ZYDIS_MNEMONIC_MOV && store.opcode == MOV_TO_MEMORY &&
			    store.raw.sib.base == BASE_SP;

	return instruction_at(event, address).mnemonic == ZYDIS_MNEMONIC_RET && !is_retpoline;
}

/*
 * The stack has a caller on top after a call or a tail call of a bad address, but not after a
 * return to one. The last branch shows a call or a return. Otherwise the stack's alignment decides.
 */
static bool has_caller_on_top(const struct thread *thread, const struct event *event, __u64 top)
{
	if (event->nr_records && event->records->to == thread->ip) {
		if (top - event->records->from <= MAX_CALL_SIZE)
			return true;
		if (is_return(event, event->records->from))
			return false;
	}

	return thread->has_no_code && thread->sp % STACK_ALIGNMENT == sizeof(top) &&
	       follows_call(event, top);
}

static bool leave_bad_call(struct thread *thread, const struct event *event)
{
	__u64 top;

	if (!read_word(thread, thread->sp, &top) || !has_caller_on_top(thread, event, top))
		return false;

	thread->ip = top;
	thread->sp += sizeof(top);
	return true;
}

/* Fill in the empty @stack. Its first entry is the thread's own address, which may be 0. */
void unwind(struct user_stack *stack, const struct event *event, struct thread thread)
{
	const struct thread start = thread;
	struct user_frame frame;

	for (unsigned int i = 0; i < MAX_USER_FRAMES; i++) {
		stack->frames[i] = thread.ip;
		user_describe(&frame, event, thread.ip - !!i);
		if (!start.size)
			break;
		if (frame.object ? !step(&thread, &start, &frame) :
				   i || !leave_bad_call(&thread, event))
			break;
	}
}
