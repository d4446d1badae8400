// SPDX-License-Identifier: GPL-2.0
/* Print one hit and the branches that led to it, as text. */
#include <string.h>
#include <time.h>

#include "capture.h"
#include "demangle.h"
#include "options.h"
#include "print.h"

#define SOURCE_WIDTH	38
#define INDENT		"      "

static void print_time(FILE *out, const struct event *event)
{
	__u64 ns = wall_clock_ns(event);
	time_t seconds = ns / NS_PER_SECOND;
	struct tm local = {};

	localtime_r(&seconds, &local);
	fprintf(out, "%02d:%02d:%02d.%06llu ", local.tm_hour, local.tm_min, local.tm_sec,
		ns % NS_PER_SECOND / 1000);
}

static void print_title(FILE *out, const struct hit *hit)
{
	const struct event *event = hit->event;
	const struct target *target = &targets[event->target];
	char result[RESULT_SIZE];
	bool has_result = format_result(result, event);

	if (options->time)
		print_time(out, event);
	print_escaped(out, readable_name(target->name));
	if (target_has_result(target))
		fputs(" returned", out);
	else
		fputs(target->address ? " was called" : " was hit", out);

	if (has_result)
		fprintf(out, " %s", zero_name(event) ?: result);
	if (error_name(event_errno(event)))
		fprintf(out, " (%s)", error_name(event_errno(event)));
	if (has_result && target->signature.result_unsure)
		fputs(" or nothing", out);

	if (!options->summary) {
		fputs(" in ", out);
		print_escaped(out, event->comm);
		fprintf(out, " (pid %u)", event->pid);
	}

	if (hit->outer != target) {
		fputs(", inside ", out);
		print_escaped(out, hit->outer->name);
	}
	fputc('\n', out);
}

static int print_location(FILE *out, struct location at)
{
	const char *module = at.is_user && at.module ? basename(at.module) : at.module;
	int width;

	if (!at.symbol && !module)
		return fprintf(out, "0x%llx", at.address);

	width = print_escaped(out, at.symbol ? readable_name(at.symbol) : module);
	width += fprintf(out, "+0x%llx", at.offset);
	if (at.symbol && module) {
		width += fprintf(out, " [");
		width += print_escaped(out, module);
		width += fprintf(out, "]");
	}

	return width;
}

static void print_branch(FILE *out, const struct event *event, const struct path *path,
			 unsigned int i)
{
	const struct branch *branch = &path->branches[i];
	const struct perf_branch_entry *record = &branch->record;
	/* A lookup may warn, and that must not land in the middle of the line. */
	struct location from = location_of_end(event, path, i, false);
	struct location to = location_of_end(event, path, i, true);
	int width;

	fprintf(out, "  %2u  ", i + 1);
	width = print_location(out, from);
	fprintf(out, "%*s -> ", width < SOURCE_WIDTH ? SOURCE_WIDTH - width : 0, "");
	print_location(out, to);

	if (record->cycles && !options->summary)
		fprintf(out, "  %u cycle%s", record->cycles, record->cycles == 1 ? "" : "s");
	if (record->mispred && !options->summary)
		fputs("  mispredicted", out);
	if (branch->is_tracers)
		fputs("  (tracer)", out);
	fputc('\n', out);
}

/*
 * Print one line for each frame, innermost first. The last frame's function is not
 * named, because it is the symbol that the branch's own line already shows.
 */
static void print_place(FILE *out, const char *label, const char *next_label,
			const struct place *place, bool with_source)
{
	for (size_t i = 0; i < place->nr; i++) {
		struct frame *frame = &place->frames[i];
		const char *text = with_source ? source_line(frame) : NULL;

		fprintf(out, INDENT "%-5s", i ? next_label : label);
		print_escaped(out, frame->file);
		fprintf(out, ":%u", frame->line);
		if (i + 1 < place->nr && frame->function) {
			fputs(" in ", out);
			print_escaped(out, frame->function);
		}
		if (text) {
			fputs("  | ", out);
			print_escaped(out, text);
		}
		fputc('\n', out);
	}
}

