// SPDX-License-Identifier: GPL-2.0
/* Load a copy of a template program from trace.bpf.c for one link, and attach it. */
#include <asm/ptrace.h>
#include <errno.h>
#include <sched.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "capture.h"
#include "options.h"
#include "user.h"

#define KPROBE_PMU_TYPE		"/sys/bus/event_source/devices/kprobe/type"
#define UPROBE_PMU_TYPE		"/sys/bus/event_source/devices/uprobe/type"
#define PROBE_CONFIG_RETURN	1

/* The data of syscalls:sys_exit_* has the result after the common fields and syscall number. */
#define SYSCALL_RESULT_OFFSET	16

/* Installed headers may lack the types of Linux 7.3, so those are looked up by name. */
static const struct {
	const char *name;
	enum bpf_prog_type type;
	enum bpf_attach_type attach_type;
	const char *attach_type_name;
} hooks[] = {
	[HOOK_FEXIT] = { "fexit", BPF_PROG_TYPE_TRACING, BPF_TRACE_FEXIT, NULL },
	[HOOK_FENTRY] = { "fentry", BPF_PROG_TYPE_TRACING, BPF_TRACE_FENTRY, NULL },
	[HOOK_FEXIT_MULTI] = { "fexit", BPF_PROG_TYPE_TRACING, 0, "BPF_TRACE_FEXIT_MULTI" },
	[HOOK_FENTRY_MULTI] = { "fentry", BPF_PROG_TYPE_TRACING, 0, "BPF_TRACE_FENTRY_MULTI" },
	[HOOK_KRETPROBE] = { "kretprobe", BPF_PROG_TYPE_KPROBE, 0, NULL },
	[HOOK_KPROBE] = { "kprobe", BPF_PROG_TYPE_KPROBE, 0, NULL },
	[HOOK_KRETPROBE_MULTI] = {
		"kretprobe", BPF_PROG_TYPE_KPROBE, BPF_TRACE_KPROBE_MULTI, NULL
	},
	[HOOK_KPROBE_MULTI] = { "kprobe", BPF_PROG_TYPE_KPROBE, BPF_TRACE_KPROBE_MULTI, NULL },
	[HOOK_RAW_TRACEPOINT] = { "raw_tracepoint", BPF_PROG_TYPE_RAW_TRACEPOINT, 0, NULL },
	[HOOK_TRACEPOINT] = { "tracepoint", BPF_PROG_TYPE_TRACEPOINT, 0, NULL },
	[HOOK_URETPROBE] = { "uretprobe", BPF_PROG_TYPE_KPROBE, 0, NULL },
	[HOOK_UPROBE] = { "uprobe", BPF_PROG_TYPE_KPROBE, 0, NULL },
	[HOOK_UPROBE_AT_RETURN] = { "uprobe", BPF_PROG_TYPE_KPROBE, 0, NULL },
};

static struct attachment {
	int program;
	int link;
	enum hook hook;
} *attachments;
static size_t nr_attachments;
static bool has_small_kretprobe;

bool hook_is_exit(enum hook hook)
{
	return hook == HOOK_FEXIT || hook == HOOK_FEXIT_MULTI || hook == HOOK_KRETPROBE ||
	       hook == HOOK_KRETPROBE_MULTI || hook == HOOK_URETPROBE ||
	       hook == HOOK_UPROBE_AT_RETURN;
}

/* Return the hook of the same kind as the exit hook @hook that runs at the function's entry. */
enum hook hook_at_entry(enum hook hook)
{
	return hook + 1;
}

const char *hook_name(enum hook hook)
{
	return hooks[hook].name;
}

/* Return a negative number if the kernel lacks the hook. */
static int attach_type_of(enum hook hook)
{
	const char *name = hooks[hook].attach_type_name;

	return name ? kernel_enum_value("bpf_attach_type", name) : (int)hooks[hook].attach_type;
}

bool kernel_has_multi_trampolines(void)
{
	return attach_type_of(HOOK_FEXIT_MULTI) >= 0;
}

static bool is_multi(enum hook hook)
{
	return hooks[hook].attach_type_name || hooks[hook].attach_type == BPF_TRACE_KPROBE_MULTI;
}

