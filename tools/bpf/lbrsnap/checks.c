// SPDX-License-Identifier: GPL-2.0
/*
 * Turn the instructions that may have made a result into the checks of the source.
 *
 * The line table puts a jump into the innermost inlined function, such as test_bit(). The
 * check is further out, in the function that knows of the error. Where the source is
 * installed, its text also tells which of several merged lines can give that error.
 */
#include <stdlib.h>
#include <string.h>

#include "explain.h"

/* The most tests to follow down from the check, through callees that returned false or NULL */
#define MAX_REASONS	3

static bool is_in_header(const struct frame *frame)
{
	return ends_with(frame->file, ".h");
}

static bool statement_of(struct statement *statement, const struct frame *frame)
{
	return statement_at(statement, source_find(frame), frame->line);
}

/* Return the index of the frame whose function makes the result. */
static size_t choose_frame(const struct place *place, const char *error, const char *maker)
{
	struct statement statement;

	for (size_t i = 0; i < place->nr; i++) {
		if (!statement_of(&statement, &place->frames[i]) ||
		    !statement_is_near(&statement, error))
			continue;

		/* A macro may hide the error's name in the function that makes it. */
		while (i && !is_in_header(&place->frames[i - 1]) &&
		       statement_of(&statement, &place->frames[i]) &&
		       condition_passes_on(statement, error))
			i--;
		return i;
	}

	for (size_t i = 0; maker && i < place->nr; i++)
		if (!strcmp(place->frames[i].function ?: "", maker))
			return i;

	for (size_t i = 0; i < place->nr; i++)
		if (!is_in_header(&place->frames[i]))
			return i;

	return place->nr - 1;
}

/* The frames that lines_find() gives last only until its next call. */
static struct frame copy_frame(const struct frame *frame)
{
	struct frame copy = { .path = format("%s", frame->path), .line = frame->line };

	copy.function = frame->function ? format("%s", frame->function) : NULL;
	copy.file = copy.path + (frame->file - frame->path);
	return copy;
}

static void free_frame(struct frame *frame)
{
	free(frame->function);
	free(frame->path);
	free(frame->text);
}

static bool is_same(const struct check *one, const struct check *other)
{
	if (!one->frame.path || !other->frame.path)
		return one->finding.address == other->finding.address;

	return one->first_line == other->first_line && !strcmp(one->frame.path, other->frame.path);
}

static void add_check(struct explanation *explanation, const struct finding *finding,
		      const struct frame *frame, const struct statement *statement)
{
	struct check check = { .finding = *finding };

	if (frame) {
		check.frame = *frame;
		check.first_line = statement ? statement->first : frame->line;
		check.form = statement ? condition_form(statement) : FORM_OTHER;
	}

	for (struct check *old = explanation->checks; old < explanation->checks + explanation->nr;
	     old++) {
		if (is_same(old, &check)) {
			if (finding->doubt < old->finding.doubt)
				old->finding.doubt = finding->doubt;
			if (finding->tested != old->finding.tested)
				old->finding.tested = NULL;
			return;
		}
	}

	if (frame)
		check.frame = copy_frame(frame);
	explanation->checks = grow(explanation->checks, explanation->nr, sizeof(check));
	explanation->checks[explanation->nr++] = check;
}

/* Add the other checks that the compiler has merged into the jump. */
static void add_merged(struct explanation *explanation, const struct finding *finding,
		       struct frame *own, const struct statement *own_statement)
{
	const char *error = error_name(finding->error);
	const struct place *merged = merged_find_at(finding->address, finding->join_from,
						    finding->join_to);
	struct statement statement;

	for (size_t i = 0; i < merged->nr; i++) {
		struct frame frame = merged->frames[i];
		bool has_text = statement_of(&statement, &frame);

		if (strcmp(frame.path, own->path) ||
		    (has_text && (!condition_may_give(&statement, error) || !own_statement ||
				  statement.first == own_statement->first)))
			continue;

		frame.function = own->function;
		add_check(explanation, finding, &frame, has_text ? &statement : NULL);
	}
}

