// SPDX-License-Identifier: GPL-2.0
/* Find the size of a kernel function's arguments and the type of its result. */
#include <dwarf.h>
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <bpf/bpf.h>
#include <bpf/btf.h>

#include "saved.h"

#define MODULE_NAME_SIZE	64
#define MAX_CALLERS		4

/* The BTF of vmlinux or of a module */
struct unit {
	struct unit *next;
	char *module;
	struct btf *btf;	/* NULL if there is none */
	struct hsearch_data ids;	/* the BTF IDs of functions, by name */
	int fd;
};

static int open_module_btf(const char *module)
{
	static bool warned;
	int err;

	for (__u32 id = 0; !(err = bpf_btf_get_next_id(id, &id));) {
		char name[MODULE_NAME_SIZE] = {};
		struct bpf_btf_info info = {
			.name = (unsigned long)name,
			.name_len = sizeof(name),
		};
		int fd = bpf_btf_get_fd_by_id(id);
		__u32 size = sizeof(info);

		if (fd >= 0 && !bpf_obj_get_info_by_fd(fd, &info, &size) && info.kernel_btf &&
		    !strcmp(name, module))
			return fd;
		close(fd);
	}

	if (err == -EPERM && !warned)
		complain("fexit in a module needs CAP_SYS_ADMIN, so %s gets kprobes", module);
	warned |= err == -EPERM;
	return -1;
}

/* Build a hash table, because libbpf walks all types for each name, too slowly for a glob. */
static void index_functions(struct unit *unit)
{
	const struct btf *base = btf__base_btf(unit->btf);
	__u32 first = base ? btf__type_cnt(base) : 1, end = btf__type_cnt(unit->btf);

	checked(hcreate_r(2 * (end - first) + 1, &unit->ids) ? unit : NULL);
	for (unsigned long id = first; id < end; id++) {
		const struct btf_type *type = btf__type_by_id(unit->btf, id);
		ENTRY entry = { .data = (void *)id }, *stored;

		entry.key = (char *)btf__name_by_offset(unit->btf, type->name_off);
		if (btf_is_func(type))
			hsearch_r(entry, ENTER, &stored, &unit->ids);
	}
}

static struct unit *unit_of(const char *module)
{
	static struct unit *units;
	struct unit *unit;

	for (unit = units; unit; unit = unit->next)
		if (!strcmp(unit->module, module ?: ""))
			return unit;

	unit = checked(calloc(1, sizeof(*unit)));
	unit->module = format("%s", module ?: "");
	if (module) {
		struct btf *vmlinux = unit_of(NULL)->btf;

		unit->btf = vmlinux ? btf__load_module_btf(module, vmlinux) : NULL;
		unit->fd = unit->btf ? open_module_btf(module) : -1;
	} else {
		/*
		 * Read only the kernel's own BTF. libbpf could fall back to a vmlinux
		 * on disk, but fentry and fexit cannot attach unless the running kernel
		 * has BTF.
		 */
		unit->btf = btf__parse_raw("/sys/kernel/btf/vmlinux");
	}

	if (unit->btf)
		index_functions(unit);
	unit->next = units;
	units = unit;
	return unit;
}

static __u32 find_function(struct unit *unit, const char *name, size_t length)
{
	ENTRY wanted = { .key = checked(strndup(name, length)) }, *found;
	bool exists = unit->btf && hsearch_r(wanted, FIND, &found, &unit->ids);

	free(wanted.key);
	return exists ? (unsigned long)found->data : 0;
}

static void describe_pointer(struct signature *signature)
{
	signature->result_size = sizeof(__u64);
	signature->result_pointer = true;
	signature->errors = ERRORS_POINTER;
}

static void describe_integer(struct signature *signature, unsigned int size, bool is_signed)
{
	if (size > sizeof(__u64))
		return;

	signature->result_size = size;
	signature->result_signed = is_signed;

	/* Unsigned longs count too, because functions such as mmap() return errors in one. */
	if (size == sizeof(__u64))
		signature->errors = ERRORS_LONG;
	else if (size == sizeof(int) && is_signed)
		signature->errors = ERRORS_INT;
}

static void describe_result(struct signature *signature, const struct btf *btf, __u32 id)
{
	int resolved = id ? btf__resolve_type(btf, id) : 0;
	const struct btf_type *type = btf__type_by_id(btf, resolved > 0 ? resolved : 0);

	if (btf_is_ptr(type))
		describe_pointer(signature);
	else if (btf_is_int(type))
		describe_integer(signature, type->size, btf_int_encoding(type) & BTF_INT_SIGNED);
	else if (btf_is_any_enum(type))
		describe_integer(signature, type->size, btf_kflag(type));

	signature->result_bool = btf_is_int(type) && btf_int_encoding(type) & BTF_INT_BOOL;
}

/* Return false if @die has no type, and so is void. */
bool die_find_type(Dwarf_Die *type, Dwarf_Die *die)
{
	Dwarf_Attribute attr;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attr), type) &&
	       !dwarf_peel_type(type, type);
}

