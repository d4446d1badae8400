// SPDX-License-Identifier: GPL-2.0
/* Print one hit as a line of JSON. lbrsnap(8) has the schema. */
#include <stdlib.h>

#include "capture.h"
#include "options.h"
#include "print.h"

static const char *boolean(bool is_known, bool value)
{
	if (!is_known)
		return "null";
	return value ? "true" : "false";
}

static void print_frame(FILE *out, struct frame *frame)
{
	print_json_member(out, "{", "function", frame->function);
	print_json_member(out, ",", "file", frame->file);
	fprintf(out, ",\"line\":%u", frame->line);
	if (options->source)
		print_json_member(out, ",", "source", source_line(frame));
	fputc('}', out);
}

static void print_frames(FILE *out, const char *name, const struct place *place)
{
	fprintf(out, ",\"%s\":[", name);
	for (size_t i = 0; i < place->nr; i++) {
		fputs(i ? "," : "", out);
		print_frame(out, &place->frames[i]);
	}
	fputc(']', out);
}

static void print_end(FILE *out, struct location at)
{
	/* Print the address as a string, because many JSON parsers round large numbers. */
	fprintf(out, "{\"address\":\"0x%llx\"", at.address);
	print_json_member(out, ",", "symbol", at.symbol);
	fprintf(out, at.symbol || at.module ? ",\"offset\":%llu" : ",\"offset\":null", at.offset);
	print_json_member(out, ",", "module", at.module);
	print_frames(out, "frames", at.place);
	fputc('}', out);
}

static void print_branch(FILE *out, const struct event *event, const struct path *path,
			 unsigned int i)
{
	const struct branch *branch = &path->branches[i];
	const struct perf_branch_entry *record = &branch->record;

	fputs("{\"from\":", out);
	print_end(out, location_of_end(event, path, i, false));
	fputs(",\"to\":", out);
	print_end(out, location_of_end(event, path, i, true));
	print_frames(out, "merged", merged_find(path, i));

	if (!options->summary) {
		fprintf(out, record->cycles ? ",\"cycles\":%u" : ",\"cycles\":null",
			record->cycles);
		fprintf(out, ",\"mispredicted\":%s",
			boolean(record->mispred || record->predicted, record->mispred));
	}
	fprintf(out, ",\"tracer\":%s}", boolean(true, branch->is_tracers));
}

static void print_hit(FILE *out, const struct hit *hit)
{
	const struct event *event = hit->event;
	const struct target *target = &targets[event->target];
	char result[RESULT_SIZE];

	print_json_member(out, options->summary ? "," : "{", "target", hit->outer->name);
	print_json_member(out, ",", "function", target->name);
	if (target->program)
		print_json_member(out, ",", "program", target->program->path);
	print_json_member(out, ",", "hook", hook_name(target->hook));
	print_json_member(out, ",", "result", format_result(result, event) ? result : NULL);
	fprintf(out, ",\"result_unsure\":%s", boolean(true, target->signature.result_unsure));
	fprintf(out, ",\"errno\":%u", event_errno(event));
	print_json_member(out, ",", "error", error_name(event_errno(event)));
	if (options->by_null || options->by_false)
		print_json_member(out, ",", "failure", zero_name(event) ?: "error");

	if (!options->summary) {
		fprintf(out, ",\"pid\":%u,\"tid\":%u", event->pid, event->tid);
		print_json_member(out, ",", "comm", event->comm);
	}
}

void print_branches_json(FILE *out, const struct event *event, const struct path *path)
{
	const char *separator = "";

	fputs(",\"branches\":[", out);
	for (unsigned int i = 0; i < path->nr; i++) {
		if (branch_is_shown(path, i)) {
			fputs(separator, out);
			print_branch(out, event, path, i);
			separator = ",";
		}
	}
	fputc(']', out);
}

static void print_path(FILE *out, const struct event *event, const struct path *path)
{
	char *filter = filter_names(path->filter);

	print_json_member(out, ",", "filter", filter);
	fprintf(out, ",\"complete\":%s,\"interrupted\":%s,\"tracer_records\":%u",
		boolean(path->start_is_known, path->start >= 0), boolean(true, path->interrupted),
		path->nr_tracers);
	print_json_member(out, ",", "why_empty", why_no_branches(event, path));
	print_branches_json(out, event, path);
	free(filter);
}

static void print_stack(FILE *out, const struct event *event)
{
	struct stack stack;

	stack_of_event(&stack, event);
	fputs(",\"stack\":[", out);
	for (size_t i = 0; i < stack.nr; i++) {
		fputs(i ? "," : "", out);
		print_end(out, location_in_kernel(stack.frames[i],
						  loaded_find(stack.frames[i], event), true));
	}
	fputc(']', out);
}

void print_user_stack_json(FILE *out, const struct event *event, const struct user_stack *stack)
{
	struct user_frame frame;

	fputs(",\"user_stack\":[", out);
	for (unsigned int i = 0; user_find(&frame, event, stack, i); i++) {
		fprintf(out, "%s{\"address\":\"0x%llx\"", i ? "," : "", frame.address);
		print_json_member(out, ",", "symbol", frame.symbol);
		fprintf(out, frame.symbol ? ",\"offset\":%llu" : ",\"offset\":null", frame.offset);
		print_json_member(out, ",", "file", frame.file);
		fprintf(out, frame.file ? ",\"file_offset\":%llu" : ",\"file_offset\":null",
			frame.file_offset);
		print_frames(out, "frames", user_lines(&frame));
		fputc('}', out);
	}
	fputc(']', out);
}

static void print_details(FILE *out, const struct event *event)
{
	if (options->time)
		fprintf(out, ",\"time\":\"%llu\"", wall_clock_ns(event));
	if (options->args)
		args_print_json(out, event);
	if (options->stack)
		print_stack(out, event);
	if (options->user_stack)
		print_user_stack_json(out, event, details_user_stack(event));
}

void print_json(FILE *out, const struct hit *hit, const struct path *path)
{
	struct path rivals_path;

	print_hit(out, hit);
	print_details(out, hit->event);
	if (options->cause)
		print_explanation_json(out, event_diagnose(hit->event, path));
	print_path(out, hit->event, path);

	fputs(",\"rivals\":[", out);
	for (unsigned int i = hit->nr_rivals; i--;) {
		print_json_member(out, "{", "function", targets[hit->rivals[i]->target].name);
		path_build(&rivals_path, hit->rivals[i]);
		print_path(out, hit->rivals[i], &rivals_path);
		fputs(i ? "}," : "}", out);
	}
	fputs("]}\n", out);
}
