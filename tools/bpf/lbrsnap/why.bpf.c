// SPDX-License-Identifier: GPL-2.0
/*
 * The BPF programs of "lbrsnap why".
 *
 * The LBR is short, but so is the way from one function's entry or exit to the next. While a
 * wanted task is in a system call, on_function() keeps a piece of its path at each of those
 * points. The pieces go to user space only if the call fails.
 */
#include <stdbool.h>
#include <asm/ptrace.h>
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#include "pieces.bpf.h"
#include "tasks.bpf.h"
#include "bpftrace/lbr/probe_site.h"

/* A task's stack is no larger than this, even with KASAN. */
#define STACK_SIZE	(32 << 10)

#define NR_BUCKETS	65536
#define USER32_CS	0x23
#define INT_0X80	0x80cd

/* For a session, this result at a function's entry means that its exit is not wanted. */
#define SKIP_EXIT	1

/* The numbers of the system calls that the programs know, for 64-bit and 32-bit programs */
#define NR_WRITE(is_32_bit)	((is_32_bit) ? 4 : 1)
#define NR_WRITEV		20
#define NR_EXECVE		59
#define STDERR			2

char LICENSE[] SEC("license") = "GPL";

const volatile struct why_settings settings;
__u64 nr_lost, nr_unrecorded;
bool running;

/* The tool sets this while it reads no reports, and the programs clear it if many come. */
bool is_waiting;

/* The number of recorded calls whose thread ID falls into each bucket */
__u32 recording[NR_BUCKETS];

/* The verifier restricts what can be done with a pointer, but not once it is read back. */
static __always_inline __u64 my_registers(void)
{
	long pointer = bpf_task_pt_regs(bpf_get_current_task_btf());
	__u64 number = 0;

	bpf_probe_read_kernel(&number, sizeof(number), &pointer);
	return number;
}

#include "crash.bpf.h"

/*
 * A task switch is a gap anyway, and its hundreds of calls would take most of the room of a
 * task that sleeps. So of the scheduler's callees, record only those that it calls itself.
 */
static __always_inline bool is_left_out(struct syscall *call, const struct pt_regs *regs,
					__u64 function, bool is_entry)
{
	if (is_entry ? regs->rsp > call->skipped_stack : function == call->skipped_function)
		call->skipped_function = 0;

	return call->skipped_function;
}

static __always_inline int handle_function(struct pt_regs *regs)
{
	__u64 task = bpf_get_current_task(), function, words[NR_ARGUMENTS] = { regs->rax };
	struct syscall *call = bpf_map_lookup_elem(&syscalls, &task);
	struct piece head = { .kind = PIECE_EXIT, .nr_words = 1, .return_address = regs->rip };
	bool is_entry, was_interrupted;

	if (!call || !call->is_recording)
		return SKIP_EXIT;

	/* The kfunc that would say whether this is the entry has changed its signature. */
	function = bpf_get_func_ip(regs);
	head.function = function;
	is_entry = regs->rip - function <= PAST_PROBE_SITE;

	/* A session skips the exits of an interrupt. Some kernels give it no RSP at an exit. */
	was_interrupted = call->is_interrupted;
	call->is_interrupted = (is_entry || !settings.has_session) &&
			       call->registers - regs->rsp > STACK_SIZE;

	/* Of an interrupt's hits only the first matters, as it has the records from before it. */
	if (call->is_interrupted && (was_interrupted || !settings.reads_at_functions))
		return SKIP_EXIT;
	if (!call->is_interrupted && is_left_out(call, regs, function, is_entry))
		return SKIP_EXIT;

	if (call->is_interrupted) {
		head = (struct piece){ .kind = PIECE_RECORDS };
	} else if (is_entry) {
		head.kind = PIECE_ENTRY;
		head.nr_words = NR_ARGUMENTS;
		bpf_probe_read_kernel(&head.return_address, sizeof(__u64), (void *)regs->rsp);
		words[0] = regs->rdi;
		words[1] = regs->rsi;
		words[2] = regs->rdx;
		words[3] = regs->rcx;
		words[4] = regs->r8;
		words[5] = regs->r9;

		if (head.return_address - settings.scheduler < settings.scheduler_size) {
			call->skipped_function = function;
			call->skipped_stack = regs->rsp;
		}
	}

	add_piece(call, &head, words, settings.reads_at_functions);
	return call->is_interrupted ? SKIP_EXIT : 0;
}

