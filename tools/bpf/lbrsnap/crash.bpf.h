/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The BPF programs that keep a thread's last user branches, and send them if it crashes.
 *
 * "lbrsnap why" records the kernel's branches too, and those soon overwrite the program's. So
 * each system call, page fault, trap and interrupt takes a snapshot as early as it can, and
 * crash.c joins the last few.
 */
#ifndef LBRSNAP_CRASH_BPF_H
#define LBRSNAP_CRASH_BPF_H

#include "passages.h"

/* These are SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV and SIGSYS. */
#define CRASH_SIGNALS	(0x1f << 4 | 1 << 11 | 1U << 31)

#define NR_RT_SIGRETURN	15
#define NR_KILL		62
#define NR_TKILL	200
#define NR_TGKILL	234
#define NO_SYSCALL	-1UL
#define USER_CS		0x33
#define USER_SS		0x2b
#define MIN_STACK_SIZE	(16 << 10)
#define FRED_PADDING	16

/* A read fails as a whole if it goes beyond the end of the stack, so read in small steps. */
#define STACK_STEP	128

/* The first fields of the kernel's struct kernel_siginfo */
struct signal_info {
	__s32 signal, error, code;
	__u64 address;
};

struct passages no_passages;
struct delivery no_delivery;

/* A thread that has lost its entry gets a new one at its next passage. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1024);
	__type(key, __u64);
	__type(value, struct passages);
} all_passages SEC(".maps");

/* Many programs catch a fault, print a message, and only then die. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 256);
	__type(key, __u64);
	__type(value, struct delivery);
} caught SEC(".maps");

static __always_inline struct passages *my_passages(void)
{
	__u64 task = bpf_get_current_task();
	struct passages *passages = bpf_map_lookup_elem(&all_passages, &task);

	if (passages)
		return passages;

	bpf_map_update_elem(&all_passages, &task, &no_passages, BPF_NOEXIST);
	return bpf_map_lookup_elem(&all_passages, &task);
}

/* A system call changes RAX, which therefore counts only outside one. */
static __always_inline __u64 state_of(const struct pt_regs *regs)
{
	__u64 state = regs->rip * 31 + regs->rsp;

	for (unsigned int i = 0; i < __builtin_offsetof(struct pt_regs, rax) / sizeof(__u64); i++)
		state = state * 31 + ((const __u64 *)regs)[i];
	state = state * 31 + (regs->orig_rax == NO_SYSCALL ? regs->rax : 0);
	return (((state * 31 + regs->rcx) * 31 + regs->rdx) * 31 + regs->rsi) * 31 + regs->rdi;
}

static __always_inline struct passage *last_passage(struct passages *passages)
{
	return &passages->list[(passages->nr - 1) % NR_PASSAGES];
}

/* Return true if the thread has come straight from the kernel's return to @ip into @passage. */
static __always_inline bool has_no_branch_since(const struct passage *passage, __u64 ip)
{
	for (unsigned int i = 0; i < MAX_RECORDS && i < passage->nr_records; i++) {
		const struct perf_branch_entry *record = &passage->records[i];

		if ((__s64)record->to >= 0)
			return (__s64)record->from < 0 && record->to == ip;
	}

	return false;
}

/* Only the low bytes count, as a Xen PV guest has other high ones. */
static __always_inline bool has_user_segments(const struct pt_regs *regs)
{
	__u8 cs = 0, ss = 0;

	bpf_probe_read_kernel(&cs, sizeof(cs), &regs->cs);
	bpf_probe_read_kernel(&ss, sizeof(ss), &regs->ss);
	return (cs == USER_CS || cs == USER32_CS) && ss == USER_SS;
}

/*
 * Return where the thread's registers are, or 0. They lie at the top of the kernel stack that has
 * the address @on_stack. A kernel that is built for FRED leaves some room above them.
 */
