// SPDX-License-Identifier: GPL-2.0
/*
 * For each kind of hook, count the records that it wastes, and what it costs when its program takes
 * no snapshot.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <bpf/bpf.h>

#include "bench.h"
#include "hooks.skel.h"

#define OPTIMISATION_SYSCTL	"/proc/sys/debug/kprobes-optimization"
#define KPROBE_LIST		"/sys/kernel/debug/kprobes/list"

/* A kprobe inside the function goes between these offsets, after the call that ftrace patches. */
#define FIRST_OFFSET		9
#define LAST_OFFSET		64

#define JMP_OPCODE		0xe9

enum attachment { AS_DECLARED, AS_THIRD, WITH_ENTRY, TO_MANY, INSIDE_BY_JUMP, INSIDE_BY_INT3 };

struct hook {
	const char *name;
	const char *program;
	workload_t *workload;
	enum attachment attachment;
};

static workload_t *last_call;

/* Fill the ring with other branches first, so that it has no records of an earlier hit. */
static void deep_then_last_call(void)
{
	deep_workload();
	last_call();
}

static workload_t *const workloads[] = { call_function, rename_workload, shallow_workload };
static struct path sampled_paths[ARRAY_SIZE(workloads)];

static void sample_paths(void)
{
	for (size_t w = 0; w < ARRAY_SIZE(workloads); w++) {
		last_call = workloads[w];
		sample_path(deep_then_last_call, &sampled_paths[w]);
	}
}

static const struct path *sampled_path(workload_t *workload)
{
	for (size_t w = 0; without_model && w < ARRAY_SIZE(workloads); w++)
		if (workloads[w] == workload)
			return &sampled_paths[w];

	return NULL;
}

static const struct hook hooks[] = {
	{ "fexit", "on_fexit", call_function, AS_DECLARED },
	{ "fexit, after a filter", "after_filter", call_function, AS_DECLARED },
	{ "fexit, after three helpers", "after_helpers", call_function, AS_DECLARED },
	{ "fexit, in a subprogram", "in_subprogram", call_function, AS_DECLARED },
	{ "fexit, third on the hook", "on_fexit", call_function, AS_THIRD },
	{ "fentry", "on_fentry", call_function, AS_DECLARED },
	{ "fsession, at return", "on_fsession", call_function, AS_DECLARED },
	{ "fentry.multi", "on_fentry_multi", call_function, TO_MANY },
	{ "fexit.multi", "on_fexit_multi", call_function, TO_MANY },
	{ "fsession.multi, at return", "on_fsession_multi", call_function, TO_MANY },
	{ "raw tracepoint", "on_raw_tp", rename_workload, AS_DECLARED },
	{ "tp_btf", "on_tp_btf", rename_workload, AS_DECLARED },
	{ "tracepoint", "on_tracepoint", rename_workload, AS_DECLARED },
	{ "kprobe", "on_kprobe", call_function, AS_DECLARED },
	{ "kretprobe", "on_kretprobe", call_function, AS_DECLARED },
	{ "kprobe.multi", "on_kprobe_multi", call_function, AS_DECLARED },
	{ "kretprobe.multi", "on_kretprobe_multi", call_function, AS_DECLARED },
	{ "kretprobe.multi, and entry", "on_kretprobe_multi", call_function, WITH_ENTRY },
	{ "kprobe.session, at return", "on_session", call_function, AS_DECLARED },
	{ "kprobe by jump", "on_kprobe", call_function, INSIDE_BY_JUMP },
	{ "kprobe by int3", "on_kprobe", call_function, INSIDE_BY_INT3 },
	{ "raw tracepoint sys_enter", "on_sys_enter", shallow_workload, AS_DECLARED },
	{ "syscalls:sys_enter_*", "on_syscall_entry", shallow_workload, AS_DECLARED },
	{ "syscalls:sys_exit_*", "on_syscall_exit", shallow_workload, AS_DECLARED },
};

static bool kernel_has(struct hooks *skel, const struct hook *hook)
{
	return bpf_program__autoload(bpf_object__find_program_by_name(skel->obj, hook->program)) &&
	       (!strchr(hook->name, '.') || kernel_has_fprobes());
}

static void optimise_kprobes(bool on)
{
	int fd = open(OPTIMISATION_SYSCTL, O_WRONLY);

	if (fd < 0 || write(fd, on ? "1" : "0", 1) != 1)
		err(1, OPTIMISATION_SYSCTL);
	close(fd);
}

static bool has_jump(struct hooks *skel, __u64 address)
{
	LIBBPF_OPTS(bpf_test_run_opts, opts, .ctx_in = &address, .ctx_size_in = sizeof(address));

	if (bpf_prog_test_run_opts(bpf_program__fd(skel->progs.read_opcode), &opts))
		err(1, "cannot read the kernel's code");

	return opts.retval == JMP_OPCODE;
}

