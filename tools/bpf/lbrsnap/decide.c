// SPDX-License-Identifier: GPL-2.0
/*
 * Find the decision that chose a function's result.
 *
 * Going back from the return, it is the first decision that passes two tests. Both start from
 * what holds there on every way, so that they see what the compiler saw.
 *
 * - The side that was taken leads to the result. Clean-up code fails this test, because it
 *   also runs for other results: the choice was made before it.
 * - The other side can lead to another result. A decision on whether to log the error, or the
 *   test of the stack protector, fails this one.
 */
#include <search.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "function.h"

#define MAX_STEPS	50000

enum verdict { UNTRIED, CHOOSES, DOES_NOT_CHOOSE };

/*
 * @taken: for each site, 1 + the side that the way takes there after the decision, or 0.
 * @tried: the digests of the states from which the search has branched.
 */
struct trial {
	struct function *function;
	const struct facts *facts;
	struct value result;
	__u8 *taken;
	void *tried;
	size_t nr_steps;
};

/* A result that is not known is the same if it was made by the same instruction. */
static bool has_result(const struct trial *trial, const struct machine *machine)
{
	struct value value = machine->registers[RAX];

	if (trial->facts->storer)
		return value_is_goal(machine->stored, trial->facts) &&
		       (value_is_result(value, trial->facts) || !trial->facts->storer_size);

	return value_is_goal(value, trial->facts) ||
	       (!value.knowledge && !value.is_not_goal && value.origin == trial->result.origin);
}

static int by_digest(const void *a, const void *b)
{
	return (a > b) - (a < b);
}

static void keep_digest(void *digest __unused)
{
}

/* Return true if the search has been at @site in much the same state. */
static bool was_tried(struct trial *trial, struct machine machine, const struct site *site)
{
	__u64 digest = site->op.address;

	state_keep_live(&machine, site->live);
	state_blur(&machine, trial->facts, true);
	for (size_t i = 0; i < offsetof(struct machine, flags) / sizeof(digest); i++)
		digest = mix(digest, ((const __u64 *)&machine)[i]);
	digest = mix(digest, machine.stored.number);

	if (tfind((void *)digest, &trial->tried, by_digest))
		return true;

	checked(tsearch((void *)digest, &trial->tried, by_digest));
	return false;
}

static const struct site *take(const struct trial *trial, struct machine *machine,
			       const struct site *site, bool holds)
{
	if (flags_test(&machine->flags, &site->op) == IS_OPEN)
		flags_assume(machine, &site->op, holds, trial->facts);
	if (site->op.is_conditional_move)
		machine_move(machine, &site->op, holds, trial->facts);

	if (site->op.flow != FLOW_BRANCH || !holds)
		return site->next;
	return site->nr_targets ? site->targets[0] : NULL;
}

/* Run one instruction that decides nothing. Return NULL if the way ends there. */
static const struct site *advance(const struct trial *trial, struct machine *machine,
				  const struct site *site)
{
	switch (site->op.flow) {
	case FLOW_NEXT:
		machine_execute(machine, &site->op, trial->facts);
		return site->next;
	case FLOW_CALL:
		machine_call(machine, &site->op, unseen_result(&site->op));
		return site->next;
	case FLOW_JUMP:
		return site->targets[0];
	case FLOW_TAIL_CALL:
		machine->registers[RAX] = unseen_result(&site->op);
		return NULL;
	default:
		return NULL;
	}
}

static bool leads_to_result(const struct trial *trial, struct machine machine,
			    const struct edge *edge)
{
	const struct site *site = edge->site;

	for (size_t i = 0; site && i < MAX_STEPS; i++) {
		while (edge && !edge->site)
			edge = edge->to->onward;

		if (edge && edge->site == site) {
			take(trial, &machine, site, edge->holds);
			site = edge->to->site == site ? NULL : edge->to->site;
			edge = edge->to->onward;
		} else {
			site = advance(trial, &machine, site);
		}
	}

	return has_result(trial, &machine);
}

