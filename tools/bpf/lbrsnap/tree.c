// SPDX-License-Identifier: GPL-2.0
/*
 * Join the pieces of a path into a tree of visits, one for each call of a function.
 *
 * The entries and exits of watched functions are certain, and the records tell what happened
 * between them. Any number of records may be missing, up to all of them where there is no
 * LBR. The path is known to be whole only if a piece begins with the tracer's return to the
 * place at which the last one ended. Otherwise the next move is marked as following a gap.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "path.h"
#include "bpftrace/lbr/probe_site.h"

/* No kernel stack has room for more calls, and what walks a tree needs stack for each. */
#define MAX_NESTING	4096

/*
 * @top: the visit that is running.
 * @source: where the branch began that is now on its way through thunks.
 * @source_code: what lies there. If that record is missing, it counts as the tracer's.
 * @last_exit: the last entry or exit, if that was an exit.
 * @awaits_tail_caller: the exit of a tail caller comes next, in the same pass as @last_exit.
 * @nesting: the length of the longest chain of visits so far.
 */
struct builder {
	struct visit *top;
	__u64 source;
	enum code source_code;
	const struct piece *last_exit;
	bool awaits_tail_caller;
	unsigned int nesting;
};

static struct move *last_move(const struct visit *visit)
{
	return visit->nr_moves ? &visit->moves[visit->nr_moves - 1] : NULL;
}

static void settle(struct visit *visit, __u64 position)
{
	visit->position = position;
	visit->nr_settled = visit->nr_moves;
	visit->is_lost = false;
}

/* A tree also grows from the top, when a visit turns out to have a caller that was not seen. */
static void adopt(struct visit *caller, struct visit *callee)
{
	callee->parent = caller;
	caller->height = MAX(caller->height, callee->height + 1);
}

static void add_move(struct visit *visit, struct move move)
{
	move.after_gap = visit->is_lost && move.kind != MOVE_INTERRUPT;
	visit->moves = grow(visit->moves, visit->nr_moves, sizeof(move));
	visit->moves[visit->nr_moves++] = move;
	visit->has_ended |= move.kind == MOVE_RETURN;
	if (move.callee)
		adopt(visit, move.callee);
}

static void run(struct builder *builder, struct visit *visit)
{
	visit->depth = visit->parent ? visit->parent->depth + 1 : 0;
	builder->nesting = MAX(builder->nesting, visit->depth + visit->height);
	builder->top = visit;
}

static struct visit *push(struct builder *builder, const struct symbol *function, struct move move)
{
	move.callee = checked(calloc(1, sizeof(*move.callee)));
	move.callee->function = function;
	settle(move.callee, function ? function->start : 0);
	add_move(builder->top, move);
	run(builder, move.callee);
	return move.callee;
}

/* Return how @visit was entered. */
static const struct move *way_into(const struct visit *visit)
{
	return visit->parent ? last_move(visit->parent) : NULL;
}

/* Return true if nothing shows from where @visit was called. */
static bool is_adrift(const struct visit *visit)
{
	const struct move *move = way_into(visit);

	return move && move->kind != MOVE_TAIL_CALL && !move->from && !move->to &&
	       !visit->is_watched;
}

static bool is_over(const struct visit *visit)
{
	return visit->has_ended && visit->parent && !visit->is_watched;
}

/* End the running visit. Its caller runs on from a known place only if its return was seen. */
static void pop(struct builder *builder)
{
	struct visit *visit = builder->top, *caller = visit->parent;
	const struct move *call = way_into(visit);

	if (visit->has_ended && call->kind == MOVE_CALL && call->to)
		settle(caller, call->to);
	else
		caller->is_lost = true;

	if (!visit->has_ended) {
		visit->is_lost = true;
		add_move(visit, (struct move){ .kind = MOVE_RETURN });
	}

	if (call->kind == MOVE_TAIL_CALL && caller->parent) {
		caller->has_ended = true;
		caller->has_result = visit->has_result;
		caller->result = visit->result;
	}
	adopt(caller, visit);
	run(builder, caller);
}

