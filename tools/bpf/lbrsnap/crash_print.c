// SPDX-License-Identifier: GPL-2.0
/* Print a crash, as text or as a line of JSON. lbrsnap(8) has the schema. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "crash.h"
#include "print.h"

/* A function may write this far from its stack pointer before it has moved it, or after. */
#define NEAR_STACK_POINTER	(64 << 10)

/* User space ends here, even with five levels of page tables. */
#define USER_END		0x100000000000000

static char *explain_segmentation_fault(const struct crash *crash)
{
	__u64 ip = crash->stack.frames[0];

	if (crash->is_at_return)
		return format("it tried to return to 0x%llx, so its stack has been overwritten",
			      crash->address);
	if (crash->code == SI_KERNEL ? ip >= USER_END : crash->address == ip)
		return format("it went to 0x%llx, where there is no code", ip);
	if (crash->code != SEGV_MAPERR && crash->code != SEGV_ACCERR)
		return format("the CPU refused an instruction, as it does for a wild pointer");
	if (crash->address - crash->stack_pointer + NEAR_STACK_POINTER < 2 * NEAR_STACK_POINTER)
		return format("it used 0x%llx, which is just beyond its stack", crash->address);

	return format("it used 0x%llx, %s", crash->address, crash->code == SEGV_MAPERR ?
		      "where nothing is mapped" : "which it may not use in that way");
}

/* The caller must free the result. */
static char *explain(const struct crash *crash)
{
	if (crash->code <= 0 && crash->sender == crash->event.pid)
		return format("it sent the signal to itself");
	if (crash->code <= 0)
		return format("PID %u sent the signal", crash->sender);

	switch (crash->signal) {
	case SIGSEGV:
		return explain_segmentation_fault(crash);
	case SIGILL:
		return format("it ran an illegal instruction");
	case SIGFPE:
		return format(crash->code == FPE_INTDIV ? "a division had no result that fits" :
							  "a floating-point operation trapped");
	case SIGTRAP:
		return format("it ran into a breakpoint");
	case SIGSYS:
		return format("a filter forbids its system call");
	default:
		return crash->code == SI_KERNEL ? format("its stack or frame pointer is wild") :
		       format("it used 0x%llx, which has no memory behind it", crash->address);
	}
}

/* Return what the user should know of the branches, or NULL. */
static const char *note_on(const struct crash *crash)
{
	if (!crash->event.nr_records && crash->event.status.reason > LBRSNAP_OK)
		return lbrsnap_reason_text(crash->event.status.reason);
	if (crash->history == CRASH_NOT_RECORDED)
		return "no branches were recorded";
	if (crash->history == CRASH_LOST_TO_KERNEL)
		return "the kernel's branches overwrote the earlier ones; --filter u keeps more";

	return crash->event.nr_records ? NULL : "the LBR was empty, as it is after a task switch";
}

static char *signal_name(int signal)
{
	return format("SIG%s", sigabbrev_np(signal));
}

void print_crash_text(FILE *out, const struct crash *crash)
{
	const struct event *event = &crash->event;
	char *cause = explain(crash);
	struct path path;

	print_escaped(out, event->comm);
	fprintf(out, " (pid %u) %s SIG%s: %s\n", event->pid,
		crash->fatal_signal ? "caught" : "died of", sigabbrev_np(crash->signal), cause);
	if (crash->fatal_signal)
		fprintf(out, "  it later died of SIG%s\n", sigabbrev_np(crash->fatal_signal));
	if (note_on(crash))
		fprintf(out, "  %s\n", note_on(crash));

	user_path_build(&path, event, NULL);
	print_branches(out, event, &path);
	print_user_stack(out, event, &crash->stack);
	free(cause);
}

void print_crash_json(FILE *out, const struct crash *crash)
{
	char *name = signal_name(crash->signal), *cause = explain(crash);
	char *fatal = signal_name(crash->fatal_signal ?: crash->signal);
	const struct event *event = &crash->event;
	struct path path;

	print_json_member(out, "{", "comm", event->comm);
	fprintf(out, ",\"pid\":%u,\"tid\":%u", event->pid, event->tid);
	print_json_member(out, ",", "signal", name);
	fprintf(out, ",\"caught\":%s", crash->fatal_signal ? "true" : "false");
	print_json_member(out, ",", "died_of", fatal);
	fprintf(out, ",\"si_code\":%d", crash->code);
	if (crash->code > 0 && (crash->code != SI_KERNEL || crash->is_at_return))
		fprintf(out, ",\"address\":\"0x%llx\"", crash->address);
	else
		fputs(",\"address\":null", out);
	print_json_member(out, ",", "explanation", cause);
	print_json_member(out, ",", "note", note_on(crash));

	user_path_build(&path, event, NULL);
	print_branches_json(out, event, &path);
	print_user_stack_json(out, event, &crash->stack);
	fputs("}\n", out);
	free(fatal);
	free(cause);
	free(name);
}
