// SPDX-License-Identifier: GPL-2.0
/* Follow a result down through the callees that passed it on, to where it was made. */
#include <stdlib.h>
#include <string.h>

#include "function.h"

#define MAX_FINDINGS	200

/* All searches for one failure together run no more instructions than this. */
#define MAX_STEPS	2000000

/* Callees that nothing shows are searched from their code alone, this many levels down. */
#define MAX_UNSEEN	4

/* The most callees to search for one that has stored the error in memory */
#define MAX_STORERS	300

/* One visit on the way down. @doubt counts the reasons to think another way more likely. */
struct descent {
	struct findings *findings;
	const struct descent *caller;
	const struct visit *visit;
	struct facts facts;
	unsigned int error, doubt, nr_unseen;
	bool is_through_memory;
	const struct ending *ending;
};

static bool descend(struct descent descent);

static struct finding *add_finding(const struct descent *descent, enum basis basis, __u64 address)
{
	struct findings *findings = descent->findings;
	unsigned int doubt = descent->doubt + (descent->ending && descent->ending->is_doubtful) +
			     (basis >= BASIS_LOADED) + !!descent->nr_unseen;
	struct finding *finding;

	findings->nr_added++;
	for (finding = findings->list; finding < findings->list + findings->nr; finding++) {
		if (finding->address == address && finding->basis == basis) {
			finding->doubt = doubt < finding->doubt ? doubt : finding->doubt;
			return finding;
		}
	}

	if (findings->nr == MAX_FINDINGS) {
		findings->is_partial = true;
		return findings->list + findings->nr - 1;
	}

	findings->list = grow(findings->list, findings->nr, sizeof(*finding));
	finding = &findings->list[findings->nr++];
	*finding = (struct finding){
		.basis = basis,
		.address = address,
		.error = descent->error,
		.doubt = doubt,
		.is_through_memory = descent->is_through_memory,
	};

	for (const struct descent *up = descent; up; up = up->caller)
		finding->nr_via++;
	finding->via = checked(calloc(finding->nr_via, sizeof(*finding->via)));
	for (size_t i = finding->nr_via; i--; descent = descent->caller)
		finding->via[i] = descent->visit->function;
	return finding;
}

static const struct visit *callee_of(const struct descent *descent, __u32 call)
{
	return call && call != UNSEEN_CALL ? descent->visit->moves[call - 1].callee : NULL;
}

static bool has_returned(const struct visit *visit, const struct facts *facts)
{
	return visit && visit->has_result && value_is_goal(value_known(visit->result, 0), facts);
}

static struct descent step_into(const struct descent *descent, const struct visit *callee)
{
	struct descent deeper = *descent;

	deeper.caller = descent;
	deeper.visit = callee;
	deeper.doubt += descent->ending && descent->ending->is_doubtful;
	deeper.ending = NULL;
	deeper.facts.storer = NULL;
	deeper.facts.arguments.known = 0;
	deeper.facts.is_blind = false;
	return deeper;
}

/* The caller's arguments hold only if it has called @callee itself, and not through another. */
static struct descent step_into_call(const struct descent *descent, const struct visit *callee,
				     const struct ways *ways, const struct site *site)
{
	const struct arguments *passed = site ? ways->passed[site - ways->function->sites] : NULL;
	struct descent deeper = step_into(descent, callee);

	if (passed && callee->function && site->op.target == callee->function->start)
		deeper.facts.arguments = *passed;
	return deeper;
}

/* Find the instruction that sets the flags for the decision at @site. */
static void find_comparison(struct finding *finding, const struct site *site,
			    const struct function *function)
{
	const struct operation *op;

	do {
		if (site == function->sites || site[-1].next != site)
			return;
		op = &(--site)->op;
	} while (!(op->writes & FLAGS));

	/* A comparison with a constant may stand for a mask too. */
	finding->comparison = op->address;
	if (op->mnemonic == ZYDIS_MNEMONIC_TEST && op->operands[1].kind == OPERAND_IMMEDIATE)
		finding->form = FORM_MASK;
	if (op->mnemonic == ZYDIS_MNEMONIC_CMP && op->operands[1].kind != OPERAND_IMMEDIATE)
		finding->form = FORM_ORDER;
}

/* Return the conditional jump before @edge, or 0 if different ones lead to it. */
static __u64 find_previous(const struct edge *edge)
{
	do
		edge = edge->from->edges;
	while (edge && !edge->other && !edge->site);

	return edge && !edge->other ? edge->site->op.address : 0;
}

/* No probe has seen a notrace function's result, but its records may leave only one. */
static bool must_have_returned(const struct visit *visit, struct facts facts)
{
	struct ways *ways;
	bool is_certain;

	if (!visit || visit->has_result || !visit->function)
		return has_returned(visit, &facts);

	facts.storer = NULL;
	facts.arguments.known = 0;
	ways = ways_find(visit, &facts, false);
	is_certain = ways->nr_endings && !ways->has_other_endings && !ways->is_cut_short;
	for (size_t i = 0; i < ways->nr_endings; i++)
		is_certain &= value_is_goal(ways->endings[i].value, &facts);

	ways_free(ways);
	return is_certain;
}

