// SPDX-License-Identifier: GPL-2.0
/* Find what holds at each point of a function whichever way it took, as a compiler does. */
#include <stdlib.h>

#include "function.h"

struct work {
	struct function *function;
	const struct site **pending;
	size_t nr_pending;
};

struct value unseen_result(const struct operation *op)
{
	return (struct value){ .origin = op->address, .call = UNSEEN_CALL };
}

static void apply(struct machine *machine, const struct operation *op, const struct facts *facts)
{
	if (op->flow == FLOW_CALL)
		machine_call(machine, op, unseen_result(op));
	else if (op->flow == FLOW_NEXT)
		machine_execute(machine, op, facts);
}

static void arrive(struct work *work, struct site *site, const struct machine *machine)
{
	struct machine state = *machine;

	state_keep_live(&state, site->live);
	if (!site->common) {
		site->common = checked(malloc(sizeof(state)));
		*site->common = state;
	} else if (!state_merge(site->common, &state, site - work->function->sites)) {
		return;
	}

	work->pending = grow(work->pending, work->nr_pending, sizeof(site));
	work->pending[work->nr_pending++] = site;
}

static void take_side(struct work *work, const struct site *branch, struct site *to, bool holds,
		      struct machine machine)
{
	flags_assume(&machine, &branch->op, holds, &work->function->common_facts);
	if (to)
		arrive(work, to, &machine);
}

static void run_block(struct work *work, const struct site *site)
{
	struct machine machine = *site->common;

	for (; site->op.flow == FLOW_NEXT || site->op.flow == FLOW_CALL; site = site->next) {
		apply(&machine, &site->op, &work->function->common_facts);
		if (site->next && site->next->is_target)
			arrive(work, site->next, &machine);
		if (!site->next || site->next->is_target)
			return;
	}

	if (site->op.flow == FLOW_BRANCH) {
		take_side(work, site, site->nr_targets ? site->targets[0] : NULL, true, machine);
		take_side(work, site, site->next, false, machine);
		return;
	}

	for (unsigned int i = 0; i < site->nr_targets; i++)
		arrive(work, site->targets[i], &machine);
}

static void find_all(struct function *function, const struct facts *facts)
{
	struct work work = { .function = function };
	struct machine machine;

	function->common_facts = *facts;
	for (size_t i = 0; i < function->nr_sites; i++) {
		free(function->sites[i].common);
		function->sites[i].common = NULL;
	}

	machine_enter(&machine, &(struct arguments){});
	arrive(&work, function->sites, &machine);
	for (size_t i = 0; i < work.nr_pending; i++)
		run_block(&work, work.pending[i]);
	free(work.pending);
}

/* Set @machine to the state just before @site. @facts must lack the system call. */
void common_state(struct machine *machine, struct function *function, const struct site *site,
		  const struct facts *facts)
{
	const struct site *start = site;

	if (function->common_facts.goal != facts->goal ||
	    function->common_facts.goal_size != facts->goal_size ||
	    !function->common_facts.storer != !facts->storer)
		find_all(function, facts);

	while (!start->common && start > function->sites && start[-1].next == start)
		start--;

	/* Only an exception's fixup leads to code that has no state. */
	*machine = start->common ? *start->common : (struct machine){};
	for (; start < site; start++)
		apply(machine, &start->op, &function->common_facts);
}
