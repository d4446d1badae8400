// SPDX-License-Identifier: GPL-2.0
/* Print a failed call and its cause as a line of JSON. lbrsnap(8) has the schema. */
#include <stdlib.h>

#include "options.h"
#include "print.h"

static void print_strings(FILE *out, const char *name, struct strings *strings)
{
	fprintf(out, ",\"%s\":[", name);
	for (size_t i = 0; i < strings->nr; i++) {
		fputs(i ? "," : "", out);
		print_json_string(out, strings->items[i]);
	}
	fputc(']', out);
	strings_free(strings);
}

static void print_check(FILE *out, struct check *check)
{
	static const char * const kinds[] = {
		[BASIS_CHECK] = "check", [BASIS_ALWAYS] = "always", [BASIS_COMPUTED] = "computed",
		[BASIS_LOADED] = "loaded", [BASIS_CALL] = "call", [BASIS_UNKNOWN] = "function",
	};
	const struct finding *finding = &check->finding;
	const struct symbol *symbol = finding_symbol(finding);
	const char *source = check->frame.path ? source_line(&check->frame) : NULL;
	struct strings instructions = {};

	print_json_member(out, "{", "file", check->frame.file);
	fprintf(out, check->frame.path ? ",\"line\":%u" : ",\"line\":null", check->frame.line);
	print_json_member(out, ",", "function", check->frame.function ?: symbol->name);
	print_json_member(out, ",", "source", source);
	print_json_member(out, ",", "kind", kinds[finding->basis]);
	fprintf(out, ",\"through_memory\":%s", finding->is_through_memory ? "true" : "false");
	print_json_member(out, ",", "symbol", symbol->name);
	fprintf(out, ",\"offset\":%llu", finding->address - symbol->start);
	print_json_member(out, ",", "module", symbol->module);

	if (!source && finding->basis != BASIS_UNKNOWN)
		list_instructions(&instructions, finding->address);
	print_strings(out, "instructions", &instructions);
	fputc('}', out);
}

static void print_cause(FILE *out, const struct explanation *explanation)
{
	fputs(",\"cause\":", out);
	if (explanation->is_sure)
		print_check(out, explanation->checks);
	else
		fputs("null", out);
}

/* Print the members from "cause" to "after", each with a comma in front. */
void print_explanation_json(FILE *out, const struct diagnosis *diagnosis)
{
	static const struct explanation none;
	const struct explanation *explanation = diagnosis->explanation ?: &none;
	size_t nr = explanation->is_sure ? 0 : explanation_count_shown(explanation);
	struct strings via = {};

	print_cause(out, explanation);
	fputs(",\"candidates\":[", out);
	for (size_t i = 0; i < nr; i++) {
		fputs(i ? "," : "", out);
		print_check(out, &explanation->checks[i]);
	}
	fprintf(out, "],\"other_candidates\":%zu", nr ? explanation->nr - nr : 0);
	print_json_member(out, ",", "doubt", diagnosis_doubt(diagnosis));

	explanation_via(&via, explanation);
	print_strings(out, "via", &via);

	fputs(",\"after\":[", out);
	for (const struct explanation *reason = explanation->reason; reason;
	     reason = reason->reason) {
		char *result = visit_result(&reason->signature, reason->result);

		print_json_member(out, "{", "function", reason->function->name);
		print_json_member(out, ",", "result", result);
		print_cause(out, reason);
		fputs(reason->reason ? "}," : "}", out);
		free(result);
	}
	fputc(']', out);
}

void print_failure_json(FILE *out, const struct failure *failure, const struct diagnosis *diagnosis)
{
	char *name = failure_name(failure, diagnosis);
	struct strings arguments = {};

	print_json_member(out, "{", "comm", failure->comm);
	fprintf(out, ",\"pid\":%u,\"tid\":%u", failure->pid, failure->tid);
	print_json_member(out, ",", "syscall", name);
	failure_arguments(&arguments, failure, name);
	print_strings(out, "arguments", &arguments);
	fprintf(out, ",\"bits\":%d,\"errno\":%u", failure->is_32_bit ? 32 : 64, failure->error);
	print_json_member(out, ",", "error", error_name(failure->error));

	print_explanation_json(out, diagnosis);
	fprintf(out, ",\"gaps\":%zu", diagnosis->nr_gaps);
	print_json_member(out, ",", "note", failure_note(failure, diagnosis));

	if (options->path) {
		fputs(",\"path\":", out);
		if (diagnosis->syscall)
			print_tree_json(out, diagnosis->syscall);
		else
			fputs("null", out);
	}
	fputs("}\n", out);
	free(name);
}
