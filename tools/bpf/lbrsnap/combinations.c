// SPDX-License-Identifier: GPL-2.0
/* Refuse the options that make no sense together. */
#include <string.h>

#include "options.h"

struct conflict {
	bool is_given;
	const char *name;
};

/* The list of @conflicts ends with an entry that has no name. */
static void refuse_any(const struct conflict *conflicts, const char *what)
{
	for (; conflicts->name; conflicts++)
		if (conflicts->is_given)
			refuse("%s does not go with %s. Leave it out.", conflicts->name, what);
}

static void check_programs(void)
{
	if (options->targets.nr)
		refuse("the LBR records either a program or the kernel. Trace %s by itself.",
		       *options->targets.items);
	if (options->filter & PERF_SAMPLE_BRANCH_KERNEL)
		refuse("the kernel's branches would overwrite the program's. Leave k out of -j.");

	refuse_any((struct conflict[]){
		{ options->inside.nr, "--inside" }, { options->files.nr, "--file" },
		{ options->modules.nr, "--module" }, { options->cause, "--cause" },
		{ options->stack, "--stack" }, { options->kprobe, "--kprobe" },
		{ options->marked, "--marked" }, {}
	}, "the functions of a program");
}

static void check_marked(void)
{
	if (!options->command)
		refuse_with_usage("--marked needs bpftrace as the COMMAND");

	refuse_any((struct conflict[]){
		{ options->by_error, "--errors" }, { options->by_null, "--null" },
		{ options->by_false, "--false" }, { options->count, "--count" },
		{ options->inside.nr, "--inside" }, {}
	}, "--marked, with which the script chooses the calls");
}

static void check_files(void)
{
	if (is_report() && !options->capture)
		refuse_with_usage("no FILE to report on");
	if (options->output && (!*options->output || !strcmp(options->output, "-")))
		refuse("--output needs the name of a file, as the calls are printed too");
	if (options->output && options->list)
		refuse("--list traces nothing. Leave out --output, or --list.");
}

void combinations_check(void)
{
	const char *by_zero = options->by_null ? "--null" : options->by_false ? "--false" : NULL;

	if (options->verb == TRACE && !options->targets.nr && !options->user_targets.nr &&
	    !options->files.nr && !options->modules.nr)
		refuse_with_usage("no FUNCTION to trace%s",
				  options->inside.nr ? ": put it before --inside" : "");
	if (options->command ? !*options->command : options->verb == HOLD)
		refuse_with_usage("no COMMAND to run");
	if (options->verb == WHY && !options->command && !options->nr_pids && !options->comm &&
	    !options->targets.nr && !options->by_error)
		refuse_with_usage("why needs a COMMAND, or one of %s",
				  "--pid, --comm, --error and SYSCALL");
	if (options->command && (options->verb == DOCTOR || is_report()))
		refuse_with_usage("%s runs no COMMAND", is_report() ? "report" : "doctor");
	if (options->verb == WHY && options->filter != DEFAULT_FILTER &&
	    options->filter != USER_FILTER)
		refuse("why needs branches of every type. Its --filter can be only k or u.");
	if (options->user_targets.nr)
		check_programs();
	if (options->uretprobe && (options->entry || !options->user_targets.nr))
		refuse("--uretprobe is for the returns of a program's functions. Leave it out.");
	if (options->marked)
		check_marked();
	check_files();

	if (options->entry && (options->by_error || options->inside.nr))
		refuse("at --entry no error is known yet. Leave out %s, or --entry.",
		       options->by_error ? "--errors" : "--inside");
	if (options->entry && by_zero)
		refuse("at --entry no result is known yet. Leave out %s, or --entry.", by_zero);
	if (options->inside.nr && by_zero)
		refuse("--inside follows only error numbers. Leave it out, and %s %s.",
		       "name the callees as FUNCTION to see them with", by_zero);
	if (options->summary && (options->args || options->time))
		refuse("--summary shows no single calls. Leave out %s, or --summary.",
		       options->args ? "--args" : "--time");
	if (options->entry && options->cause)
		refuse("at --entry no error is known yet. Leave out --cause, or --entry.");
	if (options->no_lines && (options->source || options->vmlinux))
		refuse("--no-lines rules out %s", options->source ? "--source" : "--vmlinux");
	if (options->no_lines && options->files.nr)
		refuse("--file needs debug info. Leave out --no-lines, or use --module.");
}

void combinations_check_capture(const struct origin *origin)
{
	if (origin->verb == WHY)
		refuse_any((struct conflict[]){
			{ options->last, "--last" }, { options->cause, "--cause" },
			{ options->args, "--args" }, { options->time, "--time" },
			{ options->stack, "--stack" }, { options->user_stack, "--user-stack" },
			{ options->summary, "--summary" }, {}
		}, "a capture of why");
	else
		refuse_any((struct conflict[]){ { options->path, "--path" }, {} },
			   "a capture of trace");

	if (origin->is_of_programs)
		refuse_any((struct conflict[]){
			{ options->cause, "--cause" }, { options->stack, "--stack" }, {}
		}, "the functions of a program");
	if (origin->entry)
		refuse_any((struct conflict[]){
			{ options->cause, "--cause" }, { options->by_error, "--errors" }, {}
		}, "a capture that was made with --entry");
}