/* If @own has more jumps than conditions, the others are those of the checks just before it. */
static void add_joined(struct explanation *explanation, const struct finding *finding,
		       struct frame frame, const struct statement *own)
{
	unsigned int nr_conditions = condition_count_parts(own), earliest;
	unsigned int nr_jumps =
		merged_count_jumps(finding->address, own->first, own->last, &earliest);
	struct statement other;

	for (frame.line = own->first; nr_conditions < nr_jumps && frame.line-- > earliest;) {
		if (statement_at(&other, own->source, frame.line) && other.first == frame.line &&
		    other.kind == STATEMENT_IF &&
		    condition_gives(&other, error_name(finding->error))) {
			add_check(explanation, finding, &frame, &other);
			nr_conditions += condition_count_parts(&other);
		}
	}
}

static char *maker_of(const struct finding *finding)
{
	const struct place *place = lines_find(finding->origin, loaded_find_now(finding->origin));

	return finding->origin && place->nr && place->frames->function ?
	       format("%s", place->frames->function) : NULL;
}

/*
 * Set @frame to the check's line, and return false if it has none. A conditional move often
 * has the line of an unrelated statement, and then that of its comparison is better.
 */
static bool find_frame(struct frame *frame, const struct finding *finding)
{
	const __u64 addresses[] = { finding->address, finding->comparison, finding->address };
	const char *error = error_name(finding->error);
	char *maker = maker_of(finding);
	struct statement statement;

	*frame = (struct frame){};
	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++) {
		const struct place *place = lines_find(addresses[i], loaded_find_now(addresses[i]));

		if (!place->nr)
			continue;

		*frame = place->frames[choose_frame(place, error, maker)];
		if (finding->basis != BASIS_CHECK || !statement_of(&statement, frame))
			break;
		if (condition_correct(&statement, frame->line, error))
			frame->line = statement.first;
		if (statement.kind != STATEMENT_OTHER ||
		    source_has_word(statement.source, statement.first, statement.last, error))
			break;
	}

	free(maker);
	return frame->path;
}

/* Add the twins that may have run in place of @own. Return true if one surely has. */
static bool add_twins(struct explanation *explanation, const struct finding *finding,
		      struct frame frame, const struct statement *own)
{
	struct statement twin = {};
	bool is_replaced = false;
	enum twin verdict;

	while ((verdict = twins_next(&twin, own, &frame, finding))) {
		frame.line = twin.first;
		add_check(explanation, finding, &frame, &twin);
		is_replaced |= verdict == TWIN_RAN;
	}

	return is_replaced;
}

/* Of the checks from @first on, which share one jump, drop those of another form than it. */
static void drop_misfits(struct explanation *explanation, size_t first, enum form form)
{
	struct check *checks = explanation->checks;
	bool has_fit = false;

	for (size_t i = first; form && i < explanation->nr; i++)
		has_fit |= checks[i].form == form;

	for (size_t i = explanation->nr; has_fit && i-- > first;) {
		if (checks[i].form && checks[i].form != form) {
			free_frame(&checks[i].frame);
			checks[i] = checks[--explanation->nr];
		}
	}
}

/* Return true if the check is the end of a loop. */
static bool add_finding(struct explanation *explanation, const struct finding *finding)
{
	bool is_check = finding->basis == BASIS_CHECK, has_text, is_error_test;
	struct statement statement;
	size_t first = explanation->nr;
	struct frame found, frame;

	if (finding->basis == BASIS_UNKNOWN || !find_frame(&found, finding)) {
		add_check(explanation, finding, NULL, NULL);
		return false;
	}

	frame = copy_frame(&found);
	has_text = statement_of(&statement, &frame);
	is_error_test = is_check && has_text && finding->error && statement.kind == STATEMENT_IF;

	if (!is_error_test || !add_twins(explanation, finding, frame, &statement))
		add_check(explanation, finding, &frame, has_text ? &statement : NULL);
	if (is_check)
		add_merged(explanation, finding, &frame, has_text ? &statement : NULL);
	if (is_error_test)
		add_joined(explanation, finding, frame, &statement);

	drop_misfits(explanation, first, finding->form);
	free_frame(&frame);
	return is_check && has_text && statement.kind == STATEMENT_LOOP;
}

