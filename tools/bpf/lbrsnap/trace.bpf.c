// SPDX-License-Identifier: GPL-2.0
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#include "event.h"

#define F_BRANCH_STATUS	1

struct task_struct;

char LICENSE[] SEC("license") = "GPL";

const volatile __u32 cpu_mask;
__u64 lost;

/*
 * One per CPU, sized by the loader: an event does not fit the BPF stack, and
 * looking it up in a map would cost records.
 */
struct event scratch[1] SEC(".data.scratch");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 16 << 20);
} events SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct mark);
} marks SEC(".maps");

static struct mark *mark_of(struct task_struct *task, __u64 flags)
{
	return bpf_task_storage_get(&marks, task, NULL, flags);
}

SEC("fexit")
int on_return(void *ctx)
{
	struct event *event = &scratch[bpf_get_smp_processor_id() & cpu_mask];
	/* Before any test, for each taken branch pushes a record out. */
	long size = bpf_get_branch_snapshot(event->records, sizeof(event->records), 0);
	struct mark *mark = mark_of(bpf_get_current_task_btf(), 0);

	if (!mark || !mark->started)
		return 0;

	event->nr_records = size > 0 ? size / sizeof(event->records[0]) : 0;
	/* The reason is the first field of the status. */
	if (!event->nr_records &&
	    bpf_get_branch_snapshot(&event->reason, sizeof(event->reason), F_BRANCH_STATUS) < 0)
		event->reason = REASON_UNKNOWN;

	event->pid = bpf_get_current_pid_tgid() >> 32;
	bpf_get_current_comm(event->comm, sizeof(event->comm));
	bpf_get_func_ret(ctx, &event->retval);

	if (bpf_ringbuf_output(&events, event, sizeof(*event), 0))
		__sync_fetch_and_add(&lost, 1);

	return 0;
}

SEC("tp_btf/sched_process_exec")
int on_exec(struct task_struct **args)
{
	struct mark *mark = mark_of(args[0], 0);

	if (mark)
		mark->started = 1;

	return 0;
}

SEC("tp_btf/sched_process_fork")
int on_fork(struct task_struct **args)
{
	struct mark *mark = mark_of(args[0], 0);

	if (mark)
		mark = mark_of(args[1], BPF_LOCAL_STORAGE_GET_F_CREATE);
	if (mark)
		mark->started = 1;

	return 0;
}
