// SPDX-License-Identifier: GPL-2.0
/* Read the source to tell which of its tests can give an error, and which one a jump stands for. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "explain.h"

/* The test of a variable comes at most this many statements after its assignment. */
#define MAX_DISTANCE	4

/* A jump is taken to skip at most this many statements on its way past a test. */
#define MAX_SKIPPED	12

static bool body_has(const struct statement *statement, const char *word)
{
	return source_has_word(statement->source, statement->first, statement->end, word);
}

/* Return the variable that @statement sets, or "". The caller must free it. */
static char *assigned_by(const struct statement *statement)
{
	const char *code = statement->source->lines[statement->first].code;
	const char *end = strstr(code, " =") ?: code, *start = end;

	while (start > code && (isalnum((unsigned char)start[-1]) || start[-1] == '_'))
		start--;
	return checked(strndup(start, end - start));
}

static bool is_test_of(const struct statement *statement, const char *variable)
{
	return *variable && statement->kind == STATEMENT_IF &&
	       source_has_word(statement->source, statement->first, statement->last, variable);
}

/*
 * After "x = inlined();", the compiler jumps straight to the body of "if (!x)", and through
 * any further tests of x in there.
 */
static bool find_later_test(struct statement *statement, const char *error)
{
	char *variable = assigned_by(statement);
	struct statement later = *statement;
	bool found = false;

	for (int i = 0; !found && i < MAX_DISTANCE && statement_next(&later); i++)
		found = is_test_of(&later, variable);
	if (found)
		*statement = later;

	while (found && statement_next(&later) && later.first <= statement->end)
		if (is_test_of(&later, variable) && body_has(&later, error))
			*statement = later;

	free(variable);
	return found;
}

/* Find the label of a switch that gives @error at once, if it has only one such. */
static bool find_case(struct statement *statement, const char *error)
{
	unsigned int indent = statement->source->lines[statement->first].indent, nr = 0;
	struct statement label = *statement, found, first;

	while (statement_next(&label) && label.first <= statement->end) {
		first = label;
		if (label.kind == STATEMENT_CASE &&
		    label.source->lines[label.first].indent == indent && statement_next(&first) &&
		    first.kind != STATEMENT_IF && first.kind != STATEMENT_SWITCH &&
		    first.kind != STATEMENT_CASE &&
		    source_has_word(label.source, label.first, first.last, error)) {
			found = label;
			nr++;
		}
	}

	*statement = nr == 1 ? found : *statement;
	return nr == 1;
}

/* Return true if @statement is a test whose body can give @error, as far as its text shows. */
bool condition_may_give(const struct statement *statement, const char *error)
{
	if (statement->kind == STATEMENT_OTHER || !error)
		return body_has(statement, error) || (!error && body_has(statement, "return"));
	if (body_has(statement, error))
		return true;

	for (unsigned int i = statement->first; i <= statement->end; i++)
		if (strstr(statement->source->lines[i].code, "-E"))
			return false;

	return statement_is_near(statement, error) &&
	       (body_has(statement, "goto") || body_has(statement, "return") ||
		body_has(statement, "break"));
}

/* Return true if the last error that the function sets before @statement is @error. */
static bool is_preset(const struct statement *statement, const char *error)
{
	const struct source_line *lines = statement->source->lines;

	for (unsigned int i = statement->first - 1; i && !line_is_brace(&lines[i], '{');
	     i--)
		if (strstr(lines[i].code, "-E") && strstr(lines[i].code, "= ") &&
		    lines[i].indent <= lines[statement->first].indent)
			return source_has_word(statement->source, i, i, error);

	return false;
}

/* Return true if @statement's body goes to a label at which @error is given. */
static bool jumps_to_error(const struct statement *statement, const char *error)
{
	const char *jump = NULL;
	struct statement label = *statement;
	bool found = false;
	char *name;

	for (unsigned int i = statement->first; i <= statement->end; i++)
		jump = strstr(statement->source->lines[i].code, "goto ") ?: jump;
	if (!jump)
		return false;

	jump += strlen("goto ");
	name = format("%.*s:", (int)strcspn(jump, ";"), jump);
	while (!found && statement_next(&label))
		found = !strcmp(label.source->lines[label.first].code, name);
	free(name);

	for (int i = 0; found && i < MAX_DISTANCE && statement_next(&label); i++)
		if (source_has_word(label.source, label.first, label.last, error))
			return true;

	return false;
}

