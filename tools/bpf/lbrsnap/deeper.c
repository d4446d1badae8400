// SPDX-License-Identifier: GPL-2.0
/*
 * A function that fails may take so many branches afterwards that the LBR no longer has
 * the cause. Note such failures, and at the end suggest a command that looks deeper.
 */
#include <stdlib.h>
#include <string.h>

#include "options.h"
#include "print.h"

#define MAX_SEEN	64
#define MAX_SUGGESTED	64

/*
 * @failed lists the functions whose records did not reach back to their start, and
 * @seen lists the functions that appear in those records.
 */
static struct strings seen, failed;

static void note(struct strings *names, const struct symbol *symbol)
{
	if (symbol && symbol_is_function(symbol) && names->nr < MAX_SEEN &&
	    !strings_have(names, symbol->name))
		strings_add(names, symbol->name);
}

void deeper_note(const struct event *event, const struct path *path)
{
	const struct target *target = &targets[event->target];

	if (!(event->error || zero_name(event)) || !path->nr || !path->start_is_known ||
	    path->start >= 0 || path->interrupted || options->last)
		return;

	note(&failed, symbols_find(target->address));
	for (unsigned int i = path->nr; i--;)
		if (!path->branches[i].is_tracers)
			note(&seen, path->branches[i].from);
}

/* Watching a function wastes its caller's records, so suggest only those that can fail. */
static void suggest(struct strings *names, const char *name)
{
	const struct symbol *symbol = symbols_find_name(name);
	struct signature signature;

	if (!symbol || targets_find(symbol->start) || strings_have(names, name) ||
	    names->nr == MAX_SUGGESTED || function_is_notrace(name) || targets_exclude(name))
		return;

	signature_find(&signature, symbol);
	if (signature.errors)
		strings_add(names, name);
}

static void find_suggestions(struct strings *names)
{
	struct strings callees = {};

	for (size_t i = 0; i < seen.nr; i++)
		suggest(names, seen.items[i]);

	/*
	 * The function that failed first may no longer be in the records. Its caller is
	 * likely to be one of the functions found so far, so suggest their callees too.
	 */
	for (size_t i = 0; i < failed.nr + names->nr; i++) {
		const struct symbol *caller = symbols_find_name(i < failed.nr ? failed.items[i] :
								names->items[i - failed.nr]);

		if (caller)
			calls_add_callees(&callees, caller);
	}
	for (size_t i = 0; i < callees.nr; i++)
		suggest(names, callees.items[i]);

	strings_free(&callees);
}

static void print_words(char * const *words, size_t nr)
{
	for (size_t i = 0; i < nr; i++) {
		fputc(' ', stderr);
		print_shell_word(stderr, words[i]);
	}
}

static void print_command(const struct strings *more_inside)
{
	fputs("  lbrsnap trace", stderr);
	print_words(options->targets.items, options->targets.nr);
	print_words(options->as_typed.items, options->as_typed.nr);

	/*
	 * With no function to suggest, record only returns. The ring then reaches much
	 * further back, and shows callees that were called through a pointer, which
	 * debug info cannot name.
	 */
	if (!more_inside->nr)
		fputs(" --filter any_ret", stderr);
	if (options->inside.nr || more_inside->nr)
		fputs(" --inside", stderr);
	print_words(options->inside.items, options->inside.nr);
	print_words(more_inside->items, more_inside->nr);

	if (options->command)
		fputs(" --", stderr);
	for (char **word = options->command; word && *word; word++)
		print_words(word, 1);
	fputc('\n', stderr);
}

void deeper_suggest(void)
{
	struct strings more_inside = {};

	if (!failed.nr)
		return;

	/* --inside does not go with these two. */
	if (!options->by_null && !options->by_false)
		find_suggestions(&more_inside);
	if (more_inside.nr || options->filter & PERF_SAMPLE_BRANCH_ANY) {
		complain("the records may not reach the cause in %s. To look deeper:",
			 failed.items[0]);
		print_command(&more_inside);
	}
	strings_free(&more_inside);
}