/* A loop has offered the work to several callees, and each has refused it with this error. */
static void add_refusals(struct explanation *explanation, const struct finding *loop,
			 const struct failure *failure)
{
	for (size_t i = loop->visit && loop->error ? loop->visit->nr_moves : 0; i--;) {
		const struct move *move = &loop->visit->moves[i];

		if (move->kind == MOVE_CALL && move->callee->has_result &&
		    (__u32)-move->callee->result == loop->error)
			cause_add(&explanation->findings, loop, move->callee, failure);
	}
}

/* Of equally likely checks, keep the order in which they were found. */
static void sort_by_doubt(struct explanation *explanation)
{
	for (size_t i = 1; i < explanation->nr; i++) {
		struct check check = explanation->checks[i], *at = &explanation->checks[i];

		for (; at > explanation->checks && at[-1].finding.doubt > check.finding.doubt; at--)
			*at = at[-1];
		*at = check;
	}
}

static struct explanation *explain_at_level(const struct visit *visit, unsigned int size,
					    unsigned int error, const struct failure *failure,
					    unsigned int level);

/* The check tests a callee's result, so find out why the callee returned that. */
static struct explanation *find_reason(const struct finding *finding,
				       const struct failure *failure, unsigned int level)
{
	const struct visit *callee = finding->tested;
	struct signature signature;
	struct explanation *reason;
	__u32 error;

	if (!callee || !callee->has_result || !callee->function || level == MAX_REASONS)
		return NULL;

	signature_find(&signature, callee->function);
	if (!signature.result_size)
		return NULL;

	error = signature.errors && (__u32)-callee->result <= MAX_ERRNO ? -callee->result : 0;
	reason = explain_at_level(callee, signature.result_size, error, failure, level + 1);
	reason->signature = signature;
	return reason;
}

static struct explanation *explain_at_level(const struct visit *visit, unsigned int size,
					    unsigned int error, const struct failure *failure,
					    unsigned int level)
{
	struct explanation *explanation = checked(calloc(1, sizeof(*explanation)));
	struct findings *findings = &explanation->findings;

	explanation->function = visit->function;
	explanation->result = visit->result;
	explanation->error = error;

	cause_find(findings, visit, error ? sizeof(int) : size, error, failure);
	for (size_t i = 0; i < findings->nr; i++) {
		struct finding finding = findings->list[i];

		if (add_finding(explanation, &finding))
			add_refusals(explanation, &finding, failure);
	}
	sort_by_doubt(explanation);

	explanation->is_sure = explanation->nr == 1 && !findings->is_partial &&
			       explanation->checks->finding.basis < BASIS_LOADED;
	if (explanation->is_sure)
		explanation->reason = find_reason(&explanation->checks->finding, failure, level);
	return explanation;
}

/*
 * Explain why @visit returned @error, or if that is 0, the low @size bytes of its result.
 * @failure is the system call that it belongs to, or NULL.
 */
struct explanation *explain_visit(const struct visit *visit, unsigned int size, unsigned int error,
				  const struct failure *failure)
{
	return explain_at_level(visit, size, error, failure, 0);
}

void explanation_free(struct explanation *explanation)
{
	if (!explanation)
		return;

	for (size_t i = 0; i < explanation->nr; i++)
		free_frame(&explanation->checks[i].frame);

	explanation_free(explanation->reason);
	findings_free(&explanation->findings);
	free(explanation->checks);
	free(explanation);
}
