// SPDX-License-Identifier: GPL-2.0
/*
 * Run a function's code along its moves, to learn where its result came from.
 *
 * Where the moves are whole there is one way. In a gap, every way counts that leads to the
 * next move without a call that a probe would have seen, and that agrees with the known
 * arguments and results. With no LBR, all of a function's branches lie in such gaps.
 */
#include <stdlib.h>
#include <string.h>

#include "function.h"

#define MAX_NODES	30000

/* With this many states at one place, the next are blurred, blurred more, and given up. */
#define MAX_SHARP	6
#define MAX_BLURRED	16
#define MAX_STATES	128

/* One way that is being followed from the node @from */
struct walk {
	struct machine machine;
	struct node *from;
	const struct site *site, *join;
	size_t move;
	bool is_doubtful;
	unsigned int with_goal;
};

static void run(struct ways *ways, struct walk *walk);

static struct node *find_node(struct ways *ways, struct walk *walk, struct node **bucket)
{
	for (bool is_blurred = false;; is_blurred = true) {
		unsigned int nr = 0;

		for (struct node *node = *bucket; node; node = node->same_bucket) {
			if (node->site != walk->site || node->move != walk->move)
				continue;
			if (node->is_doubtful == walk->is_doubtful &&
			    !memcmp(&node->machine, &walk->machine, sizeof(walk->machine)))
				return node;
			nr++;
		}

		if (nr >= MAX_STATES || ways->nr_nodes == MAX_NODES)
			walk->site = NULL;
		if (nr < MAX_SHARP || is_blurred || !walk->site)
			return NULL;
		state_blur(&walk->machine, &ways->facts, nr >= MAX_BLURRED);
	}
}

/* Return the node for @walk's state, which is run later if it is new, or NULL to give it up. */
static struct node *node_for(struct ways *ways, struct walk *walk)
{
	struct node **bucket =
		&ways->buckets[mix(walk->site->op.address, walk->move << 32) % NR_BUCKETS];
	struct node *node;

	state_keep_live(&walk->machine, walk->site->live);
	walk->machine.has_escaped = false;
	node = find_node(ways, walk, bucket);
	ways->is_cut_short |= !walk->site;
	if (node || !walk->site)
		return node;

	node = checked(malloc(sizeof(*node)));
	*node = (struct node){
		.machine = walk->machine,
		.site = walk->site,
		.move = walk->move,
		.is_doubtful = walk->is_doubtful,
		.same_bucket = *bucket,
	};
	*bucket = node;
	ways->nodes = grow(ways->nodes, ways->nr_nodes, sizeof(node));
	ways->nodes[ways->nr_nodes++] = node;
	return node;
}

/* End @walk with an edge from @site to @to. An edge without a site only joins two nodes. */
static struct node *add_edge(struct ways *ways, struct walk *walk, const struct site *site,
			     bool holds, const struct site *to)
{
	struct edge edge = {
		.from = walk->from,
		.site = site,
		.join = walk->join,
		.holds = holds,
		.call = walk->machine.flags.call,
		.with_goal = walk->with_goal,
	};

	walk->site = to;
	edge.to = to ? node_for(ways, walk) : NULL;
	if (!edge.to)
		return NULL;

	edge.other = edge.to->edges;
	edge.to->edges = checked(malloc(sizeof(edge)));
	*edge.to->edges = edge;
	return edge.to;
}

/* Return the next move that is the function's own, or NULL if there is none. */
static const struct move *next_move(const struct ways *ways, struct walk *walk)
{
	const struct visit *visit = ways->visit;

	while (walk->move < visit->nr_moves && visit->moves[walk->move].kind == MOVE_INTERRUPT)
		walk->move++;
	return walk->move < visit->nr_moves ? &visit->moves[walk->move] : NULL;
}

static bool is_in_gap(const struct ways *ways, const struct move *move)
{
	return move->after_gap || ways->is_lenient;
}