/* Return the offset of the target's result in the program's context, or -1 if it has none. */
static int result_offset(const struct target *target, enum hook hook)
{
	if (!target->signature.result_size || !target_has_result(target) ||
	    !(hook_is_exit(hook) || hook == HOOK_TRACEPOINT))
		return -1;
	if (hooks[hook].type == BPF_PROG_TYPE_TRACING)
		return target->signature.arg_slots * sizeof(__u64);

	return hook == HOOK_TRACEPOINT ? SYSCALL_RESULT_OFFSET : offsetof(struct pt_regs, rax);
}

/*
 * A trampoline has the arguments, the result if it calls the function itself, and the saved
 * frame pointer. Return the offset of the words above those, or 0 for other hooks.
 */
unsigned int hook_above_offset(const struct target *target)
{
	if (hooks[target->hook].type != BPF_PROG_TYPE_TRACING)
		return 0;

	return (target->signature.arg_slots + hook_is_exit(target->hook) + 1) * sizeof(__u64);
}

static __u32 describe(const struct target *target, enum hook hook)
{
	union description description = {};

	description.target = target - targets;
	description.reports = target->reports;
	description.errors = target->signature.errors;
	description.result_at = result_offset(target, hook) + 1;
	description.zero_fails = target_fails_with_zero(target);
	description.is_set = true;
	return description.word;
}

static void fill_in(struct bpf_insn *insn, const struct target *target, enum hook hook)
{
	if (insn->code != (BPF_ALU64 | BPF_MOV | BPF_K))
		return;

	switch (insn->imm) {
	case PLACEHOLDER_DESCRIPTION:
		insn->imm = is_multi(hook) ? 0 : describe(target, hook);
		break;
	case PLACEHOLDER_VERDICT:
		/*
		 * This is the program's return value. On a kprobe or a tracepoint, 0
		 * would hide the hit from other perf events there. fentry and fexit
		 * programs must return 0.
		 */
		insn->imm = hooks[hook].type != BPF_PROG_TYPE_TRACING;
		break;
	}
}

static int load_copy(const struct bpf_program *template, const struct target *target,
		     enum hook hook)
{
	LIBBPF_OPTS(bpf_prog_load_opts, opts, .expected_attach_type = attach_type_of(hook));
	size_t nr = bpf_program__insn_cnt(template);
	struct bpf_insn *insns = checked(calloc(nr, sizeof(*insns)));
	int fd;

	memcpy(insns, bpf_program__insns(template), nr * sizeof(*insns));
	for (size_t i = 0; i < nr; i++)
		fill_in(&insns[i], target, hook);

	if (hooks[hook].type == BPF_PROG_TYPE_TRACING && !is_multi(hook)) {
		opts.attach_btf_id = target->signature.btf_id;
		opts.attach_btf_obj_fd = target->signature.btf_fd;
	}

	fd = bpf_prog_load(hooks[hook].type, PROGRAM_NAME, "GPL", insns, nr, &opts);
	free(insns);
	return fd;
}

/* Return the descriptor that keeps @program attached, or a negative error number. */
static int open_and_link(int program, struct perf_event_attr *attr, pid_t pid)
{
	int fd = syscall(SYS_perf_event_open, attr, pid, pid < 0 ? sched_getcpu() : -1, -1,
			 PERF_FLAG_FD_CLOEXEC);
	int link;

	if (fd < 0)
		return -errno;

	/*
	 * Prefer a BPF link, because it can report how many hits a kprobe has missed.
	 * Before Linux 5.15 perf events have no links, so fall back to the ioctl.
	 */
	link = bpf_link_create(program, fd, BPF_PERF_EVENT, NULL);
	if (link < 0 && !ioctl(fd, PERF_EVENT_IOC_SET_BPF, program))
		return fd;

	close(fd);
	return link;
}

/*
 * Attach @program through a perf event. @id is a trace event's ID or the kprobe PMU's
 * type, as text, and is freed here. It is NULL if the caller could not read it.
 */