static void print_notes(FILE *out, const struct event *event, const struct path *path)
{
	unsigned int earlier = path->nr_tracers - path->nr_newest_tracers;

	if (why_no_branches(event, path))
		fprintf(out, "  no branches: %s\n", why_no_branches(event, path));
	if (options->all)
		return;

	if (path->nr_newest_tracers)
		fprintf(out, "  %u more records went to reaching the tracer\n",
			path->nr_newest_tracers);
	if (earlier && !options->summary && !options->last)
		fprintf(out, "  %u records of the tracer's between these are left out\n", earlier);
}

void print_branches(FILE *out, const struct event *event, const struct path *path)
{
	for (unsigned int i = 0; i < path->nr; i++) {
		if (!branch_is_shown(path, i))
			continue;

		/* The jump's line matters most, as its target is often a shared exit path. */
		print_branch(out, event, path, i);
		print_place(out, "from", "", location_of_end(event, path, i, false).place,
			    options->source);
		print_place(out, "or", "or", merged_find(path, i), options->source);
		print_place(out, "to", "", location_of_end(event, path, i, true).place, false);
	}
}

static void print_path(FILE *out, const struct event *event, const struct path *path)
{
	if (path->interrupted)
		fprintf(out, "  an interrupt or a fault came in between%s\n",
			options->summary ? "; this is the first such path" : "");
	else if (path->start_is_known && path->start < 0 && path->nr > path->nr_tracers &&
		 !options->last)
		fputs("  the records do not reach back to the function's start\n", out);

	print_branches(out, event, path);
	print_notes(out, event, path);
}

static void print_stack(FILE *out, const struct event *event)
{
	struct stack stack;

	stack_of_event(&stack, event);
	fputs(stack.nr ? "  kernel stack:\n" : "  no kernel stack\n", out);
	for (size_t i = 0; i < stack.nr; i++) {
		struct location at = location_in_kernel(stack.frames[i],
							loaded_find(stack.frames[i], event), true);

		fputs("    ", out);
		print_location(out, at);
		fputc('\n', out);
		print_place(out, "at", "", at.place, options->source);
	}
	if (stack.is_cut)
		fputs("    ...\n", out);
}

void print_user_stack(FILE *out, const struct event *event, const struct user_stack *stack)
{
	struct user_frame frame;

	fputs(stack->frames[0] || stack->frames[1] ? "  user stack:\n" : "  no user stack\n", out);
	for (unsigned int i = 0; user_find(&frame, event, stack, i); i++) {
		fprintf(out, "    0x%llx", frame.address);
		if (frame.symbol) {
			fputc(' ', out);
			print_escaped(out, readable_name(frame.symbol));
			fprintf(out, "+0x%llx", frame.offset);
		}
		if (frame.file) {
			fputs(" (", out);
			print_escaped(out, frame.file);
			fprintf(out, "+0x%llx)", frame.file_offset);
		}
		fputc('\n', out);
		print_place(out, "at", "", user_lines(&frame), options->source);
	}
	if (stack->frames[MAX_USER_FRAMES - 1])
		fputs("    ...\n", out);
}

void print_text(FILE *out, const struct hit *hit, const struct path *path)
{
	struct path rivals_path;

	print_title(out, hit);
	if (options->cause)
		print_explanation(out, event_diagnose(hit->event, path));
	if (options->args)
		args_print_text(out, hit->event);
	print_path(out, hit->event, path);
	if (options->stack)
		print_stack(out, hit->event);
	if (options->user_stack)
		print_user_stack(out, hit->event, details_user_stack(hit->event));

	for (unsigned int i = hit->nr_rivals; i--;) {
		fputs("  That may not be the cause: ", out);
		print_escaped(out, targets[hit->rivals[i]->target].name);
		fputs(" may have tolerated it and then failed by itself, this way:\n", out);
		path_build(&rivals_path, hit->rivals[i]);
		print_path(out, hit->rivals[i], &rivals_path);
	}
	fputc('\n', out);
}