static void end(struct ways *ways, const struct walk *walk, struct value value)
{
	const struct facts *facts = &ways->facts;

	if (facts->storer && value_has(value, facts->storer_size ?: 1) &&
	    !value_is_result(value, facts))
		return;

	value = facts->storer ? walk->machine.stored : value;
	if (facts->storer ? !value_is_goal(value, facts) : !value_may_be_goal(value, facts)) {
		ways->has_other_endings = true;
		return;
	}

	ways->endings = grow(ways->endings, ways->nr_endings, sizeof(*ways->endings));
	ways->endings[ways->nr_endings++] = (struct ending){ walk->from, value, walk->is_doubtful };
}

/* A function may get the error from its caller, and hand it back after cleaning up. */
static const struct value *find_returned_argument(const struct ways *ways, const struct walk *walk,
						  const struct visit *callee)
{
	const struct value *registers = walk->machine.registers, *argument = NULL;
	struct facts facts = ways->facts;
	struct ways *callees;
	bool is_passed = false;

	for (int i = 0; i < NR_REGISTERS; i++)
		is_passed |= ARGUMENTS & _BITUL(i) && value_is_goal(registers[i], &ways->facts);
	if (!is_passed || (__s32)ways->facts.goal >= 0 || !callee->function || ways->facts.storer)
		return NULL;

	facts.arguments.known = 0;
	callees = ways_find(callee, &facts, false);
	for (size_t i = 0; i < callees->nr_endings; i++) {
		__u32 number = callees->endings[i].value.origin - ORIGIN_OF_REGISTER(0);

		argument = number < NR_REGISTERS ? &registers[number] : NULL;
		if (!argument)
			break;
	}

	ways_free(callees);
	return argument;
}

static struct value result_of(const struct ways *ways, const struct walk *walk,
			      const struct move *move)
{
	struct value result = { .origin = walk->site->op.address };
	const struct value *argument = NULL;

	if (move->callee->has_result)
		result = value_known(move->callee->result, result.origin);
	if (value_may_be_goal(result, &ways->facts))
		argument = find_returned_argument(ways, walk, move->callee);

	result.call = walk->move + 1;
	return argument ? *argument : result;
}

/* The callee may also have been reached through functions that nothing shows. */
static bool makes_call(const struct operation *op, const struct move *move, enum move_kind kind)
{
	const struct symbol *callee = move->callee ? move->callee->function : NULL;

	if (move->kind != kind && (move->kind != MOVE_CALL || move->from || move->to))
		return false;
	if (move->from || move->to)
		return move->from ? op->address == move->from : op->next == move->to;

	return !op->target || (callee && op->target == callee->start) ||
	       (kind == MOVE_TAIL_CALL && move->kind == kind && !function_is_watched(op->target));
}

/* Return true if the call at @op may have happened, although no move shows it. */
static bool may_be_unseen(const struct ways *ways, const struct operation *op,
			  const struct move *move)
{
	return ways->is_lenient || !move->after_gap || !function_is_watched(op->target);
}

static void note_arguments(struct ways *ways, const struct walk *walk)
{
	struct arguments **passed = &ways->passed[walk->site - ways->function->sites];
	struct arguments now = machine_arguments(&walk->machine);

	if (!*passed) {
		*passed = checked(malloc(sizeof(now)));
		**passed = now;
	}

	for (int i = 0; i < NR_ARGUMENTS; i++)
		if (!(now.known & _BITUL(i)) || now.values[i] != (*passed)->values[i])
			(*passed)->known &= ~_BITUL(i);
}

/* Return false if @walk cannot go on. */
static bool step_call(struct ways *ways, struct walk *walk, const struct move *move)
{
	const struct operation *op = &walk->site->op;
	bool is_seen = makes_call(op, move, MOVE_CALL);
	bool is_unseen = (!is_seen || (is_in_gap(ways, move) && op->target)) &&
			 may_be_unseen(ways, op, move);
	struct walk other = *walk;

	note_arguments(ways, walk);
	if (is_seen) {
		machine_call(&other.machine, op, result_of(ways, walk, move));
		other.move++;
		other.site = walk->site->next;
	}
	if (is_seen && is_unseen)
		add_edge(ways, &other, NULL, false, other.site);

	if (is_unseen) {
		machine_call(&walk->machine, op, unseen_result(op));
		walk->is_doubtful |= move->after_gap &&
				     (!op->target || function_is_watched(op->target));
		walk->site = walk->site->next;
	} else {
		*walk = other;
	}
	return is_seen || is_unseen;
}

