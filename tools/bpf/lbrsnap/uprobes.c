// SPDX-License-Identifier: GPL-2.0
/*
 * Choose the instructions of a program's function that get probes.
 *
 * A uretprobe replaces the return address, which kills a program that reads it, as Go, C++
 * exceptions and setjmp() do. Nothing shows whether a function's callees will, so each return
 * instruction gets a plain uprobe instead.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "capture.h"
#include "demangle.h"
#include "instruction.h"
#include "options.h"
#include "user.h"

struct addresses {
	__u64 *list;
	size_t nr;
};

/*
 * @parts: the function, and the part to which the compiler has moved its unlikely code.
 * @starts, @jumps: the address of each instruction, and the target of each jump within it.
 */
struct sweep {
	struct object *object;
	struct user_function parts[2];
	struct addresses starts, jumps, returns;
	bool may_jump_out;
};

static void add(struct addresses *addresses, __u64 address)
{
	addresses->list = grow(addresses->list, addresses->nr, sizeof(address));
	addresses->list[addresses->nr++] = address;
}

static bool is_within(const struct user_function *part, __u64 address)
{
	return address - part->start < part->size;
}

static void note_jump(struct sweep *sweep, __u64 to)
{
	struct user_function *cold = &sweep->parts[1], other;

	for (int i = 0; !cold->size && !is_within(sweep->parts, to) &&
	     object_function(&other, sweep->object, i); i++)
		if (is_within(&other, to) && strstr(other.name, ".cold"))
			*cold = other;

	if (is_within(sweep->parts, to) || is_within(cold, to))
		add(&sweep->jumps, to);
	else
		sweep->may_jump_out = true;
}

/* Return false if @part is not a row of instructions. */
static bool sweep_part(struct sweep *sweep, const struct user_function *part)
{
	size_t file_size = 0;
	const char *file = elf_rawfile(object_elf(sweep->object), &file_size);
	ZydisDecodedInstruction insn;
	ZydisDecoder decoder;
	__u64 offset;

	if (!elf_linked_to_offset(object_elf(sweep->object), part->start, &offset) ||
	    offset > file_size || part->size > file_size - offset)
		return false;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	for (__u64 at = 0; at < part->size; at += insn.length) {
		bool is_jump;

		if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, file + offset + at,
							      part->size - at, &insn)))
			return false;

		add(&sweep->starts, part->start + at);
		is_jump = insn.meta.category == ZYDIS_CATEGORY_UNCOND_BR ||
			  insn.meta.category == ZYDIS_CATEGORY_COND_BR;
		if (insn.meta.category == ZYDIS_CATEGORY_RET)
			add(&sweep->returns, part->start + at);
		else if (is_jump && insn.raw.imm[0].is_relative)
			note_jump(sweep, part->start + at + insn.length + insn.raw.imm[0].value.s);
		else if (is_jump && !(insn.attributes & ZYDIS_ATTRIB_HAS_NOTRACK))
			sweep->may_jump_out = true;
	}

	return true;
}

/* A probe on data, or in the middle of an instruction, would corrupt the program. */
static bool find_returns(struct sweep *sweep)
{
	struct addresses *starts = &sweep->starts;

	if (!sweep->parts[0].size || !sweep_part(sweep, &sweep->parts[0]) ||
	    (sweep->parts[1].size && !sweep_part(sweep, &sweep->parts[1])))
		return false;

	qsort(starts->list, starts->nr, sizeof(__u64), by_u64);
	for (size_t i = 0; i < sweep->jumps.nr; i++)
		if (!bsearch(&sweep->jumps.list[i], starts->list, starts->nr, sizeof(__u64),
			     by_u64))
			return false;

	return true;
}

static int probe_at(struct target *target, const __u64 *linked, size_t nr, enum hook hook)
{
	__u64 *offsets = checked(calloc(nr, sizeof(*offsets)));
	int err = 0;

	for (size_t i = 0; i < nr; i++)
		if (!elf_linked_to_offset(object_elf(target->program), linked[i], &offsets[i]))
			err = -ENOEXEC;

	err = err ?: probes_attach_in_file(target, offsets, nr, hook);
	free(offsets);
	return err;
}

static int probe_exits(struct target *target)
{
	struct sweep sweep = {
		.object = target->program,
		.parts = { { .start = target->address, .size = target->size } },
	};
	static bool warned;
	int err = -ECHILD;

	if (find_returns(&sweep) && sweep.returns.nr)
		err = probe_at(target, sweep.returns.list, sweep.returns.nr, HOOK_UPROBE_AT_RETURN);

	if (!err && sweep.may_jump_out && !warned) {
		complain("a call of %s%s may end in a jump, and then shows only with --uretprobe",
			 readable_name(target->name), nr_targets > 1 ? ", for one," : "");
		warned = true;
	}

	free(sweep.starts.list);
	free(sweep.jumps.list);
	free(sweep.returns.list);
	return err;
}

/* Return 0 or a negative error number, which is -ECHILD if there is no return to probe. */
int uprobes_attach(struct target *target)
{
	if (!options->entry && !options->uretprobe)
		return probe_exits(target);

	return probe_at(target, &target->address, 1, options->entry ? HOOK_UPROBE : HOOK_URETPROBE);
}

void uprobes_explain_refusal(const struct target *target)
{
	if (target->refusal == -ECHILD)
		complain("found no return instruction in %s. Use --entry, or --uretprobe %s.",
			 readable_name(target->name), "if it ends by jumping to another function");
	else if (target->refusal == -ENOENT)
		complain("this kernel has no uprobes. It needs CONFIG_UPROBE_EVENTS.");
	else if (target->refusal == -EMFILE)
		complain("too many probes for the limit on open files. Narrow the globs.");
	else
		complain("the kernel refuses a probe on %s in %s: %s. %s",
			 readable_name(target->name), target->program->path,
			 strerror(-target->refusal),
			 "Run as root, and have the file on a local file system.");
}