static void pop_to(struct builder *builder, const struct visit *visit)
{
	while (builder->top != visit)
		pop(builder);
}

/* Make a visit of the function that has @address the running one. */
static struct visit *locate(struct builder *builder, __u64 address)
{
	const struct symbol *function = code_function(address);
	struct visit *visit;
	bool is_interrupt;

	for (visit = builder->top; visit->parent; visit = visit->parent) {
		if (visit->function == function && !visit->has_ended) {
			pop_to(builder, visit);
			if (!visit->has_ended)
				return visit;
		}
		if (visit->is_watched)
			break;
	}

	is_interrupt = code_handles_interrupts(function);
	while (is_over(builder->top) || (is_adrift(builder->top) && !is_interrupt))
		pop(builder);

	/* A watched function that has ended still waits for its exit, and calls nothing. */
	is_interrupt |= builder->top->has_ended;
	builder->top->is_lost = true;
	visit = push(builder, function,
		     (struct move){ .kind = is_interrupt ? MOVE_INTERRUPT : MOVE_CALL });
	visit->is_lost = true;
	return visit;
}

/* The running visit has returned to @address, and so have those that jumped to it. */
static void return_to(struct builder *builder, __u64 address)
{
	struct move *call, moved;
	struct visit *caller;

	do
		pop(builder);
	while (is_over(builder->top) && way_into(builder->top)->kind != MOVE_INTERRUPT);

	caller = builder->top;
	call = last_move(caller);
	if (call->kind == MOVE_CALL && call->to != address) {
		/* The visit was made from elsewhere than it seemed, perhaps by another function. */
		moved = (struct move){ .kind = MOVE_CALL, .to = address, .callee = call->callee };
		caller->nr_moves--;
		caller->is_lost = true;
		caller->position = 0;
		caller = locate(builder, address);
		add_move(caller, moved);
	}

	settle(locate(builder, address), address);
}

/* The tracer has returned to @address. If that is where it began, nothing is missing. */
static void resume(struct builder *builder, __u64 address)
{
	const struct symbol *function = code_function(address);
	struct visit *visit;
	bool is_at_start;

	/* The tracer calls some of the kernel's functions too, as when it is preempted. */
	if (function && address == function->start) {
		push(builder, function, (struct move){ .kind = MOVE_INTERRUPT });
		return;
	}

	visit = locate(builder, address);
	is_at_start = function && visit->position == function->start;
	if (address - visit->position > (is_at_start ? PAST_PROBE_SITE : 0)) {
		visit->is_lost = true;
		return;
	}

	for (size_t i = visit->nr_settled; i < visit->nr_moves; i++) {
		if (visit->moves[i].kind != MOVE_INTERRUPT)
			visit->moves[i] =
				(struct move){ MOVE_INTERRUPT, .callee = visit->moves[i].callee };
	}
	settle(visit, address);
}

static void jump(struct builder *builder, __u64 from, __u64 to)
{
	if (code_function(to) == builder->top->function)
		add_move(builder->top, (struct move){ MOVE_JUMP, .from = from, .to = to });
	else
		push(builder, code_function(to), (struct move){ MOVE_TAIL_CALL, .from = from });

	settle(builder->top, to);
}

static void enter_interrupt(struct builder *builder, __u64 from, __u64 to)
{
	struct visit *visit;
	bool was_lost;

	if (code_at(from) == CODE_KERNEL)
		locate(builder, from);

	was_lost = builder->top->is_lost;
	visit = push(builder, code_function(to), (struct move){ MOVE_INTERRUPT, .from = from });
	visit->interrupted.was_lost = was_lost;
	visit->interrupted.source = builder->source;
	visit->interrupted.source_code = builder->source_code;
}