static __always_inline __u32 my_bucket(void)
{
	return bpf_get_current_pid_tgid() % NR_BUCKETS;
}

/* This runs at every function of every task, so all others must leave at its first test. */
SEC("kprobe.multi")
int on_function(struct pt_regs *regs)
{
	return recording[my_bucket()] ? handle_function(regs) : SKIP_EXIT;
}

/* The helpers that the other programs call have probes too, so they do this first. */
static __always_inline void stop_recording(struct syscall *call)
{
	if (call->is_recording) {
		call->is_recording = false;
		__sync_fetch_and_add(&recording[call->bucket % NR_BUCKETS], -1);
	}
}

static __always_inline void forget(__u64 task)
{
	struct syscall *call = bpf_map_lookup_elem(&syscalls, &task);

	if (call) {
		stop_recording(call);
		release(call, task, false);
	}
}

static __always_inline bool is_32_bit(const struct pt_regs *regs)
{
	__u16 instruction = 0;

	bpf_probe_read_user(&instruction, sizeof(instruction), (void *)regs->rip - 2);
	return (__u16)regs->cs == USER32_CS || instruction == INT_0X80;
}

static __always_inline bool is_wanted(__u64 number, bool is_32_bit)
{
	return settings.syscalls[is_32_bit][number < MAX_SYSCALLS ? number : MAX_SYSCALLS - 1];
}

static __always_inline void handle_enter(__u64 registers, __u64 number)
{
	struct syscall new = { .registers = registers, .bucket = my_bucket() }, *call;
	__u64 task = bpf_get_current_task();
	struct pt_regs regs;

	/* The command is followed from its exec() on, but that may fail too. */
	if (!running || !(task_is_wanted() || (number == NR_EXECVE && tasks.command_pid &&
					       current_ids().tgid == tasks.command_pid)))
		return;

	forget(task);
	bpf_probe_read_kernel(&regs, sizeof(regs), (void *)registers);
	if (!is_wanted(number, is_32_bit(&regs)))
		return;

	bpf_map_update_elem(&syscalls, &task, &new, BPF_ANY);
	call = bpf_map_lookup_elem(&syscalls, &task);
	if (!call) {
		__sync_fetch_and_add(&nr_unrecorded, 1);
		return;
	}

	__sync_fetch_and_add(&recording[my_bucket()], 1);
	call->is_recording = true;
}

static __always_inline void read_arguments(struct failure *failure, const struct pt_regs *regs)
{
	__u64 *arguments = failure->arguments;

	if (failure->is_32_bit) {
		arguments[0] = (__u32)regs->rbx;
		arguments[1] = (__u32)regs->rcx;
		arguments[2] = (__u32)regs->rdx;
		arguments[3] = (__u32)regs->rsi;
		arguments[4] = (__u32)regs->rdi;
		arguments[5] = (__u32)regs->rbp;
	} else {
		arguments[0] = regs->rdi;
		arguments[1] = regs->rsi;
		arguments[2] = regs->rdx;
		arguments[3] = regs->r10;
		arguments[4] = regs->r8;
		arguments[5] = regs->r9;
	}
}

/* Only user space knows which arguments are strings, so try all that may be pointers. */
static __always_inline void read_strings(struct failure *failure)
{
	failure->has_string = 0;
	for (int i = 0; i < NR_ARGUMENTS; i++) {
		long size = 0;

		if ((__s64)failure->arguments[i] >= TEXT_PAGE_SIZE)
			size = bpf_probe_read_user_str(failure->strings[i], STRING_SIZE,
						       (void *)failure->arguments[i]);
		*(volatile __u8 *)&failure->has_string |= (size > 0) << i;
	}
}

/* Some C libraries write a message as two parts of one writev(). Take those for arguments. */
static __always_inline void read_vector(struct failure *failure)
{
	__u64 vector = failure->arguments[1];

	bpf_probe_read_user(&failure->arguments[1], 4 * sizeof(__u64), (void *)vector);
}

