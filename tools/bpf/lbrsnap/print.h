/* SPDX-License-Identifier: GPL-2.0 */
/* The last stage: print paths and causes, as text or as JSON. */
#ifndef LBRSNAP_PRINT_H
#define LBRSNAP_PRINT_H

#include "explain.h"

/* result.c */
#define RESULT_SIZE	24
#define NS_PER_SECOND	1000000000ULL

const char *zero_name(const struct event *event);
bool format_result(char text[RESULT_SIZE], const struct event *event);
__u64 wall_clock_ns(const struct event *event);
const char *why_no_branches(const struct event *event, const struct path *path);
bool branch_is_shown(const struct path *path, unsigned int i);

/* report.c and json.c: with --summary, the caller must print the count before this output. */
void print_text(FILE *out, const struct hit *hit, const struct path *path);
void print_json(FILE *out, const struct hit *hit, const struct path *path);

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
void verdict_note_complaint(const struct failure *complaint);
void verdict_print(int status);

#endif
