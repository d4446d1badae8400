// SPDX-License-Identifier: GPL-2.0
/*
 * Where a function has two checks that end in the same instructions, the compiler keeps one
 * copy, with one check's line. Find the other, and tell from the way there which one ran.
 */
#include <ctype.h>
#include <string.h>

#include "explain.h"

struct lookup {
	const struct frame *own;
	const struct statement *statement;
};

/* Return the line that @address has in @own's function, or 0. */
static unsigned int line_in(const struct frame *own, __u64 address)
{
	const struct place *place = lines_find(address, loaded_find_now(address));

	for (size_t i = 0; i < place->nr; i++)
		if (!strcmp(place->frames[i].function ?: "", own->function ?: ""))
			return place->frames[i].line;

	return 0;
}

static bool is_in_statement(void *context, __u64 address)
{
	const struct lookup *lookup = context;
	unsigned int line = line_in(lookup->own, address);

	return line >= lookup->statement->first && line <= lookup->statement->end;
}

/* Conditions are alike if they start the same, up to the arguments of their first call. */
static bool are_alike(const struct statement *one, const struct statement *other)
{
	const char *a = strchr(one->source->lines[one->first].code, '(');
	const char *b = strchr(other->source->lines[other->first].code, '(');

	for (; a && b && *a == *b; a++, b++)
		if (!*a || (a[1] == '(' && b[1] == '(' && isalnum((unsigned char)*a) &&
			    strncmp(a - strlen("likel"), "likely", strlen("likely"))))
			return true;

	return false;
}

/* Return true if @line is in the body that has @statement, and @other is not. */
static bool shares_body(struct statement statement, const struct statement *other,
			unsigned int line)
{
	return statement_up(&statement) && line > statement.last && line <= statement.end &&
	       (other->first < statement.first || other->first > statement.end);
}

static enum twin choose(const struct statement *own, const struct statement *twin,
			unsigned int line)
{
	if (line && (shares_body(*own, twin, line) || (line > twin->end && line <= own->end)))
		return TWIN_NONE;
	if (line && (shares_body(*twin, own, line) || (line > own->end && line <= twin->end)))
		return TWIN_RAN;

	return TWIN_MAY_HAVE_RUN;
}

/*
 * The line table gives @finding the statement @own in @frame. Go to the next statement after
 * @twin that may have run in its place. Start with @twin->source set to NULL.
 */
enum twin twins_next(struct statement *twin, const struct statement *own, const struct frame *frame,
		     const struct finding *finding)
{
	struct lookup lookup = { frame, twin };
	unsigned int first, last;
	enum twin verdict;

	statement_function(own, &first, &last);
	if (!twin->source)
		statement_at(twin, own->source, first);

	while (statement_next(twin) && twin->first < last) {
		if (twin->kind != STATEMENT_IF || twin->first == own->first ||
		    !are_alike(own, twin) || !condition_gives(twin, error_name(finding->error)) ||
		    function_find_test(finding->via[finding->nr_via - 1], is_in_statement, &lookup))
			continue;

		verdict = choose(own, twin, line_in(frame, finding->previous));
		if (verdict != TWIN_NONE)
			return verdict;
	}

	return TWIN_NONE;
}