/* Return true if one side of the test @statement gives @error without another test. */
bool condition_gives(const struct statement *statement, const char *error)
{
	struct statement next;

	if (body_has(statement, error) || is_preset(statement, error) ||
	    jumps_to_error(statement, error))
		return true;

	for (unsigned int line = statement->end + 1; statement_at(&next, statement->source, line);
	     line = (next.last > line ? next.last : line) + 1) {
		if (next.first < line)
			continue;
		if (next.kind <= STATEMENT_LOOP ||
		    strstr(next.source->lines[next.first].code, "goto "))
			break;
		if (next.kind == STATEMENT_RETURN ||
		    source_has_word(next.source, line, next.last, error))
			return source_has_word(next.source, line, next.last, error);
	}

	return false;
}

/* Return true if a variable or a field in @line is part of @statement's condition too. */
static bool tests_the_same(const struct statement *statement, const char *line)
{
	static const char letters[] =
		"_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
	bool is_shared = false;

	for (size_t length; !is_shared && *(line += strcspn(line, letters)); line += length) {
		char *name;

		length = strspn(line, letters);
		name = checked(strndup(line, length));
		is_shared =
			line[length] != '(' && line[length] != '.' && strcmp(name, "if") &&
			!starts_with(line + length, "->") &&
			source_has_word(statement->source, statement->first, statement->last, name);
		free(name);
	}

	return is_shared;
}

/* When one test settles a later one, the compiler jumps from the first past the second. */
static bool find_settled_test(struct statement *statement, unsigned int line, const char *error)
{
	struct statement later;

	if (!error || condition_gives(statement, error) ||
	    !statement_at(&later, statement->source, line))
		return false;

	for (int i = 0; i < MAX_SKIPPED && statement_next(&later); i++) {
		if (later.kind == STATEMENT_IF && condition_gives(&later, error) &&
		    tests_the_same(&later, statement->source->lines[line].code)) {
			*statement = later;
			return true;
		}
	}

	return false;
}

/* Return true if @statement only hands on what the function that it calls has returned. */
bool condition_passes_on(struct statement statement, const char *error)
{
	char *variable = assigned_by(&statement);
	bool passes_on = statement.kind == STATEMENT_RETURN;

	if (statement.kind == STATEMENT_OTHER && find_later_test(&statement, error))
		passes_on = source_has_word(statement.source, statement.last + 1, statement.end,
					    variable) || !is_preset(&statement, error);

	free(variable);
	return passes_on && !body_has(&statement, error);
}

/* Return whether a condition of one line is plainly a test of bits or an order, and not both. */
enum form condition_form(const struct statement *statement)
{
	const char *code = statement->source->lines[statement->first].code;
	bool has_mask = strstr(code, " & ");
	bool has_order = strstr(code, " < ") || strstr(code, " > ") || strstr(code, " <= ") ||
			 strstr(code, " >= ");

	if (statement->first != statement->last || strstr(code, "&&") || strstr(code, "||") ||
	    has_mask == has_order)
		return FORM_OTHER;

	return has_mask ? FORM_MASK : FORM_ORDER;
}

unsigned int condition_count_parts(const struct statement *statement)
{
	unsigned int nr = 1;

	for (unsigned int i = statement->first; i <= statement->last; i++)
		for (const char *at = statement->source->lines[i].code; *at; at++)
			nr += starts_with(at, "&&") || starts_with(at, "||");
	return nr;
}

/* The compiler moves "if (x == y) x = -ERROR;" down into the "return x;" that follows it. */
static bool find_earlier_test(struct statement *statement, const char *error)
{
	const char *code = statement->source->lines[statement->first].code;
	struct statement earlier = *statement;

	if (!error || strpbrk(code, "?(<>=!&|-"))
		return false;

	for (int i = 0;
	     i < MAX_SKIPPED && statement_at(&earlier, earlier.source, earlier.first - 1); i++) {
		if (line_is_brace(&earlier.source->lines[earlier.first], '{'))
			break;
		if (earlier.kind == STATEMENT_IF && body_has(&earlier, error) &&
		    !body_has(&earlier, "return") && !body_has(&earlier, "goto")) {
			*statement = earlier;
			return true;
		}
	}

	return false;
}

/*
 * The line table puts the jump that chose @error at @line of @statement. If the source shows
 * that the jump stands for another statement, go to that one and return true.
 */
bool condition_correct(struct statement *statement, unsigned int line, const char *error)
{
	switch (statement->kind) {
	case STATEMENT_IF:
		return find_settled_test(statement, line, error);
	case STATEMENT_SWITCH:
		return find_case(statement, error);
	case STATEMENT_RETURN:
		return find_earlier_test(statement, error);
	case STATEMENT_OTHER:
		return !body_has(statement, error) && find_later_test(statement, error);
	default:
		return false;
	}
}
