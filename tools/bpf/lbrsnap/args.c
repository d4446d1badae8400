// SPDX-License-Identifier: GPL-2.0
/* --args: print the arguments of a call, as text or as JSON. */
#include <string.h>

#include "capture.h"
#include "options.h"
#include "print.h"

/*
 * @value: a number, "true" or "false", or empty if the value is unknown.
 * @string: what the argument points to, if @has_string.
 */
struct arg {
	char value[RESULT_SIZE];
	char string[STRING_SIZE];
	bool has_string;
	bool is_cut;
};

static const char *why_no_args(const struct event *event)
{
	const struct target *target = &targets[event->target];
	const struct params *params = params_of(target);

	if (params->is_syscall && starts_with(target->name, SYSCALL_PREFIX "execve") &&
	    !options->entry && !event->error)
		return "the new program has replaced them, but --entry can see them";
	return params->why_none;
}

static void format_value(char text[RESULT_SIZE], const struct param *param, __u64 value)
{
	/* If the argument is narrower than the register, the upper bits are undefined. */
	unsigned int unused_bits = param->kind == PARAM_UNKNOWN ? 0 : 64 - 8 * param->size;
	__u64 shifted = value << unused_bits;

	switch (param->kind) {
	case PARAM_UNKNOWN:
		*text = '\0';
		break;
	case PARAM_SIGNED:
		snprintf(text, RESULT_SIZE, "%lld", (long long)shifted >> unused_bits);
		break;
	case PARAM_UNSIGNED:
		snprintf(text, RESULT_SIZE, "%llu", shifted >> unused_bits);
		break;
	case PARAM_BOOL:
		snprintf(text, RESULT_SIZE, "%s", shifted ? "true" : "false");
		break;
	default:
		snprintf(text, RESULT_SIZE, "0x%llx", value);
	}
}

static void read_arg(struct arg *arg, const struct event *event, unsigned int number)
{
	const struct param *list = params_of(&targets[event->target])->list;
	const struct args *args = details_args(event);
	unsigned int string = 0;

	*arg = (struct arg){};
	format_value(arg->value, &list[number], args->values[number]);

	for (unsigned int i = 0; i < number; i++)
		string += list[i].kind == PARAM_STRING;
	if (list[number].kind != PARAM_STRING || args->sizes[string] <= 0)
		return;

	/* The last byte was read only to tell a string that fits from one that does not. */
	arg->has_string = true;
	arg->is_cut = args->sizes[string] == STRING_SIZE;
	memcpy(arg->string, args->strings[string], args->sizes[string] - 1 - arg->is_cut);
}

/* Escape the quotes too, so that a string cannot pass for further arguments. */
static void print_quoted(FILE *out, char *text)
{
	fputc('"', out);
	while (text) {
		print_escaped(out, strsep(&text, "\""));
		fputs(text ? "\\x22" : "\"", out);
	}
}

void args_print_text(FILE *out, const struct event *event)
{
	const struct params *params = params_of(&targets[event->target]);
	struct arg arg;

	if (why_no_args(event)) {
		fputs("  arguments unknown: ", out);
		print_escaped(out, why_no_args(event));
		fputc('\n', out);
		return;
	}

	fputs(params->nr ? "  arguments: " : "  no arguments", out);
	for (unsigned int i = 0; i < params->nr; i++) {
		read_arg(&arg, event, i);
		fputs(i ? ", " : "", out);
		print_escaped(out, params->list[i].name);
		fputc('=', out);
		if (arg.has_string)
			print_quoted(out, arg.string);
		else
			fputs(*arg.value ? arg.value : "?", out);
		fputs(arg.is_cut ? "..." : "", out);
	}
	fputc('\n', out);
}

void args_print_json(FILE *out, const struct event *event)
{
	const struct params *params = params_of(&targets[event->target]);
	struct arg arg;

	fputs(",\"why_no_args\":", out);
	print_json_string(out, why_no_args(event));
	if (why_no_args(event)) {
		fputs(",\"args\":null", out);
		return;
	}

	fputs(",\"args\":[", out);
	for (unsigned int i = 0; i < params->nr; i++) {
		read_arg(&arg, event, i);
		fputs(i ? ",{\"name\":" : "{\"name\":", out);
		print_json_string(out, params->list[i].name);
		fputs(",\"value\":", out);
		print_json_string(out, *arg.value ? arg.value : NULL);
		fputs(",\"string\":", out);
		print_json_string(out, arg.has_string ? arg.string : NULL);
		fprintf(out, ",\"truncated\":%s}", arg.is_cut ? "true" : "false");
	}
	fputc(']', out);
}