static __always_inline __u64 find_registers(__u64 on_stack)
{
	__u64 top = (on_stack | (MIN_STACK_SIZE - 1)) + 1 - sizeof(struct pt_regs);

	if (settings.has_task_registers)
		return my_registers();
	if (has_user_segments((void *)top - FRED_PADDING))
		return top - FRED_PADDING;

	return has_user_segments((void *)top) ? top : 0;
}

/*
 * A hook that lacks the thread's @registers passes 0, and an address @on_stack. Another hook may
 * then have seen this passage already.
 */
static __always_inline struct passages *note_passage(__u64 registers, __u64 on_stack)
{
	struct passages *passages = running && task_is_wanted() ? my_passages() : NULL;
	struct passage *passage, *before;
	struct pt_regs regs;
	long size = 0;

	if (!passages)
		return NULL;

	passages->registers = registers ?: passages->registers ?: find_registers(on_stack);
	if (bpf_probe_read_kernel(&regs, sizeof(regs), (void *)passages->registers))
		return NULL;

	before = last_passage(passages);
	if (!registers && before->state == state_of(&regs))
		return passages;

	passage = &passages->list[passages->nr++ % NR_PASSAGES];
	if (settings.crash_reading == READS_EARLY)
		size = bpf_get_branch_snapshot(passage, sizeof(passage->records), LBRSNAP_F_EARLY);
	else if (settings.crash_reading == READS_LATE)
		size = bpf_get_branch_snapshot(passage, sizeof(passage->records), 0);

	if (settings.crash_reading != READS_NOTHING)
		lbrsnap_get_status(&passage->status);

	passage->nr_records = size > 0 ? size / sizeof(*passage->records) : 0;

	/* One long copy may have thousands of faults and interrupts, which share one entry. */
	if (before->ip && has_no_branch_since(passage, before->ip)) {
		passage->ip = 0;
		passage = before;
		passages->nr--;
	}

	passage->ip = settings.crash_reading == READS_EARLY ? regs.rip : 0;
	passage->state = state_of(&regs);
	return passages;
}

SEC("raw_tp/sys_enter")
int on_passage_by_call(__u64 *args)
{
	__u64 task = bpf_get_current_task();
	struct passages *passages = note_passage(args[0], 0);
	struct delivery *earlier;

	if (passages)
		passages->is_in_call = true;
	earlier = args[1] == NR_RT_SIGRETURN ? bpf_map_lookup_elem(&caught, &task) : NULL;
	if (earlier)
		earlier->has_returned = true;
	return 0;
}

/* A call that seccomp refuses has an end but no passage, and may return where the last one did. */
static __always_inline void note_end_of_call(__u64 task)
{
	struct passages *passages = bpf_map_lookup_elem(&all_passages, &task);

	if (!passages)
		return;

	if (!passages->is_in_call)
		last_passage(passages)->ip = 0;
	passages->is_in_call = false;
}

SEC("raw_tp/page_fault_user")
int on_passage_by_fault(__u64 *args)
{
	note_passage(args[1], 0);
	return 0;
}

SEC("kprobe")
int on_passage_by_trap(struct pt_regs *regs)
{
	note_passage(0, regs->rsp);
	return 1;
}

/* An interrupt of the kernel has pushed a second set of registers, or has another stack. */
SEC("kprobe")
int on_passage_by_interrupt(struct pt_regs *regs)
{
	__u64 task = bpf_get_current_task();
	struct passages *passages = bpf_map_lookup_elem(&all_passages, &task);

	if (passages && passages->registers - regs->rsp < sizeof(*regs))
		note_passage(passages->registers, 0);
	return 1;
}

/*
 * Some interrupts, such as an NMI or a call to reschedule, miss the hook above. Their return
 * may go to the same address as that of the last passage, and must not be taken for that.
 */
SEC("raw_tp")
int on_missed_passage(void *ctx __attribute__((unused)))
{
	__u64 task = bpf_get_current_task();
	struct passages *passages = bpf_map_lookup_elem(&all_passages, &task);
	struct pt_regs regs;

	if (passages && !bpf_probe_read_kernel(&regs, sizeof(regs), (void *)passages->registers) &&
	    last_passage(passages)->state != state_of(&regs))
		last_passage(passages)->ip = 0;
	return 0;
}

