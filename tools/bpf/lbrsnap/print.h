/* SPDX-License-Identifier: GPL-2.0 */
/* The last stage: print paths and causes, as text or as JSON. */
#ifndef LBRSNAP_PRINT_H
#define LBRSNAP_PRINT_H

#include "crash.h"
#include "explain.h"
#include "options.h"
#include "user.h"

/* result.c */
#define RESULT_SIZE	24

unsigned int event_errno(const struct event *event);
/*
 * One end of a branch, or one frame of a stack. @symbol and @module are NULL if they are
 * unknown. For a program, @module is its path, and without a symbol @offset is that in the file.
 * @place is valid only until the next one is looked up.
 */
struct location {
	__u64 address, offset;
	const char *symbol, *module;
	const struct place *place;
	bool is_user;
};

struct location location_in_kernel(__u64 address, const struct symbol *symbol, bool is_return);
struct location location_of_end(const struct event *event, const struct path *path, unsigned int i,
				bool is_target);
const char *zero_name(const struct event *event);
bool format_result(char text[RESULT_SIZE], const struct event *event);
__u64 wall_clock_ns(const struct event *event);
const char *why_no_branches(const struct event *event, const struct path *path);
bool branch_is_shown(const struct path *path, unsigned int i);

/* report.c and json.c: with --summary, the caller must print the count before this output. */
void print_text(FILE *out, const struct hit *hit, const struct path *path);
void print_json(FILE *out, const struct hit *hit, const struct path *path);
void print_branches(FILE *out, const struct event *event, const struct path *path);
void print_branches_json(FILE *out, const struct event *event, const struct path *path);
void print_user_stack(FILE *out, const struct event *event, const struct user_stack *stack);
void print_user_stack_json(FILE *out, const struct event *event, const struct user_stack *stack);

/* show.c */
struct shown {
	__u64 nr_calls, nr_with_branches, nr_crashes;
};

const struct shown *shown(void);
bool show_has_enough(void);
void show_hit(const struct hit *hit);
void show_failure(const struct failure *failure, const void *pieces, size_t size);
void show_crash(const struct crash *crash);
void show_end(enum verb verb, int status);

/* args.c */
void args_print_text(FILE *out, const struct event *event);
void args_print_json(FILE *out, const struct event *event);

/* list.c */
void list_print(void);

/* summary.c */
void summary_add(const struct hit *hit, const struct path *path);
void summary_print(void);

/* deeper.c */
void deeper_note(const struct event *event, const struct path *path);
void deeper_suggest(void);

/* arguments.c: the caller must free the results. */
char *failure_name(const struct failure *failure, const struct diagnosis *diagnosis);
void failure_arguments(struct strings *texts, const struct failure *failure, const char *name);

/* why_text.c */
size_t explanation_count_shown(const struct explanation *explanation);
void explanation_via(struct strings *names, const struct explanation *explanation);
const char *diagnosis_doubt(const struct diagnosis *diagnosis);
const char *failure_note(const struct failure *failure, const struct diagnosis *diagnosis);
void print_explanation(FILE *out, const struct diagnosis *diagnosis);
void print_failed_call(FILE *out, const struct failure *failure, const struct diagnosis *diagnosis);
void print_diagnosis(FILE *out, const struct failure *failure, const struct diagnosis *diagnosis);

/* listing.c */
void list_instructions(struct strings *texts, __u64 address);

/* tree_print.c */
void print_tree(FILE *out, const struct visit *visit);
void print_tree_json(FILE *out, const struct visit *visit);
char *visit_result(const struct signature *signature, __u64 result);

/* why_json.c */
void print_explanation_json(FILE *out, const struct diagnosis *diagnosis);
void print_failure_json(FILE *out, const struct failure *failure,
			const struct diagnosis *diagnosis);

/* verdict.c */
void verdict_add(const struct failure *failure, const struct diagnosis *diagnosis);
void verdict_add_crash(const struct crash *crash);
void verdict_note_complaint(const struct failure *complaint);
void verdict_print(int status);

#endif