/* Return the address of the kprobe that is optimised into a jump, or 0 if there is none. */
static __u64 optimised_kprobe(void)
{
	FILE *list = fopen(KPROBE_LIST, "r");
	__u64 address = 0;
	char line[512];

	if (!list)
		err(1, KPROBE_LIST);

	while (fgets(line, sizeof(line), list))
		if (strstr(line, "[OPTIMIZED]"))
			address = strtoull(line, NULL, 16);

	fclose(list);
	return address;
}

/*
 * The kernel lists a kprobe as optimised at once, but a worker writes the jump only later. Wait for
 * that, or the benchmark would measure the int3.
 */
static bool becomes_jump(struct hooks *skel)
{
	__u64 address = optimised_kprobe();

	for (int tries = 1000; address && !has_jump(skel, address); tries--) {
		if (!tries)
			errx(1, "the jump of an optimised kprobe was never written");
		usleep(20000);
	}

	return address;
}

/*
 * Attach a kprobe at the first instruction where the kernel can optimise it into a jump. Unless
 * @by_jump is set, turn it back into an int3, so that both kinds are measured at one place.
 */
static struct bpf_link *attach_inside(struct hooks *skel, struct bpf_program *prog, bool by_jump)
{
	static size_t offset = FIRST_OFFSET;
	libbpf_print_fn_t print = libbpf_set_print(NULL);

	for (; offset <= LAST_OFFSET; offset++) {
		LIBBPF_OPTS(bpf_kprobe_opts, opts, .offset = offset);
		struct bpf_link *link = bpf_program__attach_kprobe_opts(prog, FUNCTION, &opts);

		if (link && becomes_jump(skel)) {
			libbpf_set_print(print);
			optimise_kprobes(by_jump);
			return link;
		}
		bpf_link__destroy(link);
	}

	errx(1, "no kprobe in " FUNCTION " becomes a jump");
}

/*
 * libbpf would take the function in an fprobe's section for a pattern, and read the kernel's list
 * of all functions to match it. That takes the model seconds each time, so name the function.
 */
static struct bpf_link *attach_fprobe(struct bpf_program *prog, const char *function, bool session)
{
	LIBBPF_OPTS(bpf_kprobe_multi_opts, opts, .syms = &function, .cnt = 1, .session = session,
		    .retprobe = strstr(bpf_program__section_name(prog), "kretprobe"));

	return attached(bpf_program__attach_kprobe_multi_opts(prog, NULL, &opts));
}

static struct run run_hooked(struct hooks *skel, const struct hook *hook, workload_t *workload)
{
	struct bpf_program *prog = bpf_object__find_program_by_name(skel->obj, hook->program);
	struct bpf_link *links[3] = {};
	int multi_link = -1;
	struct run result;

	if (hook->attachment == INSIDE_BY_JUMP || hook->attachment == INSIDE_BY_INT3)
		links[0] = attach_inside(skel, prog, hook->attachment == INSIDE_BY_JUMP);
	else if (hook->attachment == TO_MANY)
		multi_link = attach_to_many(prog);
	else if (strchr(hook->name, '.'))
		links[0] = attach_fprobe(prog, FUNCTION, prog == skel->progs.on_session);
	else
		links[0] = attached(bpf_program__attach(prog));

	/*
	 * The program that is attached last runs first, so these two run before the measured one.
	 */
	if (hook->attachment == AS_THIRD) {
		links[1] = attached(bpf_program__attach(skel->progs.second_of_three));
		links[2] = attached(bpf_program__attach(skel->progs.first_of_three));
	}

	/* This is how retsnoop attaches. Two links put the function on ftrace's list. */
	if (hook->attachment == WITH_ENTRY)
		links[1] = attach_fprobe(skel->progs.idle_kprobe_multi, FUNCTION, false);

	result = run(workload);

	/* A hook on all system calls is also hit while we detach it, and must keep its snapshot. */
	skel->bss->decline++;
	for (size_t i = 0; i < ARRAY_SIZE(links); i++)
		bpf_link__destroy(links[i]);
	if (multi_link >= 0)
		close(multi_link);
	skel->bss->decline--;

	/* Turn optimisation on again. Turning it off first waits until the removed jump is gone. */
	if (hook->attachment == INSIDE_BY_JUMP || hook->attachment == INSIDE_BY_INT3) {
		optimise_kprobes(false);
		optimise_kprobes(true);
	}

	return result;
}