/* Describe the value of @die, which is a function or a parameter, as if it were a result. */
void signature_from_dwarf(struct signature *signature, Dwarf_Die *die)
{
	Dwarf_Word encoding = 0;
	Dwarf_Attribute attr;
	Dwarf_Die type;
	int tag = die_find_type(&type, die) ? dwarf_tag(&type) : 0;

	*signature = (struct signature){};
	if (tag)
		dwarf_formudata(dwarf_attr(&type, DW_AT_encoding, &attr), &encoding);
	if (encoding == DW_ATE_float || encoding == DW_ATE_complex_float)
		return;

	if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type)
		describe_pointer(signature);
	else if (tag == DW_TAG_base_type || tag == DW_TAG_enumeration_type)
		describe_integer(signature, dwarf_bytesize(&type),
				 encoding == DW_ATE_signed || encoding == DW_ATE_signed_char);
	signature->result_bool = encoding == DW_ATE_boolean;
}

/* Return false if there is no debug info for a C function at @symbol. */
static bool describe_from_dwarf(struct signature *signature, const struct symbol *symbol)
{
	Dwarf_Die function;

	if (!calls_find_function(&function, symbol) ||
	    !dwarf_hasattr_integrate(&function, DW_AT_prototyped))
		return false;

	signature_from_dwarf(signature, &function);
	return true;
}

static void describe(struct signature *signature, const struct btf *btf, __u32 id)
{
	const struct btf_type *proto = btf__type_by_id(btf, btf__type_by_id(btf, id)->type);

	*signature = (struct signature){};
	describe_result(signature, btf, proto->type);

	for (int i = 0; i < btf_vlen(proto); i++) {
		__s64 size = btf__resolve_size(btf, btf_params(proto)[i].type);

		signature->arg_slots += size > 0 ? (size + 7) / 8 : 1;
	}
}

/* Return false if the function's type is unknown. Then the whole register may be the result. */
static bool find_declaration(struct signature *signature, const struct symbol *symbol)
{
	const struct symbol *alias = symbols_find(symbol->start);
	struct unit *unit = unit_of(symbol->module);
	__u32 id;

	/* BTF describes only one of the names of an address, so try each alias. */
	for (; alias && alias->start == symbol->start; alias = symbols_next(alias)) {
		id = find_function(unit, alias->name, strlen(alias->name));
		if (id) {
			describe(signature, unit->btf, id);
			signature->btf_id = unit->fd < 0 ? 0 : id;
			signature->btf_fd = unit->fd;
			signature->btf = unit->btf;
			signature->prototype = btf__type_by_id(unit->btf, id)->type;
			return true;
		}
	}

	/* A variant such as foo.isra.0 has the type of foo. */
	id = find_function(unit, symbol->name, strcspn(symbol->name, "."));
	if (id)
		describe(signature, unit->btf, id);
	if (id || describe_from_dwarf(signature, symbol))
		return true;

	*signature = (struct signature){ .result_size = sizeof(__u64), .errors = ERRORS_ANY_WIDTH };
	return starts_with(symbol->name, SYSCALL_PREFIX);
}

static bool has_result(const struct symbol *symbol)
{
	/* A function may pass on the result of one that passes its own on. */
	static unsigned int depth;
	struct signature signature = {};

	if (++depth < MAX_CALLERS)
		signature_find(&signature, symbol);
	depth--;
	return signature.result_size && !signature.result_unsure;
}

/* GCC renames a function whose result it drops. Clang does that to static ones unannounced. */
static bool may_have_lost_result(const struct symbol *symbol)
{
	return strchr(symbol->name, '.') ||
	       (symbol->is_static && strstr(host()->version, "clang"));
}

static void find_live(struct signature *signature, const struct symbol *symbol)
{
	bool is_declared = find_declaration(signature, symbol);
	enum evidence evidence;

	if (!signature->result_size || (is_declared && !may_have_lost_result(symbol)))
		return;

	/* The compiler cannot change the type of a function that is called through a pointer. */
	evidence = callers_examine(symbol, has_result);
	signature->result_unsure = evidence == NO_CALLER ? !is_declared : evidence != RESULT_USED;
	if (signature->result_unsure)
		signature->errors = ERRORS_NONE;
}

void signature_find(struct signature *signature, const struct symbol *symbol)
{
	struct stream *capture;

	if (is_report()) {
		saved_signature(signature, symbol);
		return;
	}

	/* The search for callers reads all of the kernel's code, which is too much to save. */
	capture = facts_save_to(NULL);
	find_live(signature, symbol);
	facts_save_to(capture);
	facts_note_signature(symbol, signature);
}

/* Return the BTF of vmlinux, or NULL. */
const struct btf *kernel_btf(void)
{
	return unit_of(NULL)->btf;
}

bool kernel_has_struct(const char *name)
{
	const struct btf *btf = unit_of(NULL)->btf;

	return btf && btf__find_by_name_kind(btf, name, BTF_KIND_STRUCT) > 0;
}

/* Return the value of @name in the kernel's enum @type, or -1. */
int kernel_enum_value(const char *type, const char *name)
{
	const struct btf *btf = unit_of(NULL)->btf;
	int id = btf ? btf__find_by_name_kind(btf, type, BTF_KIND_ENUM) : -1;
	const struct btf_type *found = id > 0 ? btf__type_by_id(btf, id) : NULL;

	for (int i = 0; found && i < btf_vlen(found); i++)
		if (!strcmp(btf__name_by_offset(btf, btf_enum(found)[i].name_off), name))
			return btf_enum(found)[i].val;

	return -1;
}
