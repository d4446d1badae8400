/* SPDX-License-Identifier: GPL-2.0 */
/* The BPF side of --args and --user-stack. It runs after the snapshot, and so wastes no record. */
#ifndef LBRSNAP_DETAILS_BPF_H
#define LBRSNAP_DETAILS_BPF_H

#include "event.h"

/* The key is the index in targets[]. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct context_layout);
} layouts SEC(".maps");

static __always_inline const struct context_layout *layout_of(__u32 target)
{
	return bpf_map_lookup_elem(&layouts, &target);
}

/*
 * BTF does not always say whether a pointer is into user space, but its sign does.
 * Return a negative number if the string cannot be read.
 */
static __always_inline long read_string(char *text, __u64 address)
{
	if ((__s64)address < 0)
		return bpf_probe_read_kernel_str(text, STRING_SIZE, (void *)address);
	return bpf_probe_read_user_str(text, STRING_SIZE, (void *)address);
}

/* @base is the address of the hook's context. */
static __always_inline void read_args(struct args *args, __u32 target, __u64 base)
{
	const struct context_layout *layout = layout_of(target);

	if (!layout)
		return;
	if (layout->is_behind_pointer)
		bpf_probe_read_kernel(&base, sizeof(base), (void *)base + layout->pointer_at);

	/* Unused values are read too, as a test for each would multiply the verifier's work. */
	for (int i = 0; i < MAX_ARGS; i++)
		bpf_probe_read_kernel(&args->values[i], sizeof(__u64),
				      (void *)base + layout->arg_at[i]);

	for (int i = 0; i < MAX_STRINGS && i < layout->nr_strings; i++) {
		__u64 address;

		bpf_probe_read_kernel(&address, sizeof(address),
				      (void *)base + layout->string_at[i]);
		args->sizes[i] = read_string(args->strings[i], address);
	}
}

/*
 * The kernel follows frame pointers, and a function has no frame at its entry or its return.
 * Put the caller back in, unless the kernel has, as Linux 6.12 does at some entries.
 */
static __always_inline void read_user_stack(struct user_stack *stack, __u32 target, void *ctx,
					    __u64 base)
{
	const struct context_layout *layout = layout_of(target);
	__u64 *frames = stack->frames, top = 0;

	bpf_get_stack(ctx, frames, sizeof(stack->frames), BPF_F_USER_STACK);
	if (!layout || !layout->has_caller_on_top)
		return;

	bpf_probe_read_kernel(&top, sizeof(top), &((struct pt_regs *)base)->rsp);
	if (bpf_probe_read_user(&top, sizeof(top), (void *)top) ||
	    (layout->is_at_entry && frames[1] == top))
		return;

	bpf_get_stack(ctx, frames + 1, sizeof(stack->frames) - sizeof(top), BPF_F_USER_STACK);
	frames[1] = top;
}

#endif
