// SPDX-License-Identifier: GPL-2.0
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <bpf/bpf_helpers.h>
#include "../test_kmods/bpf_test_branches.h"
#include "branch_snapshot.h"

char _license[] SEC("license") = "GPL";

#define HERE		"/bpf_test_branches_take"
#define ELSEWHERE	"/bpf_test_branches_describe"

__u32 test_tid;
__u32 hits;
struct bpf_branch_status status;
struct perf_branch_entry record;

static __always_inline int ask(void)
{
	bpf_get_branch_snapshot(&record, sizeof(record), BPF_F_BRANCH_EARLY);
	return 0;
}

/* Note whether the hook has stopped the LBR, without asking it to. */
static __always_inline int watch(void)
{
	if ((__u32)bpf_get_current_pid_tgid() == test_tid) {
		bpf_get_branch_snapshot(&status, sizeof(status), BPF_F_BRANCH_STATUS);
		hits++;
	}
	return 0;
}

#define HOOK(name, kind, here, elsewhere)					\
	SEC(kind here) int watch_##name(void *ctx) { return watch(); }		\
	SEC(kind here) int ask_##name(void *ctx) { return ask(); }		\
	SEC(kind here) int ask_again_##name(void *ctx) { return ask(); }	\
	SEC(kind elsewhere) int ask_elsewhere_##name(void *ctx) { return ask(); }

HOOK(kprobe, "kprobe", HERE, ELSEWHERE)
HOOK(kretprobe, "kretprobe", HERE, ELSEWHERE)
HOOK(kprobe_multi, "kprobe.multi", HERE, ELSEWHERE)
HOOK(kretprobe_multi, "kretprobe.multi", HERE, ELSEWHERE)
HOOK(syscall, "tp/syscalls", "/sys_enter_getpgid", "/sys_enter_getsid")

SEC(ON_DEMAND)
int call_function(void *ctx)
{
	bpf_test_branches_take();
	return 0;
}
