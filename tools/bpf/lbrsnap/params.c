// SPDX-License-Identifier: GPL-2.0
/* --args: find the parameters of a target, and where its hook keeps their values. */
#include <asm/ptrace.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <bpf/btf.h>

#include "capture.h"

/* The data of syscalls:sys_enter_* has the arguments after the common fields and the number. */
#define SYSCALL_ARGS_OFFSET	16

#define AT(name)	offsetof(struct pt_regs, name)

static struct params *known[MAX_TARGETS];

const __u8 function_registers[NR_ARGUMENTS] = {
	AT(rdi), AT(rsi), AT(rdx), AT(rcx), AT(r8), AT(r9),
};

static const __u8 syscall_registers[NR_ARGUMENTS] = {
	AT(rdi), AT(rsi), AT(rdx), AT(r10), AT(r8), AT(r9),
};

static const struct btf_type *resolve(const struct btf *btf, __u32 id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	while (btf_is_mod(type) || btf_is_typedef(type))
		type = btf__type_by_id(btf, type->type);
	return type;
}

static void describe_type(struct param *param, const struct btf *btf, __u32 id)
{
	const struct btf_type *type = resolve(btf, id);

	param->size = btf_is_ptr(type) ? sizeof(__u64) : type->size;
	if (btf_is_ptr(type)) {
		type = resolve(btf, type->type);
		param->kind = strcmp(btf__name_by_offset(btf, type->name_off), "char") ?
			      PARAM_POINTER : PARAM_STRING;
	} else if (param->size > sizeof(__u64) || !(btf_is_int(type) || btf_is_any_enum(type))) {
		param->kind = PARAM_UNKNOWN;
	} else if (btf_is_any_enum(type)) {
		/* Older BTF does not give an enum's sign, and C's enumerators are ints. */
		param->kind = btf_kflag(type) || param->size == sizeof(int) ? PARAM_SIGNED :
									     PARAM_UNSIGNED;
	} else if (btf_int_encoding(type) & BTF_INT_BOOL) {
		param->kind = PARAM_BOOL;
	} else {
		param->kind = btf_int_encoding(type) & BTF_INT_SIGNED ? PARAM_SIGNED :
									PARAM_UNSIGNED;
	}
}

struct param *params_add(struct params *params, const char *name)
{
	struct param *param = &params->list[params->nr++];

	param->name = *name ? format("%s", name) : format("arg%u", params->nr);
	return param;
}

static void add_from_btf(struct params *params, const struct signature *signature, int first)
{
	const struct btf_type *proto = btf__type_by_id(signature->btf, signature->prototype);

	/* The dots of a variadic function are a parameter without a type. */
	for (int i = first; i < btf_vlen(proto) && params->nr < MAX_ARGS; i++) {
		const struct btf_param *each = &btf_params(proto)[i];
		const char *name = btf__name_by_offset(signature->btf, each->name_off);

		if (each->type)
			describe_type(params_add(params, name), signature->btf, each->type);
	}
}

/* tracefs gives the type of a system call's parameter as C text. */
static void describe_text(struct param *param, const char *text)
{
	const struct btf *btf = kernel_btf();
	const char *star = strchr(text, '*');
	int id;

	text += starts_with(text, "const ") ? strlen("const ") : 0;
	id = btf && !star ? btf__find_by_name_kind(btf, text, BTF_KIND_TYPEDEF) : -1;
	param->size = sizeof(__u64);

	if (star) {
		param->kind = starts_with(text, "char *") && !strchr(star + 1, '*') ?
			      PARAM_STRING : PARAM_POINTER;
	} else if (id > 0) {
		describe_type(param, btf, id);
	} else {
		param->kind = starts_with(text, "unsigned") ? PARAM_UNSIGNED : PARAM_SIGNED;
		if (!strcmp(text, "unsigned") || ends_with(text, "int") ||
		    starts_with(text, "enum "))
			param->size = sizeof(int);
		else if (!ends_with(text, "long"))
			param->kind = PARAM_UNKNOWN;
	}
}

/* BTF knows only the wrapper of a system call, which takes a struct pt_regs. */
static bool add_from_tracefs(struct params *params, const char *syscall)
{
	struct strings fields = {};
	bool found = syscall_fields(&fields, syscall);

	for (size_t i = 0; i < fields.nr; i++) {
		char *name = strrchr(fields.items[i], ' ');

		*name++ = '\0';
		describe_text(params_add(params, name), fields.items[i]);
	}

	strings_free(&fields);
	return found;
}

