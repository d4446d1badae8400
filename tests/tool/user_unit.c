// SPDX-License-Identifier: GPL-2.0
/*
 * lbr-user-unit name SYMBOL... | match PATTERN SYMBOL... | fault OPCODE...
 * This is lbr-unit for the code that handles programs. A fault is a general protection fault at an
 * instruction that starts with that byte. QEMU cannot cause one at a return, as real CPUs do.
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "crash.h"
#include "demangle.h"
#include "path.h"
#include "user.h"

bool is_user_branch(const struct perf_branch_entry *record __unused)
{
	return true;
}

void unwind(struct user_stack *stack __unused, const struct event *event __unused,
	    struct thread thread __unused)
{
}

static void print_crash(const struct crash *crash)
{
	printf("%s 0x%llx\n", crash->is_at_return ? "return" : "other", crash->address);
}

static void take_fault(const char *opcode)
{
	static struct delivery deliveries[2] = {
		{ .signal = SIGSEGV, .code = SI_KERNEL, .stack = "AAAAAAAAB", .stack_size = 16 },
	};

	deliveries->opcode = strtoul(opcode, NULL, 16);
	crash_take(deliveries, 0, print_crash);
}

int main(int argc, char **argv)
{
	for (int i = 2; i < argc; i++) {
		if (!strcmp(argv[1], "name"))
			puts(readable_name(argv[i]));
		else if (!strcmp(argv[1], "fault"))
			take_fault(argv[i]);
		else if (i > 2 && symbol_matches(glob_matches, argv[2], argv[i]))
			puts(argv[i]);
	}

	return 0;
}