static void note_decision(void *context, const struct edge *edge)
{
	const struct descent *descent = context;
	__u64 origin = code_address(descent->ending->value.origin);
	const struct visit *tested = edge ? callee_of(descent, edge->call) : NULL;
	struct finding *finding;

	if (!edge) {
		add_finding(descent, BASIS_ALWAYS, origin);
		return;
	}

	/*
	 * A check that answers a callee's error with the same number only passes it on. The
	 * compiler makes such code wherever it knows which error the callee can return.
	 */
	if (descent->error && must_have_returned(tested, descent->facts)) {
		descend(step_into(descent, tested));
		return;
	}

	finding = add_finding(descent, BASIS_CHECK, edge->site->op.address);
	finding->origin = origin;
	find_comparison(finding, edge->site, function_get(descent->visit->function));
	finding->previous = find_previous(edge);
	finding->tested = tested;
	finding->visit = descent->nr_unseen ? NULL : descent->visit;
	if (edge->join) {
		finding->join_from = edge->join->op.address;
		finding->join_to = edge->join->op.target;
	}
}

/* A visit can store the error only if its code or one of its callees has it. */
static bool knows_goal(const struct visit *visit, const struct facts *facts)
{
	const struct function *function = function_get(visit->function);

	for (size_t i = 0; i < visit->nr_moves; i++)
		if (has_returned(visit->moves[i].callee, facts))
			return true;

	for (size_t i = 0; i < function->nr_sites; i++) {
		const struct operand *from = &function->sites[i].op.operands[1];

		if (function->sites[i].op.mnemonic == ZYDIS_MNEMONIC_MOV &&
		    from->kind == OPERAND_IMMEDIATE && (__u32)from->number == (__u32)facts->goal)
			return true;
	}

	return false;
}

/* Look for the last callee that has stored the error, and explain why it did. */
static bool find_storer(const struct descent *descent, size_t *nr_left)
{
	for (size_t i = descent->visit->nr_moves; i-- && *nr_left;) {
		const struct move *move = &descent->visit->moves[i];
		struct signature signature;
		struct descent deeper;

		if (!move->callee || !move->callee->function || move->kind == MOVE_INTERRUPT)
			continue;

		--*nr_left;
		deeper = step_into(descent, move->callee);
		deeper.is_through_memory = true;
		if (knows_goal(move->callee, &descent->facts)) {
			signature_find(&signature, move->callee->function);
			deeper.facts.storer = move->callee;
			deeper.facts.storer_size =
				move->callee->has_result ? signature.result_size : 0;
			if (descend(deeper))
				return true;
		}

		if (find_storer(&deeper, nr_left))
			return true;
	}

	return false;
}

/* The function may also have stored the error itself. */
static bool has_stored(struct descent descent)
{
	if (descent.facts.storer)
		return false;

	descent.facts.storer = descent.visit;
	descent.facts.storer_size = 0;
	descent.is_through_memory = true;
	descent.ending = NULL;
	return descend(descent);
}

/* The callee's code tells which of its checks can give the goal, if any. */
static void enter_unseen(const struct descent *descent, const struct ways *ways,
			 const struct site *site)
{
	const struct operation *call = &site->op;
	const struct symbol *function = call->target ? code_function(call->target) : NULL;
	struct descent deeper;

	if (!function || descent->nr_unseen == MAX_UNSEEN) {
		add_finding(descent, BASIS_CALL, call->address);
		return;
	}

	deeper = step_into_call(descent, tree_from_nothing(function), ways, site);
	deeper.nr_unseen++;
	deeper.facts.is_blind = ways->is_lenient;
	descend(deeper);
	tree_free((struct visit *)deeper.visit);
}

static bool is_constant(const struct operation *op)
{
	return op->clears ||
	       (op->mnemonic == ZYDIS_MNEMONIC_MOV && op->operands[1].kind == OPERAND_IMMEDIATE);
}

static bool is_load(const struct operation *op)
{
	return op->operands[1].kind == OPERAND_MEMORY && op->mnemonic != ZYDIS_MNEMONIC_LEA;
}

