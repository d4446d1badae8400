// SPDX-License-Identifier: GPL-2.0
/* Print a failed call and its cause as text. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "options.h"
#include "print.h"

#define LABEL		"  %-8s "
#define INDENT		"           "
#define TAB_WIDTH	8

#define MAX_CANDIDATES	5

/* A longer condition is cut to the line that failed. */
#define MAX_LINES	8

/* Users know a system call by its own name, and not by those of its wrappers. */
static const char *function_label(const char *name)
{
	return syscall_of_function(name) ?: name;
}

static unsigned int column_after(const char *text, size_t length)
{
	unsigned int column = 0;

	while (length--)
		column += *text++ == '\t' ? TAB_WIDTH - column % TAB_WIDTH : 1;
	return column;
}

static unsigned int margin_of(const struct source_line *line)
{
	return column_after(line->text, strspn(line->text, " \t"));
}

static void print_lines(FILE *out, const struct source *source, unsigned int first,
			unsigned int last, unsigned int margin)
{
	for (const struct source_line *line = &source->lines[first]; line <= &source->lines[last];
	     line++) {
		char *text = format("%s", line->text + strspn(line->text, " \t"));

		text[strcspn(text, "\r")] = '\0';
		for (char *tab = text; (tab = strchr(tab, '\t'));)
			*tab = ' ';

		fprintf(out, INDENT "%*s", margin_of(line) > margin ? margin_of(line) - margin : 0,
			"");
		for (char *rest = text; rest; fputc(rest ? '\\' : '\n', out))
			print_escaped(out, strsep(&rest, "\\"));
		free(text);
	}
}

/* Print @statement, after the tests that lead to it if it is no test itself. Return the margin. */
static unsigned int print_statement(FILE *out, const struct statement *statement)
{
	unsigned int margin = margin_of(&statement->source->lines[statement->first]);
	struct statement outer = *statement;

	if (statement->kind != STATEMENT_IF && statement->kind != STATEMENT_SWITCH &&
	    statement->kind != STATEMENT_LOOP && statement_up(&outer)) {
		margin = print_statement(out, &outer);
		if (outer.last + 1 < statement->first)
			fprintf(out, INDENT "%*s...\n", TAB_WIDTH, "");
	}

	print_lines(out, statement->source, statement->first,
		    statement->last - statement->first < MAX_LINES ? statement->last :
								     statement->first,
		    margin);
	return margin;
}

static bool print_source(FILE *out, const struct check *check)
{
	struct statement statement;

	if (!check->frame.path)
		return false;
	if (!statement_at(&statement, source_find(&check->frame), check->frame.line)) {
		source_warn_missing(&check->frame);
		return false;
	}

	if (statement.last - statement.first >= MAX_LINES) {
		statement.first = check->frame.line;
		statement.last = check->frame.line;
	}
	print_statement(out, &statement);
	return true;
}

static void print_instructions(FILE *out, const struct check *check)
{
	struct strings texts = {};

	list_instructions(&texts, check->finding.address);
	for (size_t i = 0; i < texts.nr; i++) {
		fputs(INDENT, out);
		print_escaped(out, texts.items[i]);
		fputc('\n', out);
	}
	strings_free(&texts);
}

static void print_check(FILE *out, const char *label, const struct check *check)
{
	static const char * const remarks[] = {
		[BASIS_LOADED] = ", which reads the error from memory",
		[BASIS_CALL] = ", which calls code that no probe saw",
		[BASIS_UNKNOWN] = ", somewhere",
	};
	const struct finding *finding = &check->finding;
	const struct symbol *symbol = finding_symbol(finding);

	fprintf(out, LABEL, label);
	if (check->frame.path) {
		print_escaped(out, check->frame.file);
		fprintf(out, ":%u in ", check->frame.line);
		print_escaped(out, function_label(check->frame.function ?: symbol->name));
	} else {
		print_escaped(out, symbol->name);
		if (finding->basis != BASIS_UNKNOWN)
			fprintf(out, "+0x%llx", finding->address - symbol->start);
	}

	if (symbol->module) {
		fputs(" [", out);
		print_escaped(out, symbol->module);
		fputc(']', out);
	}
	fprintf(out, "%s%s\n", remarks[finding->basis] ?: "",
		finding->is_through_memory ? ", which left the error in memory" : "");

	if (finding->basis != BASIS_UNKNOWN && !print_source(out, check))
		print_instructions(out, check);
}

/* Return how many functions at the start of the way all candidates have in common. */
static size_t count_common(const struct explanation *explanation)
{
	const struct finding *first = &explanation->checks->finding;
	size_t nr = first->nr_via;

	for (size_t i = 1; i < explanation->nr; i++) {
		const struct finding *other = &explanation->checks[i].finding;
		size_t same = 0;

		while (same < nr && same < other->nr_via && other->via[same] == first->via[same])
			same++;
		nr = same;
	}

	return nr;
}

