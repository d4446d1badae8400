/* SPDX-License-Identifier: GPL-2.0 */
/* The code of one function, and the ways through it that fit what was seen. */
#ifndef LBRSNAP_FUNCTION_H
#define LBRSNAP_FUNCTION_H

#include "explain.h"
#include "machine.h"

/*
 * function.c
 *
 * @targets: where the operation can go other than to the next one, within the function.
 * @live: the registers that may still be read from here on.
 * @common: what holds here however the function got here, if ways meet or part here.
 */
struct site {
	struct operation op;
	struct site *next;
	struct site **targets;
	unsigned int nr_targets;
	unsigned int live;
	bool is_target;
	struct machine *common;
};

/* @sites has the function's own code in order, and then its cold part. */
struct function {
	const struct symbol *symbol;
	struct site *sites;
	size_t nr_sites, nr_hot;
	struct facts common_facts;
	struct function *older;
};

struct function *function_get(const struct symbol *symbol);
struct site *function_site(const struct function *function, __u64 address);
void functions_trim(unsigned int generation);

/* common.c */
void common_state(struct machine *machine, struct function *function, const struct site *site,
		  const struct facts *facts);
struct value unseen_result(const struct operation *op);

/*
 * ways.c
 *
 * The ways form a graph. An edge is one decision of a conditional jump or move, and a node is
 * the state after it.
 *
 * @call: the callee on whose result the decision depends, as in struct flags.
 * @with_goal: a mask of the registers that already held the goal before the decision.
 * @join: the last unconditional jump on the way to the decision, or NULL.
 * @other: the next edge into the same node.
 */
struct edge {
	struct node *from, *to;
	const struct site *site, *join;
	bool holds;
	__u32 call;
	unsigned int with_goal;
	struct edge *other;
};

/*
 * @is_doubtful: whether the way needs an indirect call that no probe has seen.
 * @onward: decide.c's note of one edge by which the way goes on to an ending.
 */
struct node {
	struct machine machine;
	const struct site *site;
	size_t move;
	bool is_doubtful;
	struct edge *edges;
	struct node *same_bucket;
	struct edge *onward;
	const void *seen_for;
};

/* A way on which the function returns @value, which may be the goal */
struct ending {
	struct node *node;
	struct value value;
	bool is_doubtful;
};

#define NR_BUCKETS	1024

/*
 * @is_cut_short: whether the search gave some ways up, because there were too many.
 * @has_other_endings: whether a way that fits the moves returns something else than the goal.
 * @passed: for each site that is a call, the arguments that were the same on all ways.
 */
struct ways {
	struct function *function;
	const struct visit *visit;
	struct facts facts;
	struct ending *endings;
	size_t nr_endings;
	bool is_cut_short, has_other_endings;
	struct arguments **passed;

	bool is_lenient;
	struct node **nodes, *buckets[NR_BUCKETS];
	size_t nr_nodes;
};

struct ways *ways_find(const struct visit *visit, const struct facts *facts, bool may_be_lenient);
void ways_free(struct ways *ways);

/* decide.c: @found gets each edge that may have chosen the result, or NULL if none did. */
void decide(struct ways *ways, const struct ending *ending,
	    void (*found)(void *context, const struct edge *edge), void *context);

#endif
