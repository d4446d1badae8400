// SPDX-License-Identifier: GPL-2.0
/* Find a kernel function, and what it returns, in BTF. */
#include <dirent.h>
#include <string.h>
#include <strings.h>

#include <bpf/btf.h>

#include "lbrsnap.h"

#define BTF_DIR	"/sys/kernel/btf"

static int find_in_any_case(const struct btf *btf, const char *name)
{
	int exact = btf__find_by_name_kind(btf, name, BTF_KIND_FUNC);

	for (__u32 id = 1; exact < 0 && id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (btf_is_func(type) &&
		    !strcasecmp(btf__name_by_offset(btf, type->name_off), name))
			return id;
	}

	return exact;
}

static bool describe(struct function *function, const struct btf *btf, const char *name)
{
	const struct btf_type *func, *ret;
	int id = btf ? find_in_any_case(btf, name) : -1;

	if (id < 0)
		return false;

	func = btf__type_by_id(btf, id);
	*function = (struct function){ .name = strdup(btf__name_by_offset(btf, func->name_off)) };
	function->nr_args = btf_vlen(btf__type_by_id(btf, func->type));

	id = btf__resolve_type(btf, btf__type_by_id(btf, func->type)->type);
	if (id <= 0)
		return true;

	ret = btf__type_by_id(btf, id);
	if (btf_is_ptr(ret)) {
		function->ret_size = sizeof(__u64);
		function->ret_pointer = true;
	} else if ((btf_is_int(ret) || btf_is_any_enum(ret)) && ret->size <= sizeof(__u64)) {
		function->ret_size = ret->size;
		function->ret_signed = btf_is_int(ret) ? btf_int_encoding(ret) & BTF_INT_SIGNED :
							 btf_kflag(ret);
	}

	return true;
}

static bool describe_in_modules(struct function *function, struct btf *vmlinux, const char *name)
{
	DIR *dir = opendir(BTF_DIR);
	struct dirent *entry;
	bool found = false;

	if (!dir)
		return false;

	while (!found && (entry = readdir(dir))) {
		struct btf *btf;

		if (entry->d_name[0] == '.' || !strcmp(entry->d_name, "vmlinux"))
			continue;

		btf = btf__load_module_btf(entry->d_name, vmlinux);
		found = describe(function, btf, name);
		btf__free(btf);
	}

	closedir(dir);
	return found;
}

/* Before Linux 5.12, a probe on the way to our own check would call itself without end. */
static bool would_recurse(const struct btf *vmlinux, const char *name)
{
	static const char * const on_the_way[] = {
		"bpf_get_smp_processor_id", "debug_smp_processor_id", "__rcu_read_lock",
		"__rcu_read_unlock", "preempt_count_add", "preempt_count_sub",
		"rcu_read_unlock_special", "rcu_read_unlock_strict", NULL,
	};

	for (size_t i = 0; on_the_way[i]; i++)
		if (!strcmp(name, on_the_way[i]))
			return btf__find_by_name_kind(vmlinux, "bpf_run_ctx", BTF_KIND_STRUCT) < 0;

	return false;
}

int function_find(struct function *function, const char *name)
{
	struct btf *vmlinux = btf__load_vmlinux_btf();
	bool found, unsafe;

	if (!vmlinux) {
		complain("this kernel has no BTF. Use one built with CONFIG_DEBUG_INFO_BTF.");
		return -1;
	}

	found = describe(function, vmlinux, name) || describe_in_modules(function, vmlinux, name);
	unsafe = found && function->name && would_recurse(vmlinux, function->name);
	btf__free(vmlinux);

	if (unsafe)
		complain("tracing %s would crash this kernel. Try its caller.", function->name);
	else if (!found)
		complain("no function '%s': misspelt, inlined, or in a module not loaded?", name);
	else if (!function->name)
		complain("out of memory");

	return found && function->name && !unsafe ? 0 : -1;
}