static void leave_interrupt(struct builder *builder, __u64 to)
{
	struct visit *visit = builder->top;
	__u64 from;

	while (visit->parent && !visit->is_watched && way_into(visit)->kind != MOVE_INTERRUPT)
		visit = visit->parent;

	from = visit->parent && !visit->is_watched ? way_into(visit)->from : 0;
	if (from) {
		pop_to(builder, visit->parent);
		builder->top->is_lost = visit->interrupted.was_lost;
		builder->source = visit->interrupted.source;
		builder->source_code = visit->interrupted.source_code;
	}
	if (from == to)
		return;

	/* A fault in an access to user space goes on at that instruction's fixup. */
	builder->source_code = CODE_TRACER;
	if (from && code_at(from) == CODE_KERNEL && code_is_exception(visit->function))
		jump(builder, from, to);
	else
		builder->top->is_lost = true;
}

static void take_branch(struct builder *builder, __u64 from, __u64 to)
{
	const struct symbol *function = code_function(to);
	struct visit *visit = locate(builder, from);
	__u64 next;

	switch (code_branch_at(from, &next)) {
	case MOVE_RETURN:
		add_move(visit, (struct move){ MOVE_RETURN, .from = from, .to = to });
		return_to(builder, to);
		break;
	case MOVE_CALL:
		/* A static call that has no function returns straight from its thunk. */
		if (to != next)
			push(builder, function,
			     (struct move){ MOVE_CALL, .from = from, .to = next });
		break;
	default:
		jump(builder, from, to);
	}
}

/* A probed function returns to the tracer, and any function may call it. */
static void enter_tracer(struct builder *builder, __u64 from)
{
	struct visit *visit = builder->top;
	__u64 next;

	if (code_branch_at(from, &next) == MOVE_RETURN)
		add_move(locate(builder, from), (struct move){ MOVE_RETURN, .from = from });
	else if (!visit->is_lost && visit->function == code_function(from))
		settle(visit, next);
}

static void take_record(struct builder *builder, __u64 from, __u64 to)
{
	enum code from_code = code_at(from), to_code = code_at(to);

	if (to_code == CODE_INTERRUPT && code_function(from) != code_function(to)) {
		enter_interrupt(builder, from, to);
		return;
	}
	if (from_code == CODE_INTERRUPT_RETURN) {
		leave_interrupt(builder, to);
		return;
	}

	if (from_code != CODE_THUNK) {
		builder->source = from;
		builder->source_code = from_code;
	}

	if (to_code == CODE_THUNK)
		return;

	if (builder->source_code != CODE_TRACER && to_code == CODE_TRACER)
		enter_tracer(builder, builder->source);
	else if (builder->source_code != CODE_TRACER)
		take_branch(builder, builder->source, to);
	else if (to_code != CODE_TRACER)
		resume(builder, to);
}

/* The records may have shown the call already. */
static bool has_just_begun(const struct visit *visit, const struct symbol *function)
{
	for (size_t i = 0; i < visit->nr_moves; i++)
		if (visit->moves[i].kind != MOVE_INTERRUPT)
			return false;

	return visit->function == function && !visit->is_watched && visit->parent &&
	       way_into(visit)->from;
}

static void take_entry(struct builder *builder, const struct piece *piece, const __u64 *arguments)
{
	const struct symbol *function = code_function(code_address(piece->function));
	struct move move = { .kind = MOVE_CALL, .to = piece->return_address };
	struct visit *visit = builder->top;

	if (!has_just_begun(visit, function)) {
		if (code_is_exit_gate(move.to)) {
			/* The function that jumped here has had its return address replaced. */
			while (visit->parent && !visit->is_watched)
				visit = visit->parent;
			pop_to(builder, visit);
			move = (struct move){ .kind = MOVE_TAIL_CALL };
		} else if (code_at(move.to) == CODE_TRACER) {
			move = (struct move){ .kind = MOVE_INTERRUPT };
		} else {
			locate(builder, move.to);
		}
		builder->top->is_lost = true;
		visit = push(builder, function, move);
	}

	visit->is_watched = true;
	memcpy(visit->arguments, arguments, sizeof(visit->arguments));
	settle(visit, function ? function->start : 0);
}

