/* SPDX-License-Identifier: GPL-2.0 */
/* The fourth stage: find the callee and the check that made a call fail. */
#ifndef LBRSNAP_EXPLAIN_H
#define LBRSNAP_EXPLAIN_H

#include "debuginfo.h"
#include "path.h"

/* blame.c */
enum blame { IS_NOT_CAUSE, MAY_BE_CAUSE, IS_CAUSE };

enum blame blame_callee(const __u64 *frames, size_t nr, __u64 result, unsigned int error,
			const struct path *path);

/*
 * stack.c
 *
 * The return addresses of a call's stack, without those of the tracer. @nr_probed has for
 * each how many of the functions below it were entered through a probe's call. @is_cut is
 * set if the stack may go on beyond them.
 */
struct stack {
	__u64 frames[MAX_FRAMES + 1];
	__u8 nr_probed[MAX_FRAMES + 1];
	size_t nr;
	bool is_cut;
};

void stack_read(struct stack *stack, const struct nested_event *call);
bool stack_restore_caller(struct stack *stack, const struct nested_event *callee);
void stack_of_event(struct stack *stack, const struct event *event);

/* inside.c */
#define MAX_RIVALS	4

/*
 * One call to report.
 *
 * @event: the snapshot to show, which with --inside may be that of a callee.
 * @outer: the target that was called.
 * @rivals: the callers that may have tolerated that callee's failure, outermost first.
 */
struct hit {
	const struct event *event;
	const struct target *outer;
	const struct event *rivals[MAX_RIVALS];
	unsigned int nr_rivals;
};

bool inside_take(struct hit *hit, const struct event *event);
__u64 inside_count_forgotten(void);

/* merged.c */
const struct place *merged_find(const struct path *path, unsigned int i);
const struct place *merged_find_at(__u64 jump, __u64 join_from, __u64 join_to);
unsigned int merged_count_jumps(__u64 jump, unsigned int first, unsigned int last,
				unsigned int *earliest);

/* function.c */
bool function_find_test(const struct symbol *symbol, bool (*visit)(void *context, __u64 address),
			void *context);

/* What a test looks at, in an instruction or in the source */
enum form { FORM_OTHER, FORM_MASK, FORM_ORDER };

/* cause.c: what an instruction has to do with a result, from the most telling down */
enum basis {
	BASIS_CHECK,		/* it is the conditional jump or move that chose the result */
	BASIS_ALWAYS,		/* it makes the result without any check */
	BASIS_COMPUTED,		/* it computes the result, as from a comparison */
	BASIS_LOADED,		/* it reads the result from memory */
	BASIS_CALL,		/* it calls code that nothing shows */
	BASIS_UNKNOWN,		/* it is the start of the function that returned the result */
};

/*
 * An instruction that may have made the result.
 *
 * @origin: the instruction that loads the constant, or 0.
 * @comparison, @previous: the instruction that sets the flags for a check, and the decision
 *   before it, or 0.
 * @join_from, @join_to: the last unconditional jump before a check, or zeros.
 * @visit: the visit in which a check ran, or NULL if nothing has shown it.
 * @tested: the callee on whose result the instruction depends, or NULL.
 * @via: the functions from the outermost down to the one that has the instruction.
 * @doubt: how many reasons there are to think it less likely than others.
 * @is_through_memory: whether a function stored the error, and another read it back.
 */
struct finding {
	enum basis basis;
	enum form form;
	__u64 address, origin, comparison, previous, join_from, join_to;
	const struct visit *visit, *tested;
	const struct symbol **via;
	size_t nr_via;
	unsigned int error, doubt;
	bool is_through_memory;
};

/*
 * @nr_added: how often one was added, also if it was in the list already.
 * @is_partial: whether there were too many ways to follow, so that some may be missing.
 * @has_refusals: whether cause_add() has added some.
 */
struct findings {
	struct finding *list;
	size_t nr, nr_added, steps_left;
	bool is_partial, has_refusals;
};

void cause_find(struct findings *findings, const struct visit *visit, unsigned int size,
		unsigned int error, const struct failure *failure);
void cause_add(struct findings *findings, const struct finding *finding, const struct visit *callee,
	       const struct failure *failure);
const struct symbol *finding_symbol(const struct finding *finding);
void findings_free(struct findings *findings);

/* conditions.c: @error is a name such as "EINVAL", or NULL for another kind of result. */
bool condition_may_give(const struct statement *statement, const char *error);
bool condition_gives(const struct statement *statement, const char *error);
bool condition_correct(struct statement *statement, unsigned int line, const char *error);
bool condition_passes_on(struct statement statement, const char *error);
enum form condition_form(const struct statement *statement);
unsigned int condition_count_parts(const struct statement *statement);

/* twins.c */
enum twin { TWIN_NONE, TWIN_MAY_HAVE_RUN, TWIN_RAN };

enum twin twins_next(struct statement *twin, const struct statement *own, const struct frame *frame,
		     const struct finding *finding);

/* checks.c: @frame.path is NULL without debug info. @first_line is where the statement starts. */
struct check {
	struct finding finding;
	struct frame frame;
	unsigned int first_line;
	enum form form;
};

/*
 * Why @function returned @result.
 *
 * @checks: the candidates, the likeliest first. If @is_sure, the only one is the cause.
 * @reason: why the callee that the cause tests returned what it did, or NULL.
 * @signature: the function's type, which only a reason has.
 */
struct explanation {
	const struct symbol *function;
	__u64 result;
	unsigned int error;
	struct signature signature;
	struct findings findings;
	struct check *checks;
	size_t nr;
	bool is_sure;
	struct explanation *reason;
};

struct explanation *explain_visit(const struct visit *visit, unsigned int size, unsigned int error,
				  const struct failure *failure);
void explanation_free(struct explanation *explanation);

/* failures.c: @syscall and @explanation are NULL if the call never reached its function. */
struct diagnosis {
	__u64 digest;
	struct visit *tree;
	const struct visit *syscall;
	struct explanation *explanation;
	size_t nr_gaps;
};

const char *syscall_of_function(const char *function);
const struct diagnosis *failure_diagnose(const struct failure *failure, const void *pieces,
					 size_t size);
const struct diagnosis *event_diagnose(const struct event *event, const struct path *path);

#endif
