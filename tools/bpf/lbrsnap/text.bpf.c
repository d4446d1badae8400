// SPDX-License-Identifier: GPL-2.0
/* text.c runs this program on demand, to read one page of the running kernel's code. */
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#include "event.h"

char LICENSE[] SEC("license") = "GPL";

__u64 address;
__u8 page[TEXT_PAGE_SIZE];

SEC("raw_tp")
int read_page(void *ctx __attribute__((unused)))
{
	return bpf_probe_read_kernel(page, sizeof(page), (void *)address);
}