static struct visit *end_visit(struct builder *builder, __u64 start, __u64 result)
{
	const struct symbol *function = code_function(start);
	struct visit *visit = builder->top;

	while (visit->parent && visit->function != function)
		visit = visit->parent;

	visit = visit->parent ? visit : locate(builder, start);
	pop_to(builder, visit);
	if (!visit->has_ended)
		add_move(visit, (struct move){ .kind = MOVE_RETURN });

	visit->has_result = true;
	visit->result = result;
	return visit;
}

/* A tail call hangs on the root if a watched function made it whose entry was lost. */
static bool has_watched_tail_caller(const struct visit *visit)
{
	for (; visit->parent && way_into(visit)->kind == MOVE_TAIL_CALL; visit = visit->parent)
		if (visit->parent->is_watched || !visit->parent->parent)
			return true;

	return false;
}

/*
 * After a tail call, the exit of the function that made it comes next. Since Linux 6.14 the
 * callee returns into the tracer for that. Earlier kernels report both exits in one pass, with
 * the final return address and the same records.
 */
static void take_exit(struct builder *builder, const struct piece *piece, __u64 result)
{
	const struct visit *visit = end_visit(builder, code_address(piece->function), result);

	if (code_at(piece->return_address) == CODE_TRACER) {
		pop(builder);
	} else if (has_watched_tail_caller(visit)) {
		pop(builder);
		builder->awaits_tail_caller = true;
	} else {
		return_to(builder, piece->return_address);
	}
}

/* If a tail caller's entry was lost, only equal records show that the two exits are one pass. */
static bool repeats_last_exit(const struct builder *builder, const struct piece *piece)
{
	const struct piece *last = builder->last_exit;
	size_t nr;

	if (!last || piece->kind != PIECE_EXIT || piece->return_address != last->return_address)
		return false;

	nr = MIN(piece->nr_records, last->nr_records);
	return builder->awaits_tail_caller ||
	       (nr && piece->function != last->function &&
		!memcmp(piece->records, last->records, nr * sizeof(*last->records)));
}

/* Return the last callee of @caller if that is @function, and only seemed to return. */
static struct visit *unfinished_callee(const struct visit *caller, const struct symbol *function)
{
	const struct move *call = last_move(caller), *end;

	if (!call || call->kind != MOVE_CALL || call->callee->function != function ||
	    call->callee->has_result)
		return NULL;

	end = last_move(call->callee);
	return end->kind == MOVE_RETURN && !end->from ? call->callee : NULL;
}

/* @function has made a tail call that has just ended. Give it a visit if its entry was lost. */
static void restore_tail_caller(struct builder *builder, const struct symbol *function)
{
	struct move *call = last_move(builder->top);
	struct visit *callee, *visit;

	for (visit = builder->top; visit->parent; visit = visit->parent)
		if (visit->function == function)
			return;

	if (!call || !call->callee || call->kind == MOVE_INTERRUPT ||
	    (call->kind == MOVE_TAIL_CALL && builder->top->parent))
		return;

	callee = call->callee;
	if (callee->function == function) {
		run(builder, callee);
		return;
	}

	builder->top->nr_moves--;
	visit = unfinished_callee(builder->top, function);
	if (visit) {
		visit->nr_moves--;
		run(builder, visit);
	} else {
		builder->top->is_lost = call->after_gap;
		call->kind = MOVE_CALL;
		visit = push(builder, function, *call);
	}

	visit->is_lost = true;
	add_move(visit, (struct move){ .kind = MOVE_TAIL_CALL, .callee = callee });
	visit->has_ended = true;
}

