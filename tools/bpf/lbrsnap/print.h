/* SPDX-License-Identifier: GPL-2.0 */
/* The last stage: print paths and causes, as text or as JSON. */
#ifndef LBRSNAP_PRINT_H
#define LBRSNAP_PRINT_H

#include "explain.h"

/* result.c */
#define RESULT_SIZE	24
#define NS_PER_SECOND	1000000000ULL

const char *error_name(unsigned int error);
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

#endif