static void step_out(struct ways *ways, struct walk *walk, const struct move *move)
{
	const struct operation *op = &walk->site->op;
	bool is_return = op->flow == FLOW_RETURN ||
			 (op->target && flow_on_arrival(op->target) == FLOW_RETURN);
	bool is_last = move->kind == MOVE_TAIL_CALL ||
		       (move->callee && move[1].kind == MOVE_RETURN);

	if (move->kind == MOVE_RETURN && move->from && move->from != op->address &&
	    !ways->is_lenient)
		return;

	note_arguments(ways, walk);
	if (is_return && move->kind == MOVE_RETURN) {
		end(ways, walk, walk->machine.registers[RAX]);
	} else if (!is_return && makes_call(op, move, MOVE_TAIL_CALL) && is_last) {
		end(ways, walk, result_of(ways, walk, move));
	} else if (!is_return && move->kind == MOVE_RETURN && may_be_unseen(ways, op, move)) {
		walk->is_doubtful |= !op->target;
		end(ways, walk, unseen_result(op));
	}
}

/* Take one side of a conditional jump or move, unless what is known rules that out. */
static void take_side(struct ways *ways, struct walk walk, bool holds, const struct site *to)
{
	const struct site *site = walk.site;
	enum truth truth = flags_test(&walk.machine.flags, &site->op);

	if (truth == !holds)
		return;

	for (int i = 0; i < NR_REGISTERS; i++) {
		struct value value = walk.machine.registers[i];

		walk.with_goal |= (value_is_goal(value, &ways->facts) && ways->facts.goal) << i;
	}

	if (truth == IS_OPEN)
		flags_assume(&walk.machine, &site->op, holds, &ways->facts);
	if (site->op.is_conditional_move)
		machine_move(&walk.machine, &site->op, holds, &ways->facts);

	if (to || !holds || site->nr_targets) {
		add_edge(ways, &walk, site, holds, to);
		return;
	}

	/* The jump leaves the function. The node at the jump itself stands for that side. */
	walk.from = add_edge(ways, &walk, site, holds, site);
	if (walk.from && next_move(ways, &walk))
		step_out(ways, &walk, next_move(ways, &walk));
}

static void step_branch(struct ways *ways, struct walk *walk, const struct move *move)
{
	const struct site *site = walk->site, *target = site->nr_targets ? site->targets[0] : NULL;

	if (is_in_gap(ways, move) || move->from == site->op.address)
		take_side(ways, *walk, true, target);
	if (is_in_gap(ways, move) || move->from != site->op.address)
		take_side(ways, *walk, false, site->next);
}

static void take_cases(struct ways *ways, const struct walk *walk)
{
	for (unsigned int i = 0; i < walk->site->nr_targets; i++) {
		struct walk other = *walk;

		add_edge(ways, &other, walk->site, true, walk->site->targets[i]);
	}
}

/* The record is right even where the code differs now, or the instruction has faulted. */
static void take_jump(struct ways *ways, struct walk *walk, const struct move *move)
{
	const struct site *site = walk->site, *to = function_site(ways->function, move->to);

	walk->move++;
	if (site->op.flow == FLOW_BRANCH && to) {
		take_side(ways, *walk, true, to);
	} else if (site->op.flow == FLOW_JUMP && site->nr_targets == 1) {
		walk->join = site;
		walk->site = to;
		run(ways, walk);
	} else {
		add_edge(ways, walk, site, true, to);
	}
}

