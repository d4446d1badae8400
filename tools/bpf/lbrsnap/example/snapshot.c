// SPDX-License-Identifier: GPL-2.0
/* Print the branches behind a failing close(). lbrsnap(8) says how to build this. */
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lbrsnap/arm.h"
#include "lbrsnap/snapshot.h"
#include "snapshot.skel.h"

int main(void)
{
	struct snapshot_bpf *bpf = snapshot_bpf__open_and_load();
	struct lbrsnap_arming arming = {};
	int error, nr;

	if (!bpf || snapshot_bpf__attach(bpf))
		err(1, "cannot start the BPF program (try lbrsnap doctor)");

	error = lbrsnap_arm(&arming, LBRSNAP_KERNEL_BRANCHES);
	if (error)
		errx(1, "cannot arm the LBR (try lbrsnap doctor): %s", strerror(-error));

	bpf->bss->tid = getpid();
	close(-1);
	bpf->bss->tid = 0;
	lbrsnap_disarm(&arming);

	nr = lbrsnap_count(bpf->bss->records, bpf->bss->size);
	if (!nr)
		errx(1, "no records: %s", lbrsnap_reason_text(bpf->bss->status.reason));

	while (nr--)
		printf("%llx -> %llx\n", bpf->bss->records[nr].from, bpf->bss->records[nr].to);
	snapshot_bpf__destroy(bpf);
	return 0;
}