static __always_inline void describe(struct delivery *delivery, const struct signal_info *info,
				     const struct passages *passages, bool is_caught)
{
	struct bpf_pidns_info ids = current_ids();
	struct pt_regs regs;
	__u32 size = 0;

	bpf_probe_read_kernel(&regs, sizeof(regs), (void *)passages->registers);
	delivery->report = REPORT_DELIVERY;
	delivery->signal = info->signal;
	delivery->code = info->code;
	delivery->address = info->address;
	delivery->pid = ids.tgid;
	delivery->tid = ids.pid;
	delivery->time = bpf_ktime_get_ns();
	delivery->ip = regs.rip;
	delivery->sp = regs.rsp;
	delivery->bp = regs.rbp;
	delivery->was_caught = is_caught;
	delivery->has_returned = false;
	delivery->is_sending = regs.orig_rax == NR_KILL || regs.orig_rax == NR_TKILL ||
			       regs.orig_rax == NR_TGKILL;
	bpf_get_current_comm(delivery->comm, sizeof(delivery->comm));
	bpf_probe_read_user(&delivery->opcode, sizeof(delivery->opcode), (void *)regs.rip);
	bpf_probe_read_kernel(&delivery->passages, sizeof(*passages), passages);

	while (size < STACK_COPY_SIZE &&
	       !bpf_probe_read_user(delivery->stack + size, STACK_STEP, (void *)regs.rsp + size))
		size += STACK_STEP;
	delivery->stack_size = size;
}

static __always_inline void keep_caught(const struct signal_info *info,
					const struct passages *passages)
{
	__u64 task = bpf_get_current_task();
	struct delivery *delivery;

	bpf_map_update_elem(&caught, &task, &no_delivery, BPF_NOEXIST);
	delivery = bpf_map_lookup_elem(&caught, &task);
	if (delivery)
		describe(delivery, info, passages, true);
}

static __always_inline void send_fatal(const struct signal_info *info,
				       const struct passages *passages)
{
	__u64 task = bpf_get_current_task();
	struct delivery *earlier = bpf_map_lookup_elem(&caught, &task), *delivery;

	/* One message has both, so that they arrive together or not at all. */
	delivery = bpf_ringbuf_reserve(&reports, 2 * sizeof(*delivery), 0);
	if (!delivery) {
		__sync_fetch_and_add(&nr_lost, 1);
		return;
	}

	describe(delivery, info, passages, false);
	bpf_probe_read_kernel(delivery + 1, sizeof(*delivery), earlier);
	bpf_ringbuf_submit(delivery, 0);
}

/*
 * The second argument points to the signal's details, on the thread's kernel stack. The third
 * points to its handler, which is 0 for the default.
 */
SEC("raw_tp/signal_deliver")
int on_signal(__u64 *args)
{
	struct signal_info info = {};
	struct passages *passages;
	__u64 handler = 0;

	if (args[0] > 31 || !(CRASH_SIGNALS >> args[0] & 1))
		return 0;

	passages = note_passage(0, args[1]);
	bpf_probe_read_kernel(&info, sizeof(info), (void *)args[1]);
	bpf_probe_read_kernel(&handler, sizeof(handler), (void *)args[2]);
	if (passages && handler > 1)
		keep_caught(&info, passages);
	else if (passages && !handler)
		send_fatal(&info, passages);
	else if (!handler && running && task_is_wanted())
		__sync_fetch_and_add(&nr_lost, 1);
	return 0;
}

/* The branches and the faults of a thread say nothing about the next program that it runs. */
static __always_inline void forget_passages(__u64 task)
{
	bpf_map_delete_elem(&all_passages, &task);
	bpf_map_delete_elem(&caught, &task);
}

SEC("raw_tp/sched_process_exec")
int on_new_program(__u64 *args)
{
	forget_passages(args[0]);
	return 0;
}

#endif