/* Where this search meets the way that was taken, it goes along, unless the state says not. */
static bool can_differ(struct trial *trial, struct machine machine, const struct site *site)
{
	const struct site *last = NULL, *target;

	while (site && trial->nr_steps++ < MAX_STEPS) {
		size_t index = site - trial->function->sites;
		enum truth truth = flags_test(&machine.flags, &site->op);
		struct machine other;

		last = site;
		if (site->nr_targets > 1)
			return true;
		if (site->op.flow != FLOW_BRANCH &&
		    !(site->op.is_conditional_move && trial->taken[index])) {
			site = advance(trial, &machine, site);
			continue;
		}

		if (truth == IS_OPEN && was_tried(trial, machine, site))
			return false;

		if (truth == IS_OPEN && trial->taken[index]) {
			truth = trial->taken[index] - 1;
		} else if (truth == IS_OPEN) {
			other = machine;
			target = take(trial, &other, site, true);
			if (can_differ(trial, other, target))
				return true;
			truth = IS_FALSE;
		}
		site = take(trial, &machine, site, truth);
	}

	if (site || !last || last->op.flow == FLOW_BRANCH)
		return true;
	return (last->op.flow == FLOW_RETURN || last->op.flow == FLOW_TAIL_CALL) &&
	       !has_result(trial, &machine);
}

static bool chooses(struct trial *trial, const struct edge *edge)
{
	const struct site *site = edge->site, *other_side;
	size_t nr_sites = trial->function->nr_sites, *steps_left = trial->facts->steps_left;
	struct machine machine;
	bool differs;

	common_state(&machine, trial->function, site, trial->facts);
	if (!leads_to_result(trial, machine, edge))
		return false;

	/* The edge is a fault, or a case of a table. */
	if (site->op.flow != FLOW_BRANCH && !site->op.is_conditional_move)
		return true;

	memset(trial->taken, 0, nr_sites);
	tdestroy(trial->tried, keep_digest);
	trial->tried = NULL;
	trial->nr_steps = 0;
	for (const struct edge *later = edge->to->onward; later; later = later->to->onward)
		if (later->site)
			trial->taken[later->site - trial->function->sites] = 1 + later->holds;

	/* If this way had the error in hand already, its other side may return that too. */
	for (int i = 0; i < NR_REGISTERS; i++)
		if (edge->with_goal & _BITUL(i) && !machine.registers[i].knowledge)
			machine.registers[i] = value_known(trial->facts->goal, 0);

	other_side = take(trial, &machine, site, !edge->holds);
	differs = can_differ(trial, machine, other_side);
	*steps_left -= trial->nr_steps < *steps_left ? trial->nr_steps : *steps_left;
	return differs;
}

void decide(struct ways *ways, const struct ending *ending,
	    void (*found)(void *context, const struct edge *edge), void *context)
{
	size_t nr_sites = ways->function->nr_sites, nr_pending = 0;
	struct node **pending = checked(calloc(ways->nr_nodes, sizeof(*pending)));
	__u8 (*verdicts)[2] = checked(calloc(nr_sites, sizeof(*verdicts)));
	struct facts facts = ways->facts;
	struct trial trial = {
		.function = ways->function,
		.facts = &facts,
		.result = ending->value,
		.taken = checked(malloc(nr_sites)),
	};

	facts.failure = NULL;
	ending->node->onward = NULL;
	ending->node->seen_for = ending;
	pending[nr_pending++] = ending->node;

	for (size_t i = 0; i < nr_pending && *facts.steps_left; i++) {
		--*facts.steps_left;
		if (pending[i] == ways->nodes[0])
			found(context, NULL);

		for (struct edge *edge = pending[i]->edges; edge; edge = edge->other) {
			size_t index = edge->site ? edge->site - ways->function->sites : 0;
			__u8 *verdict = edge->site ? &verdicts[index][edge->holds] : NULL;

			if (verdict && *verdict == UNTRIED)
				*verdict = chooses(&trial, edge) ? CHOOSES : DOES_NOT_CHOOSE;

			if (verdict && *verdict == CHOOSES) {
				found(context, edge);
			} else if (edge->from->seen_for != ending) {
				edge->from->seen_for = ending;
				edge->from->onward = edge;
				pending[nr_pending++] = edge->from;
			}
		}
	}

	tdestroy(trial.tried, keep_digest);
	free(trial.taken);
	free(verdicts);
	free(pending);
}
