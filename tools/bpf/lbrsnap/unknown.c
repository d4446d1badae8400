// SPDX-License-Identifier: GPL-2.0
/* Explain why a name cannot be traced, and suggest names that can. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "debuginfo.h"
#include "options.h"
#include "targets.h"

#define MAX_NEAR	5
#define MAX_NAME	128
#define MAX_TYPOS	3
#define FAR		1000

struct near_names {
	const char *wanted;
	const char *names[MAX_NEAR];	/* nearest first */
	size_t distances[MAX_NEAR];
	size_t nr;
};

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* Return the Levenshtein distance, or any larger number if the distance exceeds MAX_TYPOS. */
static size_t count_typos(const char *one, const char *other)
{
	size_t length = strlen(other), row[MAX_NAME];

	if (length >= MAX_NAME || labs((long)(strlen(one) - length)) > MAX_TYPOS)
		return FAR;

	for (size_t j = 0; j <= length; j++)
		row[j] = j;

	for (; *one; one++) {
		size_t diagonal = row[0]++, best = row[0];

		for (size_t j = 1; j <= length; j++) {
			size_t replace = diagonal + (tolower(*one) != tolower(other[j - 1]));

			diagonal = row[j];
			row[j] = smaller(replace, smaller(row[j], row[j - 1]) + 1);
			best = smaller(best, row[j]);
		}
		if (best > MAX_TYPOS)
			return FAR;
	}

	return row[length];
}

static void consider(struct near_names *near, const char *name)
{
	size_t length = strlen(near->wanted), distance = count_typos(near->wanted, name), i;

	if (distance > smaller(MAX_TYPOS, length / 3)) {
		if (!strcasestr(name, near->wanted))
			return;
		distance = MAX_TYPOS + strlen(name) - length;
	}

	for (i = 0; i < near->nr; i++)
		if (!strcmp(near->names[i], name))
			return;

	if (near->nr < MAX_NEAR)
		near->nr++;
	for (; i && near->distances[i - 1] > distance; i--) {
		if (i < MAX_NEAR) {
			near->names[i] = near->names[i - 1];
			near->distances[i] = near->distances[i - 1];
		}
	}
	if (i < MAX_NEAR) {
		near->names[i] = name;
		near->distances[i] = distance;
	}
}

static char *list_near(const struct near_names *near)
{
	struct strings names = { (char **)near->names, near->nr };
	char *list = strings_join(&names, ", ");
	char *text = format(near->nr ? " Near names: %s" : "%s", list);

	free(list);
	return text;
}

static char *list_near_functions(const char *name)
{
	struct near_names near = { .wanted = name };

	for (const struct symbol *symbol = NULL; (symbol = symbols_next(symbol));) {
		if (!symbol_is_function(symbol) || !strcmp(symbol->name, name) ||
		    starts_with(symbol->name, "__ia32_"))
			continue;
		consider(&near, symbol->name);
		if (starts_with(symbol->name, SYSCALL_PREFIX))
			consider(&near, symbol->name + strlen(SYSCALL_PREFIX));
	}

	return list_near(&near);
}

/* It is easy to forget the "--" before COMMAND, which then looks like another function. */
static bool looks_like_command(const char *name)
{
	char *directories = format("%s", getenv("PATH") ?: ""), *rest = directories;
	bool found = strchr(name, '/');

	while (!found && rest) {
		char *path = format("%s/%s", strsep(&rest, ":"), name);

		found = !access(path, X_OK);
		free(path);
	}

	free(directories);
	return found && !options->command && nr_targets;
}

void explain_unknown_function(const char *name)
{
	struct strings callers = {};
	char *text;

	if (is_glob(name)) {
		complain("no function matches '%s'. Is its module loaded?", name);
		return;
	}
	if (looks_like_command(name)) {
		complain("expected -- before '%s', which is no kernel function", name);
		return;
	}

	if (calls_find_inliners(&callers, name)) {
		text = strings_join(&callers, ", ");
		complain("%s is inlined, and has no code of its own. Trace a caller%s%s", name,
			 callers.nr ? ": " : ".", text);
	} else {
		bool could_tell = debuginfo_of_vmlinux();

		text = list_near_functions(name);
		complain("no function '%s': misspelt, %sor in a module not loaded?%s", name,
			 could_tell ? "" : "inlined, ", text);
	}

	strings_free(&callers);
	free(text);
}

void explain_unknown_tracepoint(const char *name, const struct strings *known)
{
	struct near_names near = { .wanted = name };
	char *text;

	for (size_t i = 0; i < known->nr; i++)
		consider(&near, known->items[i]);

	text = list_near(&near);
	complain("no tracepoint '%s'.%s", name, text);
	free(text);
}

void explain_untraceable(const struct target *target)
{
	int err = target->refusal;
	char *near;

	if (err == -EMFILE) {
		complain("too many open files at %s. Narrow the globs, or raise ulimit -Hn.",
			 target->name);
	} else if (target->address && function_is_notrace(target->name)) {
		near = list_near_functions(target->name);
		complain("%s is notrace, so the kernel lets nothing probe it. Try its caller.%s",
			 target->name, near);
		free(near);
	} else if (err == -ENOENT && target->address) {
		complain("cannot trace %s: that needs CONFIG_KPROBE_EVENTS", target->name);
	} else {
		complain("the kernel refuses a probe on %s: %s. Try its caller.", target->name,
			 strerror(-err));
	}
}
