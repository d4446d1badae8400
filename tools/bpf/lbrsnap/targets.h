/* SPDX-License-Identifier: GPL-2.0 */
/* The first stage: choose the functions and tracepoints to probe. */
#ifndef LBRSNAP_TARGETS_H
#define LBRSNAP_TARGETS_H

#include "kernel.h"
#include "pieces.h"

/* targets.c */
#define MAX_TARGETS	10000

/* Each exit hook is followed by the entry hook of its kind, except for the last. */
enum hook {
	HOOK_FEXIT,
	HOOK_FENTRY,
	HOOK_FEXIT_MULTI,
	HOOK_FENTRY_MULTI,
	HOOK_KRETPROBE,
	HOOK_KPROBE,
	HOOK_KRETPROBE_MULTI,
	HOOK_KPROBE_MULTI,
	HOOK_RAW_TRACEPOINT,
	HOOK_TRACEPOINT,
	HOOK_URETPROBE,
	HOOK_UPROBE,
	HOOK_UPROBE_AT_RETURN,
};

struct target {
	char *name;
	__u64 address;		/* 0 for a tracepoint */
	struct object *program;	/* NULL in the kernel */
	__u64 size;		/* of a program's function, or 0 */
	struct signature signature;
	enum hook hook;
	bool reports;		/* false if it is only watched for --inside */
	bool by_name;		/* false if only a glob matched it */
	bool is_attached;
	int refusal;		/* the negative error from attaching, or 0 */
};

extern struct target *targets;
extern size_t nr_targets;

bool name_matches(const char *pattern, const char *name);
int targets_append(const struct target *new);
int targets_add(const char *pattern, bool reports);
int targets_choose(void);
bool targets_exclude(const char *name);
const struct target *targets_find(__u64 address);
bool target_has_result(const struct target *target);
bool target_fails_with_zero(const struct target *target);
bool target_can_fail(const struct target *target);
const char *targets_failing_results(void);
void targets_free(void);

/* user_targets.c */
int user_targets_add(const char *typed);

/* watched.c */
const __u64 *watched_choose(size_t *nr);
void watched_forget(void);
bool command_may_unload_modules(void);
bool function_is_watched(__u64 start);

/* syscalls.c */
enum argument_type {
	ARGUMENT_INT,
	ARGUMENT_DIRECTORY,	/* a descriptor that may be AT_FDCWD */
	ARGUMENT_LONG,
	ARGUMENT_MODE,
	ARGUMENT_POINTER,
	ARGUMENT_STRING,
	ARGUMENT_MAYBE_STRING,
	ARGUMENT_BUFFER,	/* bytes, whose number is the next argument */
};

const char *syscall_name(unsigned int number, bool is_32_bit);
int syscalls_choose(__u8 wanted[2][MAX_SYSCALLS], const char *typed);
char *syscall_kernel_name(const char *name);
bool syscall_fields(struct strings *fields, const char *own_name);
unsigned int syscall_arguments(enum argument_type types[NR_ARGUMENTS], const char *name);

/* scope.c */
int scope_load(void);
bool scope_has(const struct symbol *symbol);
const char *scope_options(void);

/* files.c */
int files_load(bool (*is_wanted)(const struct symbol *symbol));
bool files_have(const struct symbol *symbol);

/* unknown.c */
void explain_unknown_function(const char *name);
void explain_unknown_tracepoint(const char *name, const struct strings *known);
void explain_untraceable(const struct target *target);

#endif