static __noinline void send(const struct pt_regs *regs, __u32 error, __u32 nr_chunks,
			    __u64 registers, __u8 shortfall)
{
	struct failure *failure = bpf_ringbuf_reserve(&reports, sizeof(*failure), 0);
	struct bpf_pidns_info ids = current_ids();

	if (!failure) {
		__sync_fetch_and_add(&nr_lost, !!error);
		return;
	}

	failure->report = error ? REPORT_FAILURE : REPORT_COMPLAINT;
	failure->nr_chunks = nr_chunks;
	failure->task = bpf_get_current_task();
	failure->registers = registers;
	failure->number = regs->orig_rax;
	failure->error = error;
	failure->pid = ids.tgid;
	failure->tid = ids.pid;
	bpf_get_current_comm(failure->comm, sizeof(failure->comm));
	failure->is_32_bit = is_32_bit(regs);
	failure->shortfall = shortfall;

	read_arguments(failure, regs);
	if (!error && failure->number == NR_WRITEV)
		read_vector(failure);
	read_strings(failure);

	is_waiting &= bpf_ringbuf_query(&reports, BPF_RB_AVAIL_DATA) < RING_SIZE / 8;
	bpf_ringbuf_submit(failure, is_waiting ? BPF_RB_NO_WAKEUP : BPF_RB_FORCE_WAKEUP);
}

static __always_inline bool is_complaint(const struct pt_regs *regs)
{
	if ((__u16)regs->cs == USER32_CS)
		return regs->orig_rax == NR_WRITE(true) && (__u32)regs->rbx == STDERR;

	return (regs->orig_rax == NR_WRITE(false) || regs->orig_rax == NR_WRITEV) &&
	       (__u32)regs->rdi == STDERR;
}

/* A failure without its path is still worth something, so paths leave a quarter free. */
static __always_inline bool has_room_for(const struct syscall *call)
{
	return bpf_ringbuf_query(&reports, BPF_RB_AVAIL_DATA) +
	       call->nr_chunks * sizeof(struct chunk) < RING_SIZE - RING_SIZE / 4;
}

static __always_inline void handle_exit(__u64 registers, __s64 result)
{
	__u64 task = bpf_get_current_task(), error = -result, words[NR_ARGUMENTS] = {};
	struct syscall *call = bpf_map_lookup_elem(&syscalls, &task);
	__u8 shortfall = nr_unrecorded ? SHORTFALL_ALL : SHORTFALL_UNSEEN;
	__u32 nr_chunks = 0;
	struct pt_regs regs;
	bool has_failed;

	if (call)
		stop_recording(call);
	else if (!running || !task_is_wanted())
		return;

	/* sigreturn() gives the result of another call, and then has the number -1. */
	bpf_probe_read_kernel(&regs, sizeof(regs), (void *)registers);
	has_failed = running && error <= MAX_ERRNO && settings.errors[error & MAX_ERRNO] &&
		     (__s32)regs.orig_rax >= 0 &&
		     (call || is_wanted(regs.orig_rax, is_32_bit(&regs)));

	if (call) {
		if (has_failed && settings.reads_at_exit)
			add_piece(call, &(struct piece){ .kind = PIECE_RECORDS }, words, true);
		shortfall = has_room_for(call) ? call->shortfall : SHORTFALL_ALL;
		nr_chunks = release(call, task, has_failed && shortfall != SHORTFALL_ALL);
	}

	note_end_of_call(task);
	if (has_failed || (settings.wants_complaints && result > 0 && is_complaint(&regs)))
		send(&regs, has_failed ? error : 0, nr_chunks, registers, shortfall);
}

/*
 * A raw tracepoint's program can be preempted here in Linux 7.3, and then misses the calls of
 * all other tasks on its CPU. These programs cannot. They return 1 to let perf see the hit too.
 */
SEC("tracepoint/raw_syscalls/sys_enter")
int on_enter(__u64 *fields)
{
	handle_enter(my_registers(), fields[1]);
	return 1;
}

SEC("tracepoint/raw_syscalls/sys_exit")
int on_exit(__u64 *fields)
{
	handle_exit(my_registers(), fields[2]);
	return 1;
}

/* These two serve the kernels that lack bpf_task_pt_regs() or BTF. */
SEC("raw_tp/sys_enter")
int on_raw_enter(__u64 *args)
{
	handle_enter(args[0], args[1]);
	return 0;
}

SEC("raw_tp/sys_exit")
int on_raw_exit(__u64 *args)
{
	handle_exit(args[0], args[1]);
	return 0;
}

/* A task that exits never returns from its last call. */
SEC("raw_tp/sched_process_exit")
int on_last_call(__u64 *args)
{
	forget(args[0]);
	forget_passages(args[0]);
	return 0;
}

SEC("raw_tp/sched_process_free")
int on_free(__u64 *args)
{
	unfollow(args[0]);
	return 0;
}
