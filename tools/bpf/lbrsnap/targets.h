/* SPDX-License-Identifier: GPL-2.0 */
/* The first stage: choose the functions and tracepoints to probe. */
#ifndef LBRSNAP_TARGETS_H
#define LBRSNAP_TARGETS_H

#include "kernel.h"

/* targets.c */
#define MAX_TARGETS	10000

/* Each exit hook is followed by the entry hook of its kind. */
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
};

struct target {
	char *name;
	__u64 address;		/* 0 for a tracepoint */
	struct signature signature;
	enum hook hook;
	bool reports;		/* false if it is only watched for --inside */
	bool by_name;		/* false if only a glob matched it */
	bool is_attached;
	int refusal;		/* the negative error from attaching, or 0 */
};

extern struct target *targets;
extern size_t nr_targets;

int targets_add(const char *pattern, bool reports);
int targets_choose(void);
bool targets_exclude(const char *name);
const struct target *targets_find(__u64 address);
bool target_has_result(const struct target *target);
bool target_fails_with_zero(const struct target *target);
void targets_free(void);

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