static int attach_to_perf(int program, const struct target *target, enum hook hook, char *id,
			  bool is_event_id)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .type = PERF_TYPE_TRACEPOINT };

	if (!id)
		return -ENOENT;

	if (is_event_id) {
		attr.config = atoi(id);
	} else {
		/* Attach by address, because several functions may have the same name. */
		attr.type = atoi(id);
		attr.config = hook_is_exit(hook) ? PROBE_CONFIG_RETURN : 0;
		attr.kprobe_addr = target->address;
	}
	free(id);

	/* The event is opened for this task only, but its program runs for every task. */
	return open_and_link(program, &attr, 0);
}

/*
 * Read the ID of the target's tracepoint. If the target is a system call's function,
 * use the syscalls:* tracepoint that stands in for it.
 */
static char *read_tracepoint_id(const struct target *target)
{
	char *file, *id;

	if (target->address)
		file = format("events/syscalls:sys_%s_%s/id", options->entry ? "enter" : "exit",
			      target->name + strlen(SYSCALL_PREFIX));
	else
		file = format("events/%s/id", target->name);

	*strchr(file, ':') = '/';
	id = tracefs_read(file);
	free(file);
	return id;
}

static int attach_kprobe(int program, const struct target *target, enum hook hook)
{
	char *id = hook_is_exit(hook) ? kretprobe_define(target) : NULL;
	int link;

	if (id)
		return attach_to_perf(program, target, hook, id, true);

	link = attach_to_perf(program, target, hook, read_file(NULL, KPROBE_PMU_TYPE), false);
	has_small_kretprobe |= link >= 0 && hook_is_exit(hook);
	return link;
}

static int link_kprobes(int program, enum hook hook, const void *addresses, const __u64 *cookies,
			size_t nr)
{
	LIBBPF_OPTS(bpf_link_create_opts, opts);

	opts.kprobe_multi.flags = hook_is_exit(hook) ? BPF_F_KPROBE_MULTI_RETURN : 0;
	opts.kprobe_multi.cnt = nr;
	opts.kprobe_multi.addrs = addresses;
	opts.kprobe_multi.cookies = cookies;

	return bpf_link_create(program, 0, BPF_TRACE_KPROBE_MULTI, &opts);
}

/* The libbpf of most distributions cannot create this link, so make the system call here. */
static int link_trampolines(int program, enum hook hook, const __u32 *ids, const __u64 *cookies,
			    size_t nr)
{
	struct {
		__u32 program, target, attach_type, flags;
		const void *ids, *cookies;
		__u64 nr;
	} attr = { program, 0, attach_type_of(hook), 0, ids, cookies, nr };
	int link = syscall(SYS_bpf, BPF_LINK_CREATE, &attr, sizeof(attr));

	return link < 0 ? -errno : link;
}

static int attach_multi(int program, struct target **list, size_t nr, enum hook hook)
{
	__u64 *addresses = checked(calloc(nr, sizeof(*addresses)));
	__u64 *cookies = checked(calloc(nr, sizeof(*cookies)));
	__u32 *ids = checked(calloc(nr, sizeof(*ids)));
	int link;

	for (size_t i = 0; i < nr; i++) {
		addresses[i] = list[i]->address;
		cookies[i] = describe(list[i], hook);
		ids[i] = list[i]->signature.btf_id;
	}

	if (hooks[hook].type == BPF_PROG_TYPE_TRACING)
		link = link_trampolines(program, hook, ids, cookies, nr);
	else
		link = link_kprobes(program, hook, addresses, cookies, nr);

	free(ids);
	free(cookies);
	free(addresses);
	return link;
}

static int attach_copy(int program, struct target **list, size_t nr, enum hook hook)
{
	const struct target *target = *list;

	switch (hook) {
	case HOOK_FEXIT:
	case HOOK_FENTRY:
		return bpf_raw_tracepoint_open(NULL, program);
	case HOOK_RAW_TRACEPOINT:
		return bpf_raw_tracepoint_open(strchr(target->name, ':') + 1, program);
	case HOOK_TRACEPOINT:
		return attach_to_perf(program, target, hook, read_tracepoint_id(target), true);
	case HOOK_KRETPROBE:
	case HOOK_KPROBE:
		return attach_kprobe(program, target, hook);
	default:
		return attach_multi(program, list, nr, hook);
	}
}

