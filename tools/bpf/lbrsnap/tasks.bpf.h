/* SPDX-License-Identifier: GPL-2.0 */
/* The BPF side of choosing tasks and following their descendants. tasks.c sets it up. */
#ifndef LBRSNAP_TASKS_BPF_H
#define LBRSNAP_TASKS_BPF_H

#include "event.h"

const volatile struct task_choice tasks;
__u64 nr_unfollowed;

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u8);
} pids SEC(".maps");

/*
 * The key is the task's address, because older kernels lack task storage. The value is 1
 * until the task starts to exit.
 */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u64);
	__type(value, __u8);
} followed SEC(".maps");

/*
 * Return the current task's IDs in the tool's PID namespace. Unless that is the initial
 * namespace, a task of any other namespace gets zeros.
 */
static __always_inline struct bpf_pidns_info current_ids(void)
{
	__u64 both = bpf_get_current_pid_tgid();
	struct bpf_pidns_info ids = { .pid = both, .tgid = both >> 32 };

	if (tasks.pid_ns_ino)
		bpf_get_ns_current_pid_tgid(tasks.pid_ns_dev, tasks.pid_ns_ino, &ids,
					    sizeof(ids));
	return ids;
}

static __always_inline bool task_is_wanted(void)
{
	__u64 task = bpf_get_current_task(), comm[COMM_SIZE / 8] = {};
	__u32 pid = current_ids().tgid;

	if (tasks.own_pid && pid == tasks.own_pid)
		return false;
	if (tasks.command_pid && !bpf_map_lookup_elem(&followed, &task))
		return false;
	if (tasks.by_pid && !bpf_map_lookup_elem(&pids, &pid) &&
	    !(tasks.with_children && bpf_map_lookup_elem(&followed, &task)))
		return false;
	if (!tasks.by_comm)
		return true;

	bpf_get_current_comm(comm, sizeof(comm));
	return (comm[0] | tasks.comm_case[0]) == tasks.comm[0] &&
	       (comm[1] | tasks.comm_case[1]) == tasks.comm[1];
}

static __always_inline void follow(__u64 task)
{
	__u8 yes = 1;

	if (bpf_map_update_elem(&followed, &task, &yes, BPF_ANY))
		__sync_fetch_and_add(&nr_unfollowed, 1);
}

/* Follow the command only from its exec(), because before that it runs the tool's own code. */
SEC("raw_tp/sched_process_exec")
int on_exec(__u64 *args)
{
	if (current_ids().tgid == tasks.command_pid)
		follow(args[0]);

	return 0;
}

SEC("raw_tp/sched_process_fork")
int on_fork(__u64 *args)
{
	__u32 pid = current_ids().tgid;
	__u64 parent = args[0];

	if (bpf_map_lookup_elem(&followed, &parent) ||
	    (tasks.with_children && bpf_map_lookup_elem(&pids, &pid)))
		follow(args[1]);

	return 0;
}

SEC("raw_tp/sched_process_exit")
int on_exiting(__u64 *args)
{
	__u64 task = args[0];
	__u8 *is_alive = bpf_map_lookup_elem(&followed, &task);

	if (is_alive)
		*is_alive = 0;
	return 0;
}

/* The program that includes this file must call this at sched_process_free. */
static __always_inline void unfollow(__u64 task)
{
	bpf_map_delete_elem(&followed, &task);
}

#endif