static void explain_ending(struct descent *descent, struct ways *ways)
{
	struct value value = descent->ending->value;
	const struct site *site = origin_is_instruction(value.origin) ?
				  function_site(ways->function, code_address(value.origin)) : NULL;
	const struct visit *callee = callee_of(descent, value.call);
	bool is_call = site && (site->op.flow == FLOW_CALL || site->op.flow == FLOW_TAIL_CALL ||
				site->op.flow == FLOW_BRANCH);
	size_t nr_left = MAX_STORERS;

	if (callee && (is_call || (descent->error && has_returned(callee, &descent->facts)))) {
		descend(step_into_call(descent, callee, ways, site));
	} else if (is_call) {
		enter_unseen(descent, ways, site);
	} else if (descent->nr_unseen && !value.knowledge && !(site && is_load(&site->op))) {
		/* Helpers that no probe can see compute sizes and addresses, and not errors. */
		return;
	} else if (!site) {
		add_finding(descent, BASIS_UNKNOWN, descent->visit->function->start);
	} else if (is_constant(&site->op) || (!descent->error && is_load(&site->op))) {
		decide(ways, descent->ending, note_decision, descent);
	} else if (!is_load(&site->op)) {
		struct finding *finding = add_finding(descent, BASIS_COMPUTED, site->op.address);

		finding->tested = callee;
		finding->doubt += !value.knowledge && !callee;
	} else if (!find_storer(descent, &nr_left) && !has_stored(*descent)) {
		add_finding(descent, BASIS_LOADED, site->op.address);
	}
}

/* Many ways may end with one callee's result, which needs to be explained only once. */
static bool is_repeated(const struct ways *ways, const struct ending *ending)
{
	for (const struct ending *other = ways->endings; ending->value.call && other < ending;
	     other++)
		if (other->value.call == ending->value.call &&
		    other->value.origin == ending->value.origin &&
		    other->is_doubtful <= ending->is_doubtful)
			return true;

	return false;
}

/* No way fits the code, so all that is left is the last callee that returned the same error. */
static void guess(struct descent *descent)
{
	add_finding(descent, BASIS_UNKNOWN, descent->visit->function->start);

	for (size_t i = descent->visit->nr_moves; descent->error && i--;) {
		if (has_returned(descent->visit->moves[i].callee, &descent->facts)) {
			descend(step_into(descent, descent->visit->moves[i].callee));
			return;
		}
	}
}

/* Return false if the visit cannot have returned the goal, as far as its code shows. */
static bool descend(struct descent descent)
{
	const struct visit *visit = descent.visit;
	size_t nr_before = descent.findings->nr_added;
	bool has_returned_goal = visit->has_result && !descent.facts.storer, is_possible;
	struct ways *ways;

	if (!visit->function)
		return false;

	ways = ways_find(visit, &descent.facts, has_returned_goal);
	is_possible = ways->nr_endings || ways->is_cut_short;
	descent.findings->is_partial |= ways->is_cut_short;

	for (size_t i = 0; i < ways->nr_endings; i++) {
		descent.ending = &ways->endings[i];
		if (!is_repeated(ways, descent.ending))
			explain_ending(&descent, ways);
	}

	descent.ending = NULL;
	if (descent.findings->nr_added == nr_before && (ways->is_cut_short || has_returned_goal))
		guess(&descent);

	ways_free(ways);
	return is_possible || has_returned_goal;
}

/*
 * Find what may have made @visit return the low @size bytes of its result. @error is the
 * number of that error, or 0 for another kind of result. @failure may be NULL.
 */
void cause_find(struct findings *findings, const struct visit *visit, unsigned int size,
		unsigned int error, const struct failure *failure)
{
	*findings = (struct findings){ .steps_left = MAX_STEPS };
	functions_trim(code_generation());
	descend((struct descent){
		.findings = findings,
		.visit = visit,
		.facts = {
			.goal = error ? -(__u64)error : visit->result,
			.goal_size = size,
			.failure = failure,
			.is_blind = visit->is_made_up,
			.steps_left = &findings->steps_left,
		},
		.error = error,
	});
	findings->is_partial |= !findings->steps_left;
}

/* Add what may have made @callee return the error, in the function that has @finding. */
void cause_add(struct findings *findings, const struct finding *finding, const struct visit *callee,
	       const struct failure *failure)
{
	size_t first = findings->nr;

	descend((struct descent){
		.findings = findings,
		.visit = callee,
		.facts = {
			.goal = -(__u64)finding->error,
			.goal_size = sizeof(int),
			.failure = failure,
			.steps_left = &findings->steps_left,
		},
		.error = finding->error,
	});

	for (size_t i = first; i < findings->nr; i++) {
		struct finding *new = &findings->list[i];
		size_t size = sizeof(*new->via);

		new->via = checked(reallocarray(new->via, finding->nr_via + new->nr_via, size));
		memmove(new->via + finding->nr_via, new->via, new->nr_via * size);
		memcpy(new->via, finding->via, finding->nr_via * size);
		new->nr_via += finding->nr_via;
	}
	findings->has_refusals |= findings->nr > first;
}

/* Return the symbol that has @finding's instruction, which may be a function's cold part. */
const struct symbol *finding_symbol(const struct finding *finding)
{
	return loaded_find_now(finding->address) ?: finding->via[finding->nr_via - 1];
}

void findings_free(struct findings *findings)
{
	while (findings->nr)
		free(findings->list[--findings->nr].via);
	free(findings->list);
}