/* The functions that the kernel generates for a tracepoint take one more parameter first. */
static bool add_from_tracepoint(struct params *params, const char *name)
{
	static const char * const prefixes[] = { "__probestub_", "__traceiter_", "__bpf_trace_" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		char *function = format("%s%s", prefixes[i], name);
		const struct symbol *symbol = symbols_find_name(function);
		struct signature signature = {};

		free(function);
		if (symbol)
			signature_find(&signature, symbol);
		if (signature.prototype) {
			add_from_btf(params, &signature, 1);
			return true;
		}
	}

	return false;
}

static bool is_kprobe(enum hook hook)
{
	return hook == HOOK_KPROBE || hook == HOOK_KPROBE_MULTI;
}

static void place_function(struct params *params, enum hook hook)
{
	unsigned int slot = 0;
	bool is_lost = false;

	for (unsigned int i = 0; i < params->nr; i++) {
		struct param *param = &params->list[i];

		/* A kprobe has only the registers, and a large struct is not passed in those. */
		is_lost |= is_kprobe(hook) &&
			   (slot >= NR_ARGUMENTS || param->size > 2 * sizeof(__u64));
		if (is_lost)
			param->kind = PARAM_UNKNOWN;
		else
			params->layout.arg_at[i] = is_kprobe(hook) ? function_registers[slot] :
								     slot * sizeof(__u64);
		slot += hook == HOOK_RAW_TRACEPOINT ? 1 : (param->size + 7) / 8;
	}
}

static void place_syscall(struct params *params, enum hook hook)
{
	params->is_syscall = true;
	params->layout.is_behind_pointer = hook != HOOK_TRACEPOINT;
	params->layout.pointer_at = is_kprobe(hook) ? AT(rdi) : 0;

	for (unsigned int i = 0; i < params->nr; i++)
		params->layout.arg_at[i] = hook != HOOK_TRACEPOINT ? syscall_registers[i] :
					   SYSCALL_ARGS_OFFSET + i * sizeof(__u64);
}

/* Return the name of the system call that @target is the entry or the function of, or NULL. */
static const char *syscall_of(const struct target *target)
{
	static const char * const prefixes[] = { SYSCALL_PREFIX, "syscalls:sys_enter_" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(target->name, prefixes[i]))
			return target->name + strlen(prefixes[i]);

	return NULL;
}

/* Return why the arguments cannot be shown, or NULL. */
static const char *find(struct params *params, const struct target *target)
{
	const char *syscall = syscall_of(target);
	enum hook hook = target->hook;

	if (target->address && !syscall && !target->signature.prototype)
		return "BTF does not describe this very function";
	if (hook == HOOK_KRETPROBE || hook == HOOK_KRETPROBE_MULTI)
		return "a kretprobe cannot see them, but --entry can";
	if (hook == HOOK_TRACEPOINT && target_has_result(target))
		return "this tracepoint cannot see them, but the one at the entry can";

	if (syscall) {
		if (!add_from_tracefs(params, syscall))
			return "tracefs does not describe this system call";
		place_syscall(params, hook);
		return NULL;
	}

	if (target->address)
		add_from_btf(params, &target->signature, 0);
	else if (hook != HOOK_RAW_TRACEPOINT ||
		 !add_from_tracepoint(params, strchr(target->name, ':') + 1))
		return "BTF does not describe this tracepoint";

	place_function(params, hook);
	return NULL;
}

static void place_strings(struct params *params)
{
	struct context_layout *layout = &params->layout;

	for (unsigned int i = 0; i < params->nr; i++) {
		if (params->list[i].kind != PARAM_STRING)
			continue;
		if (layout->nr_strings < MAX_STRINGS)
			layout->string_at[layout->nr_strings++] = layout->arg_at[i];
		else
			params->list[i].kind = PARAM_POINTER;
	}
}

/* @target must be attached. The result stays valid. */
const struct params *params_of(const struct target *target)
{
	struct params **params = &known[target - targets];

	if (!*params) {
		*params = checked(calloc(1, sizeof(**params)));
		(*params)->why_none = target->program ? user_params_find(*params, target) :
							find(*params, target);
		place_strings(*params);
	}

	return *params;
}

void params_adopt(const struct target *target, const struct params *saved)
{
	known[target - targets] = memcpy(checked(malloc(sizeof(*saved))), saved, sizeof(*saved));
}
