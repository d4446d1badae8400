// SPDX-License-Identifier: GPL-2.0
/* This uses all of the BPF side of <lbrsnap/snapshot.h>. headers.c loads it. */
#include "headers.h"

char LICENSE[] SEC("license") = "GPL";
struct shared shared;

static __always_inline int look(struct sight *sight)
{
	long size;

	if (!lbrsnap_has_helper() || (int)bpf_get_current_pid_tgid() != shared.tid)
		return 0;

	size = lbrsnap_snapshot(sight->records, sizeof(sight->records));
	lbrsnap_get_status(&sight->status);
	sight->nr_records = lbrsnap_count(sight->records, size);
	shared.has_helper = lbrsnap_has_helper();
	shared.has_status = lbrsnap_has_status();
	shared.has_early = lbrsnap_has_early();
	return 0;
}

SEC("fexit/__x64_sys_close")
int at_close(void *ctx __attribute__((unused)))
{
	return look(&shared.at_close);
}

SEC("fexit/__x64_sys_dup")
int at_dup(void *ctx __attribute__((unused)))
{
	return look(&shared.at_dup);
}