static void keep(int program, int link, enum hook hook)
{
	attachments = grow(attachments, nr_attachments, sizeof(*attachments));
	attachments[nr_attachments++] = (struct attachment){ program, link, hook };
}

/* Only the hooks named *_MULTI take more than one target. Return 0 or a negative error. */
int hook_attach(const struct bpf_program *template, struct target **list, size_t nr,
		enum hook hook)
{
	int program, link;

	if (hooks[hook].type == BPF_PROG_TYPE_TRACING && !list[0]->signature.btf_id)
		return -ESRCH;

	program = load_copy(template, list[0], hook);
	if (program < 0)
		return program;

	link = attach_copy(program, list, nr, hook);
	if (link < 0) {
		close(program);
		return link;
	}

	keep(program, link, hook);
	return 0;
}

/*
 * A uprobe for one process does not follow its children, because a fork() fails if such an
 * event is inherited. So except for a single --pid, every process that runs the file gets it.
 */
static int attach_uprobe(int program, const struct target *target, __u64 offset, enum hook hook)
{
	char *type = read_file(NULL, UPROBE_PMU_TYPE);
	char *path = format("/proc/self/fd/%d", target->program->fd);
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = type ? atoi(type) : 0,
		.config = hook == HOOK_URETPROBE ? PROBE_CONFIG_RETURN : 0,
		.uprobe_path = (unsigned long)path,
		.probe_offset = offset,
	};
	int link = type ? open_and_link(program, &attr, options->nr_pids == 1 ?
					(pid_t)options->pids[0] : -1) : -ENOENT;

	free(path);
	free(type);
	return link;
}

/* Put a probe at each of the @offsets in the target's file. Return 0 or a negative error. */
int hook_attach_in_file(const struct bpf_program *template, const struct target *target,
			const __u64 *offsets, size_t nr, enum hook hook)
{
	int program = load_copy(template, target, hook), link = program;
	size_t nr_before = nr_attachments;

	for (size_t i = 0; link >= 0 && i < nr; i++) {
		link = attach_uprobe(program, target, offsets[i], hook);
		if (link >= 0)
			keep(i ? -1 : program, link, hook);
		else if (!i)
			close(program);
	}

	while (link < 0 && nr_attachments > nr_before)
		hook_detach_last();
	return link < 0 ? link : 0;
}

/* Count the hits at which the kernel skipped a program because one was already running. */
__u64 hooks_count_skipped(void)
{
	__u64 skipped = 0;

	for (size_t i = 0; i < nr_attachments; i++) {
		struct bpf_prog_info info = {};
		__u32 size = sizeof(info);

		if (!bpf_obj_get_info_by_fd(attachments[i].program, &info, &size))
			skipped += info.recursion_misses;
	}

	return skipped;
}

/*
 * A kretprobe drops the calls for which it has no room. Return how many were dropped, or
 * -1 if the kernel does not count them and a kretprobe had little room.
 */
long long hooks_count_dropped(void)
{
	long long dropped = 0;

	for (size_t i = 0; i < nr_attachments; i++) {
		/*
		 * This is struct bpf_link_info, which installed headers may have in an older
		 * form. Kernels before 6.7 do not write the count of misses, so it stays -1.
		 */
		__s64 info[7] = {}, *missed = &info[is_multi(attachments[i].hook) ? 4 : 6];
		__u32 size = sizeof(info);

		if (attachments[i].hook != HOOK_KRETPROBE &&
		    attachments[i].hook != HOOK_KRETPROBE_MULTI)
			continue;

		*missed = -1;
		if (!bpf_obj_get_info_by_fd(attachments[i].link, info, &size) && *missed >= 0)
			dropped += *missed;
		else if (has_small_kretprobe || !kretprobes_have_full_room())
			return -1;
	}

	return dropped;
}

void hook_detach_last(void)
{
	nr_attachments--;
	close(attachments[nr_attachments].link);
	close(attachments[nr_attachments].program);
}

void hooks_detach(void)
{
	while (nr_attachments)
		hook_detach_last();
	kretprobes_remove();
}
