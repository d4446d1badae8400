/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRSNAP_H
#define LBRSNAP_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#include "event.h"

/* As env(1) and timeout(1), to stay apart from the command's own statuses */
#define EXIT_TOOL_FAILED	125
#define EXIT_CANNOT_RUN		126
#define EXIT_NOT_FOUND		127

/* message.c */
void print_escaped(FILE *out, const char *text);
void complain(const char *fmt, ...) __attribute__((format(printf, 1, 2)));

/* function.c */
struct function {
	char *name;
	unsigned int nr_args;
	unsigned int ret_size;	/* 0 if there is no value to show */
	bool ret_signed;
	bool ret_pointer;
};

int function_find(struct function *function, const char *name);

/* symbols.c */
struct symbol {
	__u64 start, end;
	char *name;
	char *module;		/* NULL in vmlinux */
};

struct symbols {
	struct symbol *table;
	size_t nr;
};

int symbols_load(struct symbols *symbols);
const struct symbol *symbols_find(const struct symbols *symbols, __u64 address);
void symbols_free(struct symbols *symbols);

/* lbr.c */
#define MAX_CORE_PMUS	4

struct lbr_events {
	int fds[MAX_CORE_PMUS];
	int nr;
};

int lbr_arm(struct lbr_events *events, pid_t pid);
void lbr_disarm(struct lbr_events *events);

/* command.c */
struct command {
	pid_t pid;
	int pidfd;
	int gate;		/* the child runs exec() on a byte from here */
	struct lbr_events lbr;
};

int command_prepare(struct command *command, char **argv);
int command_start(struct command *command);
int command_finish(struct command *command);

/* report.c */
void report_call(const struct event *event, const struct function *function,
		 const struct symbols *symbols);

/* trace.c */
int trace(const char *function_name, char **argv);

#endif
