// SPDX-License-Identifier: GPL-2.0
/* Find the file, the symbol and the source lines of an address in a traced process. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "saved.h"

/* libdwfl walks through all of an object's symbols for each address, so keep its answers. */
static void find_symbol(struct user_frame *frame)
{
	static struct user_frame cache[4093], *entry;
	const char *name;
	GElf_Off offset;
	GElf_Sym symbol;

	entry = &cache[frame->linked % ARRAY_SIZE(cache)];
	if (entry->object != frame->object || entry->linked != frame->linked) {
		*entry = (struct user_frame){ .object = frame->object, .linked = frame->linked };
		name = dwfl_module_addrinfo(object_module(frame->object), frame->linked, &offset,
					    &symbol, NULL, NULL, NULL);
		if (name && offset < symbol.st_size) {
			/* A version follows the name of some symbols, as in abort@@GLIBC_2.2.5. */
			char *plain = checked(strndup(name, strcspn(name, "@")));

			entry->symbol = intern(plain);
			entry->offset = offset;
			free(plain);
		} else {
			entry->symbol = plt_find(object_elf(frame->object), frame->linked,
						 &entry->offset);
		}
	}

	frame->symbol = entry->symbol;
	frame->offset = entry->offset;
}

static void describe_live(struct user_frame *frame, const struct event *event)
{
	struct mapping mapping;

	if (!mappings_find(&mapping, event, frame->address) || !mapping.name)
		return;

	frame->file = mapping.name;
	frame->file_offset = frame->address - mapping.start + mapping.offset;
	if (mapping.object &&
	    elf_offset_to_linked(object_elf(mapping.object), frame->file_offset, &frame->linked))
		frame->object = mapping.object;
}

void user_describe(struct user_frame *frame, const struct event *event, __u64 address)
{
	const struct user_frame *saved = is_report() ? saved_place(address) : NULL;

	*frame = saved ? *saved : (struct user_frame){ .address = address };
	if (!is_report() && address && !is_kernel_address(address))
		describe_live(frame, event);

	/* The machine that reads a capture may have the symbols that the other one lacked. */
	if (frame->object && !frame->symbol)
		find_symbol(frame);
}

/* Describe entry @i of @stack. Return false past the last. */
bool user_find(struct user_frame *frame, const struct event *event, const struct user_stack *stack,
	       unsigned int i)
{
	if (i >= MAX_USER_FRAMES || (!stack->frames[i] && (i || !stack->frames[1])))
		return false;

	/* A call that never returns can be the last instruction of its function. */
	user_describe(frame, event, stack->frames[i] - !!i);
	frame->is_return = i;
	frame->address += frame->is_return;
	frame->file_offset += frame->is_return;
	frame->offset += frame->is_return;
	return true;
}

/* For a return address, these are the lines of the call. They are valid until the next call. */
const struct place *user_lines(const struct user_frame *frame)
{
	static const struct place nowhere;

	return frame->object ? lines_find_in(frame->object, frame->linked) : &nowhere;
}

/* Return a number that is the same for this instruction in every process. */
__u64 user_digest(const struct event *event, __u64 address)
{
	struct user_frame frame;

	user_describe(&frame, event, address);
	if (!frame.file)
		return address;

	return mix(frame.object ? (uintptr_t)frame.object : (uintptr_t)frame.file,
		   frame.file_offset);
}