/* Add the functions that surely passed the error on to @names, down to the one that made it. */
void explanation_via(struct strings *names, const struct explanation *explanation)
{
	size_t nr = explanation->nr ? count_common(explanation) : 0;

	for (size_t i = 0; i < nr + explanation->is_sure; i++) {
		const char *name = i < nr ? explanation->checks->finding.via[i]->name :
					    explanation->checks->frame.function;
		char *plain = name ? format("%s", function_label(name)) : NULL;

		if (plain) {
			plain[strcspn(plain, ".")] = '\0';
			if (!names->nr || strcmp(names->items[names->nr - 1], plain))
				strings_add(names, plain);
		}
		free(plain);
	}
}

size_t explanation_count_shown(const struct explanation *explanation)
{
	return options->all || explanation->nr < MAX_CANDIDATES ? explanation->nr : MAX_CANDIDATES;
}

/* Say why there is no single cause, or return NULL if there is one. */
const char *diagnosis_doubt(const struct diagnosis *diagnosis)
{
	const struct explanation *explanation = diagnosis->explanation;

	if (!explanation || explanation->is_sure)
		return NULL;
	if (explanation->findings.is_partial)
		return "there are too many ways to follow, so the list may lack the cause";
	if (explanation->findings.has_refusals)
		return "a loop tried several functions, and each gave this error";
	if (explanation->findings.nr == 1 && explanation->nr > 1)
		return "the compiler has merged these checks";
	if (explanation->nr > 1 && diagnosis->nr_gaps)
		return "the path has a gap where the kernel chose between these";

	return explanation->nr > 1 ? "the compiler chose between these without a jump" :
				     "the error cannot be followed any further";
}

static void print_reasons(FILE *out, const struct explanation *reason)
{
	for (; reason; reason = reason->reason) {
		char *result = visit_result(&reason->signature, reason->result);

		fprintf(out, LABEL, "after");
		print_escaped(out, reason->function->name);
		fprintf(out, " returned %s\n", result);
		free(result);
		if (reason->is_sure)
			print_check(out, "because", reason->checks);
	}
}

void print_explanation(FILE *out, const struct diagnosis *diagnosis)
{
	const struct explanation *explanation = diagnosis->explanation;
	struct strings via = {};
	char *way;

	if (!explanation)
		return;

	if (!explanation->is_sure)
		fprintf(out, LABEL "%s\n", "unsure", diagnosis_doubt(diagnosis));
	for (size_t i = 0; i < explanation_count_shown(explanation); i++)
		print_check(out, explanation->is_sure ? "because" : i ? "or" : "perhaps",
			    &explanation->checks[i]);
	if (explanation->nr > explanation_count_shown(explanation))
		fprintf(out, LABEL "%zu more, which --all shows\n", "or",
			explanation->nr - MAX_CANDIDATES);

	explanation_via(&via, explanation);
	way = strings_join(&via, " > ");
	if (via.nr > 1) {
		fprintf(out, LABEL, "via");
		print_escaped(out, way);
		fputc('\n', out);
	}
	free(way);
	strings_free(&via);

	print_reasons(out, explanation->reason);
}

/* Return what else the user should know of this call, or NULL. */
const char *failure_note(const struct failure *failure, const struct diagnosis *diagnosis)
{
	const char *name = syscall_name(failure->number, failure->is_32_bit) ?: "";

	if (failure->shortfall == SHORTFALL_UNSEEN)
		return options->command ?
			       "a seccomp filter or a debugger answered in the kernel's place" :
			       "the call began before tracing did, or a seccomp filter refused it";
	if (!diagnosis->syscall)
		return "this kernel has no such system call";
	if (failure->shortfall == SHORTFALL_ALL)
		return "there was no room for the path, so only the code is left to go by";
	if (failure->shortfall == SHORTFALL_START)
		return "the path was too long, and its start is missing";
	if (failure->error == EWOULDBLOCK && !strcmp(name, "delete_module"))
		return "lbrsnap holds the modules that it watches, and may itself be the user";

	return NULL;
}

void print_failed_call(FILE *out, const struct failure *failure, const struct diagnosis *diagnosis)
{
	char *name = failure_name(failure, diagnosis), *list;
	struct strings arguments = {};

	failure_arguments(&arguments, failure, name);
	list = strings_join(&arguments, ", ");
	print_escaped(out, failure->comm);
	fprintf(out, "[%u]: ", failure->pid);
	print_escaped(out, name);
	fprintf(out, "(%s) = -1 ", list);
	if (error_name(failure->error))
		fputs(error_name(failure->error), out);
	else
		fprintf(out, "error %u", failure->error);

	free(list);
	free(name);
	strings_free(&arguments);
}

void print_diagnosis(FILE *out, const struct failure *failure, const struct diagnosis *diagnosis)
{
	print_explanation(out, diagnosis);
	if (failure_note(failure, diagnosis))
		fprintf(out, LABEL "%s\n", "note", failure_note(failure, diagnosis));
	if (options->path && diagnosis->syscall)
		print_tree(out, diagnosis->syscall);
}
