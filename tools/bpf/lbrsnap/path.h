/* SPDX-License-Identifier: GPL-2.0 */
/* The third stage: turn the records into the kernel's path. */
#ifndef LBRSNAP_PATH_H
#define LBRSNAP_PATH_H

#include "targets.h"

/* path.c */
struct branch {
	struct perf_branch_entry record;
	const struct symbol *from, *to;	/* NULL for an address without a name */
	bool is_tracers;
};

/*
 * A path is a snapshot in which each record is marked as the kernel's or the tracer's.
 *
 * @branches: the records, oldest first.
 * @nr_tracers: how many of the records are the tracer's.
 * @nr_newest_tracers: how many of those are newer than all of the kernel's records.
 *   They were wasted on the way from the hook to the snapshot.
 * @start: the index of the branch into the traced function, or -1 if none was found.
 * @start_is_known: whether this hook and filter can show that branch at all. If they
 *   cannot, a @start of -1 does not mean that the records end too soon.
 * @interrupted: whether an interrupt or a page fault shows in the records.
 * @is_user: whether the branches are a program's. They then have no symbols, and user.c
 *   describes their addresses.
 * @filter: the kinds of branches that the LBR was recording.
 */
struct path {
	struct branch branches[MAX_RECORDS];
	unsigned int nr;
	unsigned int nr_tracers;
	unsigned int nr_newest_tracers;
	int start;
	bool start_is_known;
	bool interrupted;
	bool is_user;
	__u64 filter;
};

unsigned int path_count_valid(const struct event *event);
void path_build(struct path *path, const struct event *event);
bool path_is_probes_call(__u64 frame, const struct event *event);
bool path_is_tracers_frame(__u64 frame, const struct event *event);

/* user_path.c */
bool is_user_branch(const struct perf_branch_entry *record);
void user_path_build(struct path *path, const struct event *event, const struct target *target);

/* code.c */
enum code {
	CODE_KERNEL,
	CODE_THUNK,
	CODE_TRACER,		/* and any code that has no name */
	CODE_INTERRUPT,		/* the first instruction of an interrupt or an exception */
	CODE_INTERRUPT_RETURN,
};

enum move_kind { MOVE_JUMP, MOVE_CALL, MOVE_TAIL_CALL, MOVE_INTERRUPT, MOVE_RETURN };

__u64 code_address(__u32 low_half);
unsigned int code_catch_up(void);
unsigned int code_generation(void);
void code_note_tracer(__u64 address);
enum code code_at(__u64 address);
const struct symbol *code_function(__u64 address);
bool code_is_exception(const struct symbol *symbol);
bool code_handles_interrupts(const struct symbol *symbol);
bool code_is_exit_gate(__u64 address);
enum move_kind code_branch_at(__u64 address, __u64 *next);

/*
 * tree.c
 *
 * A move is one taken branch of a function. An address is 0 if it is not known.
 *
 * @after_gap: whether branches may be missing between the move before and this one.
 * @to: the target of a jump, or the return address of a call.
 */
struct move {
	enum move_kind kind;
	bool after_gap;
	__u64 from, to;
	struct visit *callee;
};

/*
 * A visit is one call of a function, from its start to its return or tail call.
 *
 * @is_watched: whether the function's probes have seen it, and so its @arguments.
 * @is_made_up: whether nothing has seen it.
 * @position, @nr_settled: the last place at which it is known to have been, and how many
 *   moves it had made by then. These and the other fields below them serve only tree.c.
 */
struct visit {
	const struct symbol *function;	/* NULL if the code has no name */
	struct visit *parent;
	struct move *moves;
	size_t nr_moves;
	__u64 arguments[NR_ARGUMENTS];
	__u64 result;
	bool has_result, is_watched, is_made_up;

	__u64 position;
	size_t nr_settled;
	unsigned int depth, height;
	bool is_lost, has_ended;
	struct {
		__u64 source;
		enum code source_code;
		bool was_lost;
	} interrupted;
};

struct visit *tree_from_pieces(const void *pieces, size_t size);
struct visit *tree_from_path(const struct path *path, __u64 function, __u64 result,
			     struct visit **last);
struct visit *tree_from_nothing(const struct symbol *function);
bool visit_is_task_switch(const struct visit *visit);
size_t tree_count_gaps(const struct visit *visit);
void tree_free(struct visit *visit);

#endif
