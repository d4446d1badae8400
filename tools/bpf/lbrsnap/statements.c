// SPDX-License-Identifier: GPL-2.0
/*
 * Find the statements in a source file. The kernel's style makes that possible without
 * parsing C: a function's braces are in the first column, and a body is indented.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "debuginfo.h"

/* Replace comments, strings and the preprocessor's lines by spaces. */
static void keep_code(char *text)
{
	for (char *at = text, *end; *at; at = end) {
		if (starts_with(at, "/*")) {
			end = strstr(at, "*/");
			end = end ? end + 2 : strchr(at, '\0');
		} else if (starts_with(at, "//") ||
			   (*at == '#' && (at == text || at[-1] == '\n'))) {
			end = strchrnul(at, '\n');
		} else if (*at == '"' || *at == '\'') {
			for (end = at + 1; *end && *end != *at && *end != '\n'; end++)
				end += *end == '\\' && end[1];
			end += *end == *at;
		} else {
			end = at + 1;
			end += strcspn(end, "/#\"'");
			continue;
		}

		for (; at < end; at++)
			*at = *at == '\n' ? '\n' : ' ';
	}
}

static bool has_word(const char *text, const char *word)
{
	size_t length = strlen(word);

	for (const char *at = text; (at = strstr(at, word)); at++)
		if ((at == text || (!isalnum((unsigned char)at[-1]) && at[-1] != '_')) &&
		    !isalnum((unsigned char)at[length]) && at[length] != '_')
			return true;

	return false;
}

/* A statement is over after these, unless the next line starts with an operator. */
static bool may_end(const char *code, size_t length)
{
	return strchr(";{})", code[length - 1]) || ends_with(code, "else") ||
	       (code[length - 1] == ':' && !strchr(code, '?'));
}

/* Fill in the fields of @source's lines that tell its statements apart. */
void statements_mark(struct source *source, char *text)
{
	bool is_between = true;
	int depth = 0;

	keep_code(text);
	for (size_t i = 1; text && i <= source->nr_lines; i++) {
		struct source_line *line = &source->lines[i];
		char *whole = strsep(&text, "\n"), *code = whole + strspn(whole, " \t");
		size_t length = strlen(code);

		while (length && isspace((unsigned char)code[length - 1]))
			code[--length] = '\0';

		line->code = code;
		line->indent = strspn(whole, "\t");
		if (!length)
			continue;

		depth = code == whole && *code == '}' ? 0 : depth;
		line->starts = is_between && !strchr("&|?:.", *code);
		for (; *code; code++)
			depth += (*code == '(') - (*code == ')');
		is_between = depth <= 0 && may_end(line->code, length);
	}
}

/* Return true if @line is the @brace that opens or closes a function. */
bool line_is_brace(const struct source_line *line, char brace)
{
	return !line->indent && *line->code == brace;
}

static unsigned int next_start(const struct source *source, unsigned int line)
{
	while (++line <= source->nr_lines && !source->lines[line].starts)
		;
	return line;
}

static bool starts_with_word(const char *code, const char *word)
{
	return starts_with(code, word) && !isalnum((unsigned char)code[strlen(word)]) &&
	       code[strlen(word)] != '_';
}

static enum statement_kind kind_of(const char *code)
{
	code += strspn(code, "} ");
	code += starts_with(code, "else ") ? strlen("else ") : 0;

	if (starts_with_word(code, "if"))
		return STATEMENT_IF;
	if (starts_with_word(code, "switch"))
		return STATEMENT_SWITCH;
	if (starts_with_word(code, "case") || starts_with_word(code, "default"))
		return STATEMENT_CASE;
	if (starts_with_word(code, "while") || starts_with_word(code, "for") ||
	    strstr(code, "for_each"))
		return STATEMENT_LOOP;

	return starts_with_word(code, "return") ? STATEMENT_RETURN : STATEMENT_OTHER;
}

/* A switch's labels are indented no further than the switch itself. */
static bool is_in_body(const struct statement *statement, const struct source_line *line)
{
	unsigned int indent = statement->source->lines[statement->first].indent;

	return !line->starts || line->indent > indent ||
	       (statement->kind == STATEMENT_SWITCH && *line->code != '}');
}

/* Return false if @source, which may be NULL, has no such line. */
bool statement_at(struct statement *statement, const struct source *source, unsigned int line)
{
	if (!source || !line || line > source->nr_lines)
		return false;

	*statement = (struct statement){ .source = source, .first = line };
	while (statement->first > 1 && !source->lines[statement->first].starts)
		statement->first--;

	statement->kind = kind_of(source->lines[statement->first].code);
	statement->last = next_start(source, statement->first) - 1;
	while (statement->last > statement->first && !*source->lines[statement->last].code)
		statement->last--;

	for (line = statement->last; line <= source->nr_lines; line++) {
		if (line > statement->last && !is_in_body(statement, &source->lines[line]))
			break;
		statement->end = *source->lines[line].code ? line : statement->end;
	}
	return true;
}

/* Go on to the function's next statement, which may be in this one's body. */
bool statement_next(struct statement *statement)
{
	const struct source *source = statement->source;
	unsigned int line = next_start(source, statement->first);

	return line <= source->nr_lines && !line_is_brace(&source->lines[line], '}') &&
	       statement_at(statement, source, line);
}

bool source_has_word(const struct source *source, unsigned int first, unsigned int last,
		     const char *word)
{
	for (; word && first <= last && first <= source->nr_lines; first++)
		if (has_word(source->lines[first].code, word))
			return true;

	return false;
}

/* Set @first and @last to the lines of the braces of the function that has @statement. */
void statement_function(const struct statement *statement, unsigned int *first, unsigned int *last)
{
	const struct source_line *lines = statement->source->lines;

	for (*first = statement->first; *first > 1; --*first)
		if (line_is_brace(&lines[*first], '{'))
			break;

	for (*last = statement->first; *last < statement->source->nr_lines; ++*last)
		if (line_is_brace(&lines[*last], '}'))
			break;
}

/* Return true if the function that contains @statement has @word. */
bool statement_is_near(const struct statement *statement, const char *word)
{
	unsigned int first, last;

	statement_function(statement, &first, &last);
	return source_has_word(statement->source, first, last, word);
}

/*
 * Go to the statement in whose body @statement lies. From an "else", go to the branch before
 * it. Return false if there is none within the function.
 */
bool statement_up(struct statement *statement)
{
	const struct source_line *lines = statement->source->lines, *own = &lines[statement->first];
	bool is_level = statement->kind == STATEMENT_CASE ||
			starts_with_word(own->code + strspn(own->code, "} "), "else");

	for (unsigned int i = statement->first - 1; i && !line_is_brace(&lines[i], '{');
	     i--)
		if (lines[i].starts && lines[i].indent &&
		    lines[i].indent < own->indent + is_level &&
		    !(is_level && kind_of(lines[i].code) == STATEMENT_CASE))
			return statement_at(statement, statement->source, i);

	return false;
}