static void take_piece(struct builder *builder, const struct piece *piece)
{
	const __u64 *words = (const __u64 *)&piece->records[piece->nr_records];
	bool repeats = repeats_last_exit(builder, piece);

	/* An interrupt within that pass has nothing new either. */
	if (builder->awaits_tail_caller && piece->kind == PIECE_RECORDS)
		return;

	if (repeats || (piece->kind == PIECE_EXIT && builder->last_exit &&
			code_is_exit_gate(builder->last_exit->return_address)))
		restore_tail_caller(builder, code_function(code_address(piece->function)));

	builder->awaits_tail_caller = false;
	if (piece->kind != PIECE_RECORDS)
		builder->last_exit = piece->kind == PIECE_EXIT ? piece : NULL;

	/* What runs first in a piece, if none of it is missing, is the rest of the last hit. */
	builder->top->is_lost = true;
	builder->source_code = CODE_TRACER;
	if (piece->kind == PIECE_ENTRY && piece->nr_records)
		code_note_tracer(code_address(piece->records[0].from));

	for (unsigned int i = repeats ? 0 : piece->nr_records; i--;)
		if (piece->records[i].from && piece->records[i].to)
			take_record(builder, code_address(piece->records[i].from),
				    code_address(piece->records[i].to));

	if (piece->kind == PIECE_ENTRY)
		take_entry(builder, piece, words);
	else if (piece->kind == PIECE_EXIT)
		take_exit(builder, piece, *words);
}

/* Return a visit without a function, whose moves lead to those that the pieces show. */
struct visit *tree_from_pieces(const void *pieces, size_t size)
{
	struct visit *root = checked(calloc(1, sizeof(*root)));
	struct builder builder = { .top = root };

	for (const struct piece *piece = pieces;
	     (const void *)piece < pieces + size && builder.nesting < MAX_NESTING;
	     piece = (const void *)&piece->records[piece->nr_records + piece->nr_words])
		take_piece(&builder, piece);

	pop_to(&builder, root);
	return root;
}

/* Do the same for one snapshot, taken as @function returned @result. Set @last to that visit. */
struct visit *tree_from_path(const struct path *path, __u64 function, __u64 result,
			     struct visit **last)
{
	struct visit *root = checked(calloc(1, sizeof(*root)));
	struct builder builder = { .top = root, .source_code = CODE_TRACER };
	const struct branch *branch = path->branches;

	for (; path->filter & PERF_SAMPLE_BRANCH_ANY && branch < path->branches + path->nr;
	     branch++)
		if (!branch->is_tracers && (__s64)(branch->record.from & branch->record.to) < 0)
			take_record(&builder, branch->record.from, branch->record.to);

	builder.top->is_lost = true;
	*last = end_visit(&builder, function, result);
	pop_to(&builder, root);
	return root;
}

/* Return a visit of which nothing is known. */
struct visit *tree_from_nothing(const struct symbol *function)
{
	struct visit *visit = checked(calloc(1, sizeof(*visit)));

	visit->function = function;
	visit->is_made_up = true;
	visit->is_lost = true;
	add_move(visit, (struct move){ .kind = MOVE_RETURN });
	return visit;
}

void tree_free(struct visit *visit)
{
	for (size_t i = 0; i < visit->nr_moves; i++)
		if (visit->moves[i].callee)
			tree_free(visit->moves[i].callee);
	free(visit->moves);
	free(visit);
}

/* The LBR is stopped and wiped on the way through a task switch, so that counts as one gap. */
bool visit_is_task_switch(const struct visit *visit)
{
	return visit->function && !strcmp(visit->function->name, TASK_SWITCH);
}

/* Count the gaps in @visit and its callees, but not those in interrupts. */
size_t tree_count_gaps(const struct visit *visit)
{
	size_t nr = 0;

	if (visit_is_task_switch(visit))
		return 1;

	for (const struct move *move = visit->moves; move < visit->moves + visit->nr_moves;
	     move++) {
		nr += move->after_gap;
		if (move->callee && move->kind != MOVE_INTERRUPT)
			nr += tree_count_gaps(move->callee);
	}
	return nr;
}