static void print_waste(struct hooks *skel, const char *mode, const char *name, __u64 filter,
			bool list)
{
	int fd = open_cycles(0, -1, filter, 0);

	for (size_t h = 0; h < ARRAY_SIZE(hooks); h++) {
		struct waste waste;
		unsigned int nr;

		if (!kernel_has(skel, &hooks[h]))
			continue;

		last_call = hooks[h].workload;
		remember_unprobed(deep_then_last_call, sampled_path(last_call), filter);
		run_hooked(skel, &hooks[h], deep_then_last_call);

		nr = nr_records(skel->bss->size);
		waste = count_waste(skel->bss->records, nr);
		printf("waste\t%s\t%s\t%s\t%u\t%u\t%u\n", mode, name, hooks[h].name, waste.newest,
		       waste.anywhere, nr);
		if (list)
			list_waste(skel->bss->records, nr, waste);
	}

	close(fd);
}

static void print_unread(struct hooks *skel, const char *mode, bool armed)
{
	int fd = armed ? open_cycles(0, -1, KERNEL_ANY, 0) : -1;

	skel->bss->decline = 1;
	for (size_t h = 0; h < ARRAY_SIZE(hooks); h++) {
		struct run without, with;

		/*
		 * The variants of fexit differ only in their programs, so one of them is enough
		 * here.
		 */
		if (strstr(hooks[h].name, "fexit,") || !kernel_has(skel, &hooks[h]))
			continue;

		without = run(hooks[h].workload);
		with = run_hooked(skel, &hooks[h], hooks[h].workload);
		printf("unread\t%s\t%s", mode, hooks[h].name);
		print_counts(with, without);
	}
	skel->bss->decline = 0;

	if (armed)
		close(fd);
}

/*
 * All kprobes share their handlers, and so do all fprobes. Measure what plain programs pay when
 * early programs are attached through those handlers to a function that is never called.
 */
static void print_beside_early(struct hooks *plain, struct hooks *early)
{
	struct bpf_link *links[4] = {
		attached(bpf_program__attach_kprobe(early->progs.on_kprobe, false,
						    UNUSED_FUNCTION)),
		attached(bpf_program__attach_kprobe(early->progs.on_kretprobe, true,
						    UNUSED_FUNCTION)),
	};

	if (kernel_has_fprobes()) {
		links[2] = attach_fprobe(early->progs.on_kprobe_multi, UNUSED_FUNCTION, false);
		links[3] = attach_fprobe(early->progs.on_session, UNUSED_FUNCTION, true);
	}

	print_unread(plain, "shared", true);
	for (size_t i = 0; i < ARRAY_SIZE(links); i++)
		bpf_link__destroy(links[i]);
}

static void print_with_snapshots(struct hooks *skel, const char *mode)
{
	struct bpf_link *link;

	print_waste(skel, mode, "any", KERNEL_ANY, false);
	print_waste(skel, mode, "any_return", KERNEL_RETURNS, false);

	link = attached(bpf_program__attach(skel->progs.on_fexit));
	measure_profiler(mode);
	bpf_link__destroy(link);
}

static struct hooks *load(__u64 flags)
{
	struct hooks *skel = hooks__open();

	if (skel) {
		skel->rodata->flags = flags;
		skel->rodata->has_helper = kernel_has_helper();
		load_if_kernel_has(skel->progs.on_fsession, "BPF_TRACE_FSESSION");
		load_if_kernel_has(skel->progs.on_fentry_multi, "BPF_TRACE_FENTRY_MULTI");
		load_if_kernel_has(skel->progs.on_fexit_multi, "BPF_TRACE_FEXIT_MULTI");
		load_if_kernel_has(skel->progs.on_fsession_multi, "BPF_TRACE_FSESSION_MULTI");
	}
	if (!skel || hooks__load(skel))
		err(1, "the kernel refused the BPF programs");

	return skel;
}

void list_records(void)
{
	struct hooks *early = load(F_EARLY);

	read_symbols();
	print_waste(early, "early", "any", KERNEL_ANY, true);
	hooks__destroy(early);
}

void measure_checkable_hooks(void)
{
	read_symbols();
	if (without_model)
		sample_paths();

	for (int early = 0; early <= kernel_has_early_stop(); early++) {
		struct hooks *skel = load(early ? F_EARLY : 0);
		const char *mode = early ? "early" : "plain";

		print_waste(skel, mode, "any", KERNEL_ANY, false);
		print_unread(skel, mode, true);
		hooks__destroy(skel);
	}
}

void measure_hooks(void)
{
	struct hooks *plain = load(0), *early;

	read_symbols();
	if (kernel_has_helper())
		print_with_snapshots(plain, "plain");
	print_unread(plain, "plain", true);

	if (kernel_has_early_stop()) {
		early = load(F_EARLY);
		print_with_snapshots(early, "early");
		print_unread(early, "early", true);
		print_unread(early, "unarmed", false);
		print_unread(plain, "loaded", true);
		print_beside_early(plain, early);
		hooks__destroy(early);
	}

	hooks__destroy(plain);
}
