// SPDX-License-Identifier: GPL-2.0
/*
 * Decide whether a callee's failure is why a function further up failed with the same error.
 *
 * The equal numbers prove nothing: the caller may have tolerated the failure and then
 * failed by itself, or it may have been cleaning up after its own failure. The records
 * rarely cover the way between the two returns. So this file follows every way through
 * the callers' code that is open once the callee has returned that error, and collects
 * what the outermost function can then return. The records rule out the ways that end
 * otherwise than they show.
 */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "explain.h"
#include "machine.h"

#define MAX_INSTRUCTIONS	200000

/* A caller is entered in its middle, so its slots lie up to this far above the stack pointer. */
#define ROOM_FOR_FRAME		4096

enum outcome {
	PASSES_ON	= 1 << 0,	/* the callee's error */
	SAME_ERROR	= 1 << 1,	/* a constant with the same number */
	OTHER_ERROR	= 1 << 2,	/* These two cannot be the way that was taken. */
	NO_ERROR	= 1 << 3,
	EARLIER_VALUE	= 1 << 4,	/* as after: err = -EINVAL; if (callee()) goto out; */
	NEW_VALUE	= 1 << 5,
	MAY_PASS_ON	= 1 << 6,	/* an unknown value that may come from the callee's */
};

/* @contradiction is a jump that this way last decided otherwise than the records show, or 0. */
struct state {
	struct machine machine;
	__u64 address;
	__u64 frame;
	__u64 contradiction;
};

struct search {
	const struct path *path;
	const __u64 *frames;
	size_t nr_frames;
	struct facts facts;
	unsigned int outcomes;
	unsigned int nr_steps;
	void *seen;
	struct state **pending;
	size_t nr_pending;
};

static int by_bytes(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct state));
}

/* Any other value would only multiply the states, as it cannot be an error or a flag. */
static void simplify(struct machine *machine, const struct facts *facts)
{
	struct machine before = *machine;

	state_blur(machine, facts, false);
	machine->flags =
		(struct flags){ .known = before.flags.known, .holding = before.flags.holding };
	for (int i = 0; i < NR_REGISTERS; i++) {
		struct value *value = &machine->registers[i];

		if (!before.registers[i].knowledge &&
		    !origin_is_instruction(before.registers[i].origin))
			*value = before.registers[i];
		else
			value->origin = 0;
		value->is_not_goal &= i == RAX;
	}
}

static void add_state(struct search *search, struct state state)
{
	struct state *copy;

	simplify(&state.machine, &search->facts);
	if (tfind(&state, &search->seen, by_bytes))
		return;

	copy = checked(malloc(sizeof(*copy)));
	*copy = state;
	checked(tsearch(copy, &search->seen, by_bytes));
	search->pending = grow(search->pending, search->nr_pending, sizeof(*search->pending));
	search->pending[search->nr_pending++] = copy;
}

static enum outcome outcome_of(const struct machine *machine, const struct facts *facts)
{
	struct value result = machine->registers[RAX];

	if (value_is_goal(result, facts))
		return result.call ? PASSES_ON : SAME_ERROR;
	if (value_has(result, sizeof(int)))
		return (__s32)result.number < 0 ? OTHER_ERROR : NO_ERROR;
	if (result.is_not_goal)
		return OTHER_ERROR;
	if (result.origin - ORIGIN_OF_REGISTER(0) < NR_REGISTERS)
		return EARLIER_VALUE;

	return machine->has_escaped || result.call ? MAY_PASS_ON : NEW_VALUE;
}

static bool has_callees_result(const struct machine *machine)
{
	bool has_it = machine->has_escaped;

	for (int i = 0; i < NR_REGISTERS; i++)
		has_it |= machine->registers[i].call;
	for (int i = 0; i < NR_CELLS; i++)
		has_it |= machine->cells[i].value.call;
	return has_it;
}

/* Go up into the caller, which sees only the return register and its own earlier values. */
static void enter_caller(struct machine *machine)
{
	struct machine callees = *machine;

	machine_enter(machine, &(struct arguments){});
	machine->registers[RSP].number = -ROOM_FOR_FRAME;
	machine->registers[RAX] = callees.registers[RAX];
	machine->has_escaped = callees.has_escaped;
}

static void leave_frame(struct search *search, struct state state)
{
	if (++state.frame == search->nr_frames) {
		if (!state.contradiction)
			search->outcomes |= outcome_of(&state.machine, &search->facts);
		return;
	}

	enter_caller(&state.machine);
	state.address = search->frames[state.frame];
	add_state(search, state);
}

