// SPDX-License-Identifier: GPL-2.0
/* Ask the kernel for the addresses and source lines of loaded BPF programs. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <bpf/bpf.h>
#include <bpf/btf.h>

#include "debuginfo.h"

/* The verifier allows a program at most this many functions. */
#define MAX_FUNCTIONS	256

struct program {
	struct bpf_prog_info info;
	__u64 starts[MAX_FUNCTIONS];
	__u32 lengths[MAX_FUNCTIONS];
	__u32 nr_functions;
};

static bool get_info(__u32 id, struct bpf_prog_info *info)
{
	int fd = bpf_prog_get_fd_by_id(id);
	__u32 size = sizeof(*info);
	bool found = fd >= 0 && !bpf_obj_get_info_by_fd(fd, info, &size);

	close(fd);
	return found;
}

/* Advance @program to the next loaded program. Pass a zeroed one to get the first. */
static bool next_program(struct program *program)
{
	for (__u32 id = program->info.id; !bpf_prog_get_next_id(id, &id);) {
		program->info = (struct bpf_prog_info){
			.nr_jited_ksyms = MAX_FUNCTIONS,
			.jited_ksyms = (unsigned long)program->starts,
			.nr_jited_func_lens = MAX_FUNCTIONS,
			.jited_func_lens = (unsigned long)program->lengths,
		};

		/* The kernel clears jited_ksyms if the tool may not see kernel addresses. */
		if (get_info(id, &program->info) && program->info.jited_ksyms &&
		    program->info.nr_jited_ksyms <= MAX_FUNCTIONS) {
			program->nr_functions = program->info.nr_jited_ksyms;
			return true;
		}
	}

	return false;
}

void bpf_visit_functions(void (*visit)(void *context, __u64 start, __u32 length), void *context)
{
	struct program program = {};

	while (next_program(&program))
		for (__u32 i = 0; i < program.nr_functions; i++)
			visit(context, program.starts[i], program.lengths[i]);
}

static bool describe_line(struct frame *frame, __u32 btf_id, const struct bpf_line_info *line)
{
	struct btf *btf = btf__load_from_kernel_by_id(btf_id);

	if (!btf)
		return false;

	*frame = (struct frame){
		.path = format("%s", btf__name_by_offset(btf, line->file_name_off)),
		.text = format("%s", btf__name_by_offset(btf, line->line_off)),
		.line = BPF_LINE_INFO_LINE_NUM(line->line_col),
	};
	frame->file = frame->path;
	btf__free(btf);
	return true;
}

static bool find_line(struct frame *frame, const struct bpf_prog_info *program, __u64 start,
		      __u64 address)
{
	__u32 nr = program->nr_jited_line_info;
	struct bpf_line_info *lines = checked(calloc(nr + 1, sizeof(*lines))), *best = NULL;
	__u64 *addresses = checked(calloc(nr + 1, sizeof(*addresses)));
	struct bpf_prog_info info = {
		.nr_line_info = nr,
		.line_info_rec_size = sizeof(*lines),
		.line_info = (unsigned long)lines,
		.nr_jited_line_info = nr,
		.jited_line_info_rec_size = sizeof(*addresses),
		.jited_line_info = (unsigned long)addresses,
	};
	bool found;

	if (!get_info(program->id, &info))
		nr = 0;

	/* Line 0 marks code that the compiler added. Skip it, so that the line before applies. */
	for (__u32 i = 0; i < nr; i++)
		if (addresses[i] >= start && addresses[i] <= address &&
		    BPF_LINE_INFO_LINE_NUM(lines[i].line_col))
			best = &lines[i];

	found = best && describe_line(frame, program->btf_id, best);
	free(addresses);
	free(lines);
	return found;
}

static bool bpf_may_list(void)
{
	__u32 id;

	return bpf_prog_get_next_id(0, &id) != -EPERM;
}

/* Find the line in the program that now has @address. */
bool bpf_line_find(struct frame *frame, __u64 address)
{
	struct program program = {};
	static bool warned;

	if (!warned && !bpf_may_list()) {
		complain("no source lines for BPF programs: reading them needs CAP_SYS_ADMIN");
		warned = true;
	}

	while (next_program(&program))
		for (__u32 i = 0; i < program.nr_functions; i++)
			if (address - program.starts[i] < program.lengths[i])
				return find_line(frame, &program.info, program.starts[i], address);

	return false;
}
