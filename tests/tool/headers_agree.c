// SPDX-License-Identifier: GPL-2.0
/* This compiles only if <lbrsnap/snapshot.h> agrees with the patched kernel's <linux/bpf.h>. */
#include <linux/bpf.h>
#include <stddef.h>

#include <lbrsnap/snapshot.h>

#define SAME(ours, kernels)	_Static_assert((long)(ours) == (long)(kernels), #ours)
#define SAME_FIELD(name) \
	SAME(offsetof(struct lbrsnap_status, name), offsetof(struct bpf_branch_status, name))

SAME(LBRSNAP_F_STATUS, BPF_F_BRANCH_STATUS);
SAME(LBRSNAP_F_EARLY, BPF_F_BRANCH_EARLY);

SAME(LBRSNAP_OK, BPF_BRANCH_OK);
SAME(LBRSNAP_NO_HARDWARE, BPF_BRANCH_NO_HARDWARE);
SAME(LBRSNAP_UNARMED, BPF_BRANCH_UNARMED);
SAME(LBRSNAP_GUEST, BPF_BRANCH_GUEST);
SAME(LBRSNAP_PAUSED, BPF_BRANCH_PAUSED);
SAME(LBRSNAP_NESTED, BPF_BRANCH_NESTED);
SAME(LBRSNAP_INVALIDATED, BPF_BRANCH_INVALIDATED);

SAME_FIELD(reason);
SAME_FIELD(depth);
SAME_FIELD(filter);
SAME_FIELD(flags);
SAME(sizeof(struct lbrsnap_status), sizeof(struct bpf_branch_status));