static void jump(struct search *search, struct state state, const struct operation *op)
{
	enum flow flow = op->flow == FLOW_BRANCH ? flow_on_arrival(op->target) : op->flow;

	state.address = op->target;
	if (flow == FLOW_TAIL_CALL)
		machine_call(&state.machine, op, (struct value){});

	if (flow == FLOW_JUMP)
		add_state(search, state);
	else
		leave_frame(search, state);
}

/* Return whether the conditional jump at @address was taken the last time that it ran. */
static enum truth last_decision(const struct path *path, __u64 address)
{
	for (unsigned int i = path && path->filter & PERF_SAMPLE_BRANCH_ANY ? path->nr : 0; i--;) {
		const struct branch *branch = &path->branches[i];

		if (branch->record.from == address)
			return IS_TRUE;
		if (i && branch->from && branch[-1].to == branch->from &&
		    branch[-1].record.to <= address && address < branch->record.from)
			return IS_FALSE;
	}

	return IS_OPEN;
}

static struct state take_side(const struct search *search, struct state state, __u64 address,
			      enum truth decision)
{
	enum truth recorded = last_decision(search->path, address);

	if (recorded == decision && state.contradiction == address)
		state.contradiction = 0;
	else if (recorded != IS_OPEN && recorded != decision && !state.contradiction)
		state.contradiction = address;

	return state;
}

/* Run one instruction. Return false if the way does not go on with the next one. */
static bool step(struct search *search, struct state *state)
{
	struct operation op;
	struct state other;
	enum truth truth;

	operation_decode(&op, state->address);
	truth = flags_test(&state->machine.flags, &op);
	state->address = op.next;

	switch (op.flow) {
	case FLOW_NEXT:
		if (!op.is_conditional_move || truth != IS_OPEN) {
			machine_execute(&state->machine, &op, &search->facts);
			return true;
		}

		other = *state;
		machine_move(&other.machine, &op, true, &search->facts);
		add_state(search, other);
		machine_move(&state->machine, &op, false, &search->facts);
		return true;
	case FLOW_CALL:
		machine_call(&state->machine, &op, (struct value){});
		return true;
	case FLOW_BRANCH:
		if (truth != IS_FALSE)
			jump(search, take_side(search, *state, op.address, IS_TRUE), &op);
		if (truth != IS_TRUE)
			add_state(search, take_side(search, *state, op.address, IS_FALSE));
		return false;
	case FLOW_JUMP:
	case FLOW_RETURN:
	case FLOW_TAIL_CALL:
		jump(search, *state, &op);
		return false;
	case FLOW_DEAD_END:
		return false;
	default:
		search->outcomes |= has_callees_result(&state->machine) ? MAY_PASS_ON : NEW_VALUE;
		return false;
	}
}

/* Return the outcomes that are possible if the callee returns @result. */
static unsigned int explore(struct search search, struct value result)
{
	struct state state = { .machine.registers[RAX] = result, .frame = -1 };

	leave_frame(&search, state);
	while (search.nr_pending && !(search.outcomes & MAY_PASS_ON)) {
		state = *search.pending[--search.nr_pending];

		/* After a new value, only a way that passes the error on changes the verdict. */
		if (search.outcomes & NEW_VALUE && !has_callees_result(&state.machine))
			continue;

		while (++search.nr_steps < MAX_INSTRUCTIONS && step(&search, &state))
			;
		if (search.nr_steps >= MAX_INSTRUCTIONS)
			search.outcomes |= MAY_PASS_ON;
	}

	tdestroy(search.seen, free);
	free(search.pending);
	return search.outcomes;
}

/*
 * The callee returned @result to @frames[0], which returned to @frames[1], and so on. The
 * function that has the last of the @nr frames failed with @error, and @path led to that.
 */
enum blame blame_callee(const __u64 *frames, size_t nr, __u64 result, unsigned int error,
			const struct path *path)
{
	struct search search = {
		.frames = frames,
		.nr_frames = nr,
		.facts = { .goal = -(__u64)error, .goal_size = sizeof(int) },
	};
	struct value failure = value_known(result, 0);
	unsigned int outcomes;

	failure.call = UNSEEN_CALL;
	outcomes = explore(search, failure);

	/* If the failure left no other way, it is the cause unless any result leads there. */
	if ((outcomes & ~OTHER_ERROR) == SAME_ERROR || outcomes == EARLIER_VALUE)
		return explore(search, (struct value){}) != outcomes ? IS_CAUSE : IS_NOT_CAUSE;

	search.path = path;
	if (outcomes & (PASSES_ON | MAY_PASS_ON) && outcomes != PASSES_ON)
		outcomes = explore(search, failure);

	outcomes &= ~(OTHER_ERROR | NO_ERROR);
	if (outcomes == PASSES_ON)
		return IS_CAUSE;

	return !outcomes || outcomes & (PASSES_ON | MAY_PASS_ON) ? MAY_BE_CAUSE : IS_NOT_CAUSE;
}
