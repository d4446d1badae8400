/* SPDX-License-Identifier: GPL-2.0 */
/* The two halves of lbr-headers share this struct, which is all of the BPF object's .bss. */
#ifndef HEADERS_H
#define HEADERS_H

#include <lbrsnap/snapshot.h>

struct sight {
	struct perf_branch_entry records[LBRSNAP_MAX_RECORDS];
	struct lbrsnap_status status;
	int nr_records;
};

struct shared {
	struct sight at_close, at_dup;
	int tid, has_helper, has_status, has_early;
};

#endif
