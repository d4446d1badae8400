// SPDX-License-Identifier: GPL-2.0
#include <linux/bpf.h>
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "event.h"

#define F_BRANCH_STATUS	1

char LICENSE[] SEC("license") = "GPL";

const volatile __u32 cpu_mask;
const volatile __u32 nr_args;
const volatile __u32 command_pid;
const volatile __u64 pid_ns_dev, pid_ns_ino;
__u64 lost, missed, unfollowed;

/*
 * One per CPU, sized by the loader: an event does not fit the BPF stack, and
 * looking it up in a map would cost records.
 */
struct scratch scratch[1] SEC(".data.scratch");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 16 << 20);
} events SEC(".maps");

/* By the address of the task, as older kernels have no task storage */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MAX_FOLLOWED);
	__type(key, __u64);
	__type(value, __u8);
} followed SEC(".maps");

static __always_inline int is_followed(__u64 task)
{
	return !!bpf_map_lookup_elem(&followed, &task);
}

static __always_inline void follow(__u64 task)
{
	__u8 yes = 1;

	if (bpf_map_update_elem(&followed, &task, &yes, BPF_ANY))
		__sync_fetch_and_add(&unfollowed, 1);
}

static __always_inline void send(struct event *event, long size, __u64 *ctx)
{
	event->nr_records = size > 0 ? size / sizeof(event->records[0]) : 0;
	/* The reason is the first field of the status. */
	if (!event->nr_records &&
	    bpf_get_branch_snapshot(&event->reason, sizeof(event->reason), F_BRANCH_STATUS) < 0)
		event->reason = REASON_UNKNOWN;

	event->pid = bpf_get_current_pid_tgid() >> 32;
	bpf_get_current_comm(event->comm, sizeof(event->comm));

	/* Kernels without that helper give each argument one slot. */
	if (bpf_core_enum_value_exists(enum bpf_func_id, BPF_FUNC_get_func_ret))
		bpf_get_func_ret(ctx, &event->retval);
	else
		bpf_probe_read_kernel(&event->retval, sizeof(event->retval), ctx + nr_args);

	if (bpf_ringbuf_output(&events, event, sizeof(*event), 0))
		__sync_fetch_and_add(&lost, 1);
}

SEC("fexit")
int on_return(__u64 *ctx)
{
	struct scratch *mine = &scratch[bpf_get_smp_processor_id() & cpu_mask];
	/* Older kernels run a program inside itself. It then gets no room for records. */
	__u32 busy = mine->busy, room = sizeof(mine->event.records) & (busy - 1);
	long size;

	/* Before any test, for each taken branch pushes a record out. */
	mine->busy = 1;
	size = bpf_get_branch_snapshot(mine->event.records, room, 0);
	if (busy) {
		__sync_fetch_and_add(&missed, 1);
		return 0;
	}

	if (is_followed(bpf_get_current_task()))
		send(&mine->event, size, ctx);

	mine->busy = 0;
	return 0;
}

/* Until now, the command's process has run our own code. */
SEC("tp_btf/sched_process_exec")
int on_exec(__u64 *args)
{
	struct bpf_pidns_info ids = { .tgid = bpf_get_current_pid_tgid() >> 32 };

	/* In another namespace, this leaves zeros. */
	if (pid_ns_ino)
		bpf_get_ns_current_pid_tgid(pid_ns_dev, pid_ns_ino, &ids, sizeof(ids));
	if (ids.tgid == command_pid)
		follow(args[0]);

	return 0;
}

SEC("tp_btf/sched_process_fork")
int on_fork(__u64 *args)
{
	if (is_followed(args[0]))
		follow(args[1]);

	return 0;
}

SEC("tp_btf/sched_process_free")
int on_free(__u64 *args)
{
	__u64 task = args[0];

	bpf_map_delete_elem(&followed, &task);
	return 0;
}
