// SPDX-License-Identifier: GPL-2.0
/*
 * Load and attach the kinds of trampoline program that Debian's libbpf does not know. The numbers
 * of their attach types come from the running kernel's BTF.
 */
#include <err.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <bpf/btf.h>

#include "bench.h"

/* This is the part of union bpf_attr for BPF_LINK_CREATE with a type that ends in _MULTI. */
struct multi_link_attr {
	__u32 prog_fd, target_fd, attach_type, flags;
	__u64 ids, cookies;
	__u32 count, padding;
};

static int attach_type(const char *name)
{
	const struct btf *btf = kernel_btf();
	int id = btf__find_by_name_kind(btf, "bpf_attach_type", BTF_KIND_ENUM);
	const struct btf_type *type = btf__type_by_id(btf, id);

	for (int i = 0; type && i < btf_vlen(type); i++)
		if (!strcmp(btf__name_by_offset(btf, btf_enum(type)[i].name_off), name))
			return btf_enum(type)[i].val;

	return -1;
}

void load_if_kernel_has(struct bpf_program *prog, const char *type_name)
{
	int type = attach_type(type_name);

	if (type >= 0 && (bpf_program__set_autoload(prog, true) ||
			  bpf_program__set_type(prog, BPF_PROG_TYPE_TRACING) ||
			  bpf_program__set_expected_attach_type(prog, type)))
		err(1, "cannot set the type %s", type_name);
}

int attach_to_many(struct bpf_program *prog)
{
	__u32 ids[] = {
		btf__find_by_name_kind(kernel_btf(), FUNCTION, BTF_KIND_FUNC),
		btf__find_by_name_kind(kernel_btf(), UNUSED_FUNCTION, BTF_KIND_FUNC),
	};
	struct multi_link_attr attr = {
		.prog_fd = bpf_program__fd(prog),
		.attach_type = bpf_program__expected_attach_type(prog),
		.ids = (uintptr_t)ids,
		.count = ARRAY_SIZE(ids),
	};
	int fd = syscall(SYS_bpf, BPF_LINK_CREATE, &attr, sizeof(attr));

	if (fd < 0)
		err(1, "cannot attach %s", bpf_program__name(prog));
	return fd;
}
