// SPDX-License-Identifier: GPL-2.0
/* Show the branches that the kernel took on its way through a function. */
#include <string.h>
#include <strings.h>

#include "lbrsnap.h"

#define SYNOPSIS	"lbrsnap trace FUNCTION -- COMMAND [ARG...]"

static const char help[] =
	"Usage: " SYNOPSIS "\n"
	"\n"
	"Run COMMAND. Each time it or a descendant returns from the kernel function\n"
	"FUNCTION, print the last branches taken, oldest first.\n"
	"\n"
	"Needs root and a CPU with a Last Branch Record. The exit status is COMMAND's,\n"
	"or 125 if tracing failed, 126 if COMMAND cannot be run, 127 if it is not found.\n"
	"\n"
	"Example:\n"
	"  lbrsnap trace do_prlimit -- prlimit --nofile=2000000000 true\n";

int main(int argc, char **argv)
{
	for (int i = 1; i < argc && strcmp(argv[i], "--"); i++) {
		if (!strcmp(argv[i], "-h") || !strcmp(argv[i], "--help")) {
			fputs(help, stdout);
			return 0;
		}
	}

	if (argc < 2)
		complain("nothing to do");
	else if (strcasecmp(argv[1], "trace"))
		complain("unknown command '%s'", argv[1]);
	else if (argc < 3 || !strcmp(argv[2], "--"))
		complain("no FUNCTION to trace");
	else if (argv[2][0] == '-')
		complain("unknown option '%s'", argv[2]);
	else if (argc > 3 && strcmp(argv[3], "--"))
		complain("expected -- before '%s'", argv[3]);
	else if (argc < 5)
		complain("no COMMAND to run");
	else
		return trace(argv[2], argv + 4);

	fputs("Usage: " SYNOPSIS "\n", stderr);
	return EXIT_TOOL_FAILED;
}
