// SPDX-License-Identifier: GPL-2.0
/*
 * lbrsnap shows the branches that the kernel took on its way through a function.
 *
 * The CPU's Last Branch Record (LBR) is a ring of 16 or 32 records, each of which
 * describes one taken branch. The LBR records only while it is armed, that is, while a
 * perf event asks for branch stacks. The tool arms it (lbr.c) and attaches a BPF
 * program (trace.bpf.c) to a hook on each target. A target is a function or a
 * tracepoint, and a hook is a place where tracing programs run, such as fexit or a
 * kprobe. At each hit of the hook, the program takes a snapshot of the ring and sends
 * it to user space.
 *
 * The ring is small, and every taken branch overwrites its oldest record. The branches
 * that the tracer itself takes therefore waste records, and much of the design serves
 * to take few of them. Some kernels offer an early stop (BPF_F_BRANCH_EARLY): the hook
 * stops the LBR as it is entered, so that the program's branches waste nothing. path.c
 * marks the wasted records that remain, so that the output can leave them out.
 *
 * "lbrsnap why" has a hook on every function instead (why.bpf.c), and joins the snapshots
 * into the whole path of a system call. Both commands go through the same stages, each of
 * which has a header: targets.h, capture.h, path.h, explain.h and print.h. user.h adds the
 * programs of user space to those stages, and saved.h the files of "lbrsnap report".
 */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include <bpf/libbpf.h>

#include "options.h"

/*
 * If the user has closed a standard descriptor, the next file would take its number and
 * receive the output. Fill the gap with one that cannot be written, and that the command
 * does not inherit.
 */
static void reserve_standard_descriptors(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	close(fd);
}

int main(int argc, char **argv)
{
	reserve_standard_descriptors();
	/* The command shares stderr, so write whole lines to keep its output out of a message. */
	setvbuf(stderr, NULL, _IOLBF, 0);
	options_parse(argc, argv);

	/* Silence libbpf by default, because the tool explains each failure in one line. */
	if (!getenv("LIBBPF_LOG_LEVEL"))
		libbpf_set_print(NULL);

	switch (options->verb) {
	case WHY:
		return why();
	case DOCTOR:
		return doctor();
	case HOLD:
		return hold();
	case REPORT:
		return report();
	default:
		return trace();
	}
}
