// SPDX-License-Identifier: GPL-2.0
/* Print one call and the branches that led to its return. */
#include <string.h>

#include "lbrsnap.h"

#define MAX_ERRNO	4095
#define SOURCE_WIDTH	38

static const char *reason_text(int reason)
{
	switch (reason) {
	case REASON_OK:
		return "none was recorded yet";
	case REASON_NO_HARDWARE:
		return "this kernel takes no snapshots on this CPU";
	case REASON_UNARMED:
		return "the LBR was not armed on this CPU; another perf event may be in the way";
	case REASON_GUEST:
		return "a guest owns the LBR";
	case REASON_PAUSED:
		return "the LBR was paused";
	case REASON_NESTED:
		return "the call interrupted another snapshot";
	default:
		return "this kernel does not say why";
	}
}

static void print_result(const struct function *function, __u64 value)
{
	unsigned int unused_bits = 64 - 8 * function->ret_size;
	const char *error;
	long long number;

	if (!function->ret_size)
		return;

	/* The register's upper part holds anything. */
	value = value << unused_bits;
	number = function->ret_signed ? (long long)value >> unused_bits :
					(long long)(value >> unused_bits);

	error = number < 0 && number >= -MAX_ERRNO ? strerrorname_np(-number) : NULL;
	if (error)
		printf(" %lld (%s)", number, error);
	else if (function->ret_pointer)
		printf(" %#llx", number);
	else
		printf(function->ret_signed ? " %lld" : " %llu", number);
}

static int print_address(const struct symbols *symbols, __u64 address)
{
	const struct symbol *symbol = symbols_find(symbols, address);

	if (!symbol)
		return printf("0x%llx", address);
	if (!symbol->module)
		return printf("%s+0x%llx", symbol->name, address - symbol->start);

	return printf("%s+0x%llx [%s]", symbol->name, address - symbol->start, symbol->module);
}

/* Without net.core.bpf_jit_kallsyms, JITed code has no symbols. */
static bool may_be_jited(const struct symbols *symbols, __u64 address)
{
	const struct symbol *symbol = symbols_find(symbols, address);

	return !symbol || (symbol->module && !strcmp(symbol->module, "bpf"));
}

/*
 * The records that the trampoline spent on reaching our program: from the
 * program's call of the helper back to the call of __bpf_prog_enter*(). If the
 * LBR was stopped before any of that, an older such call is not ours.
 */
static unsigned int count_own_records(const struct event *event, const struct symbols *symbols)
{
	static const char prefix[] = "__bpf_prog_enter";

	/* Then the newest record is the function's return to the trampoline. */
	if (may_be_jited(symbols, event->records[0].to))
		return 0;

	for (unsigned int i = 0; i < event->nr_records; i++) {
		const struct symbol *to = symbols_find(symbols, event->records[i].to);

		if (to && !strncmp(to->name, prefix, strlen(prefix)) &&
		    may_be_jited(symbols, event->records[i].from))
			return i + 1;
	}

	return 0;
}

void report_call(const struct event *event, const struct function *function,
		 const struct symbols *symbols)
{
	unsigned int own = count_own_records(event, symbols);

	printf("%s returned", function->name);
	print_result(function, event->retval);
	fputs(" in ", stdout);
	print_escaped(stdout, event->comm);
	printf(" (pid %u)\n", event->pid);

	for (unsigned int i = event->nr_records; i-- > own;) {
		int width;

		printf("  %2u  ", event->nr_records - i);
		width = print_address(symbols, event->records[i].from);
		printf("%*s -> ", width < SOURCE_WIDTH ? SOURCE_WIDTH - width : 0, "");
		print_address(symbols, event->records[i].to);
		putchar('\n');
	}

	if (!event->nr_records)
		printf("  no branches: %s\n", reason_text(event->reason));
	else if (own)
		printf("  %u more records went to reaching the tracer\n", own);
	putchar('\n');
}
