// SPDX-License-Identifier: GPL-2.0
/* Helpers that text and JSON output share: results, error names, and which branches to show. */
#include <string.h>

#include "capture.h"
#include "options.h"
#include "print.h"

#define FIRST_KERNEL_ERROR	512

/* libc has no names for the kernel's internal errors, which user space should never see. */
static const char * const kernel_errors[] = {
	"ERESTARTSYS", "ERESTARTNOINTR", "ERESTARTNOHAND", "ENOIOCTLCMD", "ERESTART_RESTARTBLOCK",
	"EPROBE_DEFER", "EOPENSTALE", "ENOPARAM", NULL, "EBADHANDLE", "ENOTSYNC", "EBADCOOKIE",
	"ENOTSUPP", "ETOOSMALL", "ESERVERFAULT", "EBADTYPE", "EJUKEBOX", "EIOCBQUEUED",
};

/* Return the name of @error, such as "EINVAL", or NULL if it has none. */
const char *error_name(unsigned int error)
{
	if (error - FIRST_KERNEL_ERROR < ARRAY_SIZE(kernel_errors))
		return kernel_errors[error - FIRST_KERNEL_ERROR];

	return error ? strerrorname_np(error) : NULL;
}

/* What the negative result of a program's function means is up to that program. */
unsigned int event_errno(const struct event *event)
{
	return targets[event->target].program ? 0 : event->error;
}

/* Return "NULL" or "false" if the call failed in that way and the user asked for it, or NULL. */
const char *zero_name(const struct event *event)
{
	const struct target *target = &targets[event->target];

	if (!target_fails_with_zero(target))
		return NULL;
	if (target->signature.result_pointer)
		return event->result ? NULL : "NULL";
	return (__u8)event->result ? NULL : "false";
}

/*
 * Write the function's result into @text, or return false if there is none to show. A
 * summary groups calls by their error, so it shows no other result.
 */
bool format_result(char text[RESULT_SIZE], const struct event *event)
{
	const struct target *target = &targets[event->target];
	const struct signature *signature = &target->signature;
	unsigned int unused_bits = 64 - 8 * signature->result_size;
	__u64 shifted;

	if (!target_has_result(target) || !signature->result_size ||
	    (options->summary && !event->error && !zero_name(event)))
		return false;

	/* If the result is narrower than the register, the upper bits are undefined. */
	shifted = event->result << unused_bits;
	if (event->error)
		snprintf(text, RESULT_SIZE, "-%u", event->error);
	else if (signature->result_signed)
		snprintf(text, RESULT_SIZE, "%lld", (long long)shifted >> unused_bits);
	else if (signature->result_pointer || signature->errors == ERRORS_ANY_WIDTH)
		snprintf(text, RESULT_SIZE, "%#llx", shifted);
	else
		snprintf(text, RESULT_SIZE, "%llu", shifted >> unused_bits);
	return true;
}

__u64 wall_clock_ns(const struct event *event)
{
	return host()->boot_ns + event->time;
}

/* Return why @path has none of the kernel's branches, or NULL if it has some. */
const char *why_no_branches(const struct event *event, const struct path *path)
{
	if (path->nr > path->nr_tracers)
		return NULL;

	return path->nr ? "the history is lost, as the tracer's own code filled the LBR" :
			  lbrsnap_reason_text(event->status.reason);
}

static bool is_hidden(const struct branch *branch)
{
	return branch->is_tracers && !options->all;
}

bool branch_is_shown(const struct path *path, unsigned int i)
{
	unsigned int nr_newer = 0;

	/* A summary omits the branches before the function's start, as they would split groups. */
	if (is_hidden(&path->branches[i]) || (options->summary && (int)i <= path->start))
		return false;

	while (options->last && ++i < path->nr)
		nr_newer += !is_hidden(&path->branches[i]);
	return !options->last || nr_newer < options->last;
}

/* For a return address, @is_return selects the lines of the call before it. */
struct location location_in_kernel(__u64 address, const struct symbol *symbol, bool is_return)
{
	return (struct location){
		.address = address,
		.offset = symbol ? address - symbol->start : 0,
		.symbol = symbol ? symbol->name : NULL,
		.module = symbol ? symbol->module : NULL,
		.place = lines_find(address - is_return, symbol),
	};
}

struct location location_of_end(const struct event *event, const struct path *path, unsigned int i,
				bool is_target)
{
	const struct branch *branch = &path->branches[i];
	__u64 address = is_target ? branch->record.to : branch->record.from;
	struct user_frame frame;

	if (!path->is_user)
		return location_in_kernel(address, is_target ? branch->to : branch->from, false);

	user_describe(&frame, event, address);
	return (struct location){
		.address = address,
		.offset = frame.symbol ? frame.offset : frame.file_offset,
		.symbol = frame.symbol,
		.module = frame.file,
		.place = user_lines(&frame),
		.is_user = true,
	};
}