/* Run one instruction. Return false if @walk has ended. */
static bool step(struct ways *ways, struct walk *walk, const struct move *move)
{
	const struct site *site = walk->site;

	switch (site->op.flow) {
	case FLOW_NEXT:
		if (site->op.is_conditional_move &&
		    machine_moves_goal(&walk->machine, &site->op, &ways->facts)) {
			take_side(ways, *walk, true, site->next);
			take_side(ways, *walk, false, site->next);
			return false;
		}

		if (site->op.is_helper_call && makes_call(&site->op, move, MOVE_CALL))
			walk->move++;
		machine_execute(&walk->machine, &site->op, &ways->facts);
		walk->site = site->next;
		return true;
	case FLOW_CALL:
		return step_call(ways, walk, move);
	case FLOW_BRANCH:
		step_branch(ways, walk, move);
		return false;
	case FLOW_JUMP:
		if (site->nr_targets > 1 && is_in_gap(ways, move))
			take_cases(ways, walk);
		walk->join = site;
		walk->site = site->targets[0];
		return site->nr_targets == 1 && is_in_gap(ways, move);
	case FLOW_RETURN:
	case FLOW_TAIL_CALL:
		step_out(ways, walk, move);
		return false;
	default:
		return false;
	}
}

static void run(struct ways *ways, struct walk *walk)
{
	const struct move *move, *last = NULL;

	for (; walk->site && (move = next_move(ways, walk)); last = move) {
		/* A callee with no known call site may be an interrupt's, so try without it. */
		if (move != last && move->kind == MOVE_CALL && !move->from && !move->to) {
			struct walk other = *walk;

			other.move++;
			add_edge(ways, &other, NULL, false, other.site);
		}

		if (!*ways->facts.steps_left) {
			ways->is_cut_short = true;
			return;
		}

		--*ways->facts.steps_left;
		if (move->kind == MOVE_JUMP && move->from == walk->site->op.address) {
			struct walk taken = *walk;

			take_jump(ways, &taken, move);
			if (!is_in_gap(ways, move))
				return;
		}

		if (!step(ways, walk, move))
			return;
	}
}

static void run_node(struct ways *ways, struct node *node)
{
	struct walk walk = {
		node->machine, node, node->site, NULL, node->move, node->is_doubtful, 0
	};

	run(ways, &walk);
}

static struct ways *search(const struct visit *visit, const struct facts *facts, bool is_lenient)
{
	struct ways *ways = checked(calloc(1, sizeof(*ways)));
	struct arguments arguments = facts->arguments;
	struct walk walk = {};

	ways->function = function_get(visit->function);
	ways->visit = visit;
	ways->facts = *facts;
	ways->is_lenient = is_lenient;
	ways->passed = checked(calloc(ways->function->nr_sites + 1, sizeof(*ways->passed)));

	if (visit->is_watched) {
		memcpy(arguments.values, visit->arguments, sizeof(arguments.values));
		arguments.known = _BITUL(NR_ARGUMENTS) - 1;
	}

	machine_enter(&walk.machine, &arguments);
	walk.site = ways->function->sites;
	if (walk.site)
		node_for(ways, &walk);

	for (size_t i = 0; i < ways->nr_nodes; i++)
		run_node(ways, ways->nodes[i]);
	return ways;
}

/*
 * The kernel skips the probes at times, as while a BPF map is being changed, and others may
 * stop the LBR. So if no way fits, and @may_be_lenient, allow for a gap before every move.
 */
struct ways *ways_find(const struct visit *visit, const struct facts *facts, bool may_be_lenient)
{
	struct ways *ways = search(visit, facts, facts->is_blind);

	if (ways->nr_endings || ways->is_cut_short || ways->is_lenient || !may_be_lenient)
		return ways;

	ways_free(ways);
	return search(visit, facts, true);
}

void ways_free(struct ways *ways)
{
	for (size_t i = 0; i < ways->nr_nodes; i++) {
		for (struct edge *edge; (edge = ways->nodes[i]->edges); free(edge))
			ways->nodes[i]->edges = edge->other;
		free(ways->nodes[i]);
	}

	for (size_t i = 0; i < ways->function->nr_sites; i++)
		free(ways->passed[i]);

	free(ways->passed);
	free(ways->nodes);
	free(ways->endings);
	free(ways);
}
