// SPDX-License-Identifier: GPL-2.0
/* Show the branches that the kernel took on its way through a function. */
#include <stdlib.h>

#include <bpf/libbpf.h>

#include "lbrsnap.h"

int main(int argc, char **argv)
{
	/* Each message in one piece, even if the command writes there too */
	setvbuf(stderr, NULL, _IOLBF, 0);
	options_parse(argc, argv);

	/* Each failure gets one line of our own instead. */
	if (!getenv("LIBBPF_LOG_LEVEL"))
		libbpf_set_print(NULL);

	switch (options.verb) {
	case DOCTOR:
		return doctor();
	case HOLD:
		return hold();
	default:
		return trace();
	}
}
