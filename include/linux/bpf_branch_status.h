/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_BPF_BRANCH_STATUS_H
#define _LINUX_BPF_BRANCH_STATUS_H

#include <linux/types.h>

long bpf_branch_status_get(void *buf, u32 size);

#endif /* _LINUX_BPF_BRANCH_STATUS_H */
