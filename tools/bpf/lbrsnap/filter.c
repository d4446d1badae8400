// SPDX-License-Identifier: GPL-2.0
/*
 * A filter says which kinds of branches the LBR records. Convert between its bits and
 * the names that "perf record -j" uses.
 */
#include <stdlib.h>
#include <strings.h>

#include "options.h"

#define RINGS		PERF_SAMPLE_BRANCH_PLM_ALL
#define DETAILS		(PERF_SAMPLE_BRANCH_NO_FLAGS | PERF_SAMPLE_BRANCH_NO_CYCLES | \
			 PERF_SAMPLE_BRANCH_TYPE_SAVE)

/* Where a bit has two names, the first is perf's and is printed. The second is the kernel's. */
static const struct {
	const char *name;
	__u64 bit;
} names[] = {
	{ "any",	PERF_SAMPLE_BRANCH_ANY },
	{ "any_call",	PERF_SAMPLE_BRANCH_ANY_CALL },
	{ "any_ret",	PERF_SAMPLE_BRANCH_ANY_RETURN },
	{ "any_return",	PERF_SAMPLE_BRANCH_ANY_RETURN },
	{ "call",	PERF_SAMPLE_BRANCH_CALL },
	{ "ind_call",	PERF_SAMPLE_BRANCH_IND_CALL },
	{ "cond",	PERF_SAMPLE_BRANCH_COND },
	{ "ind_jmp",	PERF_SAMPLE_BRANCH_IND_JUMP },
	{ "ind_jump",	PERF_SAMPLE_BRANCH_IND_JUMP },
	{ "stack",	PERF_SAMPLE_BRANCH_CALL_STACK },
	{ "call_stack",	PERF_SAMPLE_BRANCH_CALL_STACK },
	{ "abort_tx",	PERF_SAMPLE_BRANCH_ABORT_TX },
	{ "in_tx",	PERF_SAMPLE_BRANCH_IN_TX },
	{ "no_tx",	PERF_SAMPLE_BRANCH_NO_TX },
	{ "no_flags",	PERF_SAMPLE_BRANCH_NO_FLAGS },
	{ "no_cycles",	PERF_SAMPLE_BRANCH_NO_CYCLES },
	{ "save_type",	PERF_SAMPLE_BRANCH_TYPE_SAVE },
	{ "k",		PERF_SAMPLE_BRANCH_KERNEL },
	{ "kernel",	PERF_SAMPLE_BRANCH_KERNEL },
	{ "u",		PERF_SAMPLE_BRANCH_USER },
	{ "user",	PERF_SAMPLE_BRANCH_USER },
	{ "hv",		PERF_SAMPLE_BRANCH_HV },
};

char *filter_names(__u64 filter)
{
	struct strings found = {};
	char *text;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (filter & names[i].bit)
			strings_add(&found, names[i].name);
		filter &= ~names[i].bit;
	}

	text = strings_join(&found, ",");
	strings_free(&found);
	return text;
}

static __u64 bit_of(const char *name)
{
	char *all;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcasecmp(name, names[i].name))
			return names[i].bit;

	all = filter_names(~0ULL);
	complain("unknown branch type '%s'. Choose from: %s", name, all);
	exit(EXIT_TOOL_FAILED);
}

__u64 filter_parse(const char *list, __u64 default_ring)
{
	struct strings words = {};
	__u64 filter = 0;

	strings_add_list(&words, list);
	for (size_t i = 0; i < words.nr; i++)
		filter |= bit_of(words.items[i]);
	strings_free(&words);

	if (!(filter & RINGS))
		filter |= default_ring;
	if (!(filter & ~(RINGS | DETAILS)))
		filter |= PERF_SAMPLE_BRANCH_ANY;
	return filter;
}

/* Return true if two filters record different branches. Ignore bits that do not affect that. */
bool filter_differs(__u64 one, __u64 other)
{
	return (one ^ other) & ~(DETAILS | PERF_SAMPLE_BRANCH_HV | PERF_SAMPLE_BRANCH_HW_INDEX);
}
