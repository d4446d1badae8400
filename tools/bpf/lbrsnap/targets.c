// SPDX-License-Identifier: GPL-2.0
/* Turn the names and globs that the user typed into a list of functions and tracepoints. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "demangle.h"
#include "options.h"
#include "targets.h"

struct target *targets;
size_t nr_targets;

/* How many matches of the current pattern were left out because they may have no result */
static size_t nr_unsure;

/* How many of them were left out by --exclude, and how many by --file or --module */
static size_t nr_excluded, nr_elsewhere;

/* The globs of --exclude that have left something out */
static struct strings used_exclusions;

bool target_has_result(const struct target *target)
{
	return target->address ? !options->entry : target->signature.result_size;
}

/* Return true if --null or --false applies to @target. */
bool target_fails_with_zero(const struct target *target)
{
	return (options->by_null && target->signature.result_pointer) ||
	       (options->by_false && target->signature.result_bool);
}

bool target_can_fail(const struct target *target)
{
	return target_fails_with_zero(target) ||
	       (target->signature.errors && (options->by_error || !options->only_failures));
}

/* Name the types of results in which the options look for a failure. */
const char *targets_failing_results(void)
{
	if (options->by_error || !options->only_failures)
		return options->by_false ? "error numbers or bools" : "error numbers";
	if (options->by_null)
		return options->by_false ? "pointers or bools" : "pointers";
	return "bools";
}

const struct target *targets_find(__u64 address)
{
	for (size_t i = 0; i < nr_targets; i++)
		if (targets[i].address == address)
			return &targets[i];

	return NULL;
}

int targets_append(const struct target *new)
{
	for (struct target *old = targets; old < targets + nr_targets; old++) {
		if (old->address == new->address && old->program == new->program &&
		    (old->address || !strcmp(old->name, new->name))) {
			old->reports |= new->reports;
			old->by_name |= new->by_name;
			return 0;
		}
	}

	if (nr_targets == MAX_TARGETS) {
		complain("more than %d functions match. Narrow the globs.", MAX_TARGETS);
		return -1;
	}

	targets = grow(targets, nr_targets, sizeof(*targets));
	targets[nr_targets] = *new;
	targets[nr_targets++].name = format("%s", new->name);
	return 0;
}

static bool is_listed(const char * const *list, const char *name)
{
	while (*list && strcmp(*list, name))
		list++;
	return *list;
}

/*
 * A trampoline calls these functions before it checks for recursion, so a probe on one
 * of them would call itself until the stack overflows.
 */
static bool would_recurse(const char *name)
{
	static const char * const always[] = {
		"__rcu_read_lock", "__rcu_read_unlock", "migrate_disable", "migrate_enable",
		"preempt_count_add", "preempt_count_sub", "rcu_read_unlock_strict", NULL,
	};
	/*
	 * Before Linux 5.12, trampolines have no recursion check. The only guard is
	 * then the one in the tool's program, and these functions can run outside it.
	 */
	static const char * const on_old_kernels[] = {
		"bpf_get_smp_processor_id", "debug_smp_processor_id", "rcu_read_unlock_special",
		NULL,
	};

	return is_listed(always, name) ||
	       (is_listed(on_old_kernels, name) && !kernel_has_struct("bpf_run_ctx"));
}

/*
 * fentry and fexit find a function by name, and take the first of several that share
 * one. Clear the BTF ID of such targets, so that they get kprobes, which attach by
 * address. The parameters in BTF may be those of another one too.
 */
static void avoid_btf_for_namesakes(size_t first)
{
	size_t nr = nr_targets - first;
	struct namesakes {
		const char *name;
		struct target *target;
		unsigned int count;
	} *list = checked(calloc(nr + 1, sizeof(*list))), *found;

	for (size_t i = 0; i < nr; i++)
		list[i] = (struct namesakes){ targets[first + i].name, &targets[first + i], 0 };
	qsort(list, nr, sizeof(*list), by_string);

	for (const struct symbol *symbol = NULL; (symbol = symbols_next(symbol));) {
		found = bsearch(&symbol->name, list, nr, sizeof(*list), by_string);
		if (found)
			found->count++;
	}

	for (size_t i = 0; i < nr; i++) {
		found = bsearch(&list[i].name, list, nr, sizeof(*list), by_string);
		if (found->count > 1) {
			list[i].target->signature.btf_id = 0;
			list[i].target->signature.prototype = 0;
		}
	}
	free(list);
}

static const char *other_way(const struct target *target)
{
	if (!target->reports)
		return "its caller";
	if (target->signature.result_bool)
		return "--false";
	if (target->signature.result_pointer)
		return "--null";
	return target->signature.errors ? "--errors" : "its caller";
}

/* Return 1 if @symbol was added, 0 if it is an unsuitable match of a glob, or -1 on error. */
static int add_function(const struct symbol *symbol, struct target target)
{
	bool must_fail = options->only_failures || !target.reports;
	const char *verb = target.reports ? "trace" : "watch";

	target.name = (char *)symbol->name;
	target.address = symbol->start;
	signature_find(&target.signature, symbol);

	/* Another variant of the same function may still be of use. */
	if (target.signature.result_unsure && must_fail) {
		nr_unsure++;
		return 0;
	}

	if (!would_recurse(symbol->name) && (!must_fail || target_can_fail(&target)))
		return targets_append(&target) ?: 1;
	if (!target.by_name)
		return 0;

	if (would_recurse(symbol->name))
		complain("cannot %s %s: a probe there would crash the kernel. Try its caller.",
			 verb, symbol->name);
	else
		complain("cannot %s %s: it returns no %s. Try %s.", verb, symbol->name,
			 targets_failing_results(), other_way(&target));
	return -1;
}

/* The pattern "foo" also matches the compiler's variants of foo, such as foo.isra.0. */
bool name_matches(const char *pattern, const char *name)
{
	size_t length = strcspn(name, ".");
	char *base;
	bool matches;

	if (!is_glob(pattern))
		return !strcasecmp(pattern, name) ||
		       (!strncasecmp(pattern, name, length) && !pattern[length]);
	if (!name[length])
		return glob_matches(pattern, name);

	base = checked(strndup(name, length));
	matches = glob_matches(pattern, base) || glob_matches(pattern, name);
	free(base);
	return matches;
}

static bool is_part_of_another(const char *name)
{
	char *base = checked(strndup(name, strcspn(name, ".")));
	bool is_part = strstr(name, ".part.") && symbols_find_name(base);

	free(base);
	return is_part;
}

/* Add the functions that match @pattern, and increase @nr_matches and @nr_added accordingly. */
static int add_matching(const char *pattern, bool reports, bool anywhere, size_t *nr_matches,
			size_t *nr_added)
{
	struct target target = { .reports = reports, .by_name = !is_glob(pattern) };

	for (const struct symbol *symbol = NULL; (symbol = symbols_next(symbol));) {
		int added;

		if (!name_matches(pattern, symbol->name) || !symbol_is_function(symbol))
			continue;

		if (!anywhere && !scope_has(symbol)) {
			nr_elsewhere++;
			continue;
		}
		if (targets_exclude(symbol->name)) {
			nr_excluded++;
			continue;
		}

		/* foo calls foo.part.0, so tracing both would report such a call twice. */
		if (target.by_name && !strchr(pattern, '.') && is_part_of_another(symbol->name)) {
			complain("some callers of %s may go straight to %s. Name it to see them.",
				 pattern, symbol->name);
			continue;
		}

		added = add_function(symbol, target);
		if (added < 0)
			return -1;
		*nr_added += added;
		++*nr_matches;
	}

	return 0;
}

/* Return the name of the kernel function for a system call typed as "open" or "sys_open". */
static char *syscall_function(const char *name)
{
	char *own_name = syscall_kernel_name(strncasecmp(name, "sys_", 4) ? name : name + 4);
	char *function = format(SYSCALL_PREFIX "%s", own_name);

	free(own_name);
	return function;
}

/* Accept bpftrace's form, tracepoint:CATEGORY:NAME, by skipping its first part. */
static const char *tracepoint_pattern(const char *typed)
{
	return strchr(typed, ':') != strrchr(typed, ':') ? strchr(typed, ':') + 1 : typed;
}

/* A word of --exclude matches what it would select as a FUNCTION. */
static bool exclusion_matches(const char *typed, const char *name)
{
	char *pattern, *syscall;
	bool matches;

	if (strchr(name, ':'))
		return glob_matches(tracepoint_pattern(typed), name);

	pattern = checked(strndup(typed, strcspn(typed, "(")));
	syscall = syscall_function(pattern);
	matches = symbol_matches(name_matches, pattern, name) ||
		  symbol_matches(name_matches, typed, name) ||
		  ((!is_glob(pattern) || !strncasecmp(pattern, "sys_", 4)) &&
		   name_matches(syscall, name));
	free(syscall);
	free(pattern);
	return matches;
}

/* Return true if --exclude leaves out the function or tracepoint @name. */
bool targets_exclude(const char *name)
{
	bool found = false;

	for (size_t i = 0; i < options->excluded.nr; i++) {
		const char *glob = options->excluded.items[i];

		if (!exclusion_matches(glob, name))
			continue;
		if (!strings_have(&used_exclusions, glob))
			strings_add(&used_exclusions, glob);
		found = true;
	}

	return found;
}

static int add_functions(const char *typed, bool reports, bool anywhere)
{
	/* Drop any parentheses, so that the user can write foo() or open(2). */
	char *pattern = checked(strndup(typed, strcspn(typed, "(")));
	size_t nr_matches = 0, nr_added = 0, first = nr_targets;
	char *syscall = syscall_function(pattern);
	int err;

	nr_unsure = 0;
	nr_excluded = 0;
	nr_elsewhere = 0;
	err = add_matching(pattern, reports, anywhere, &nr_matches, &nr_added);
	if (!err && (is_glob(pattern) ? !strncasecmp(pattern, "sys_", 4) : reports))
		err = add_matching(syscall, reports, anywhere, &nr_matches, &nr_added);

	if (err || (!nr_matches && nr_excluded))
		goto out;

	/* With --inside, a name may lie elsewhere, as a system call and its callees often do. */
	if (!nr_matches && nr_elsewhere && options->inside.nr && !is_glob(pattern)) {
		err = add_functions(typed, reports, true);
		goto out;
	}

	if (!nr_matches && nr_elsewhere)
		complain("'%s' matches only functions outside %s. Widen that, or leave it out.",
			 pattern, scope_options());
	else if (!nr_matches)
		explain_unknown_function(pattern);
	else if (nr_unsure && (reports || !nr_added))
		complain("left out %zu of the functions that match '%s': %s", nr_unsure, pattern,
			 "no type or caller shows that they return a value. Try their callers.");
	else if (!nr_added)
		complain("no function that matches '%s' returns %s", pattern,
			 targets_failing_results());
	avoid_btf_for_namesakes(first);
	err = nr_added ? 0 : -1;
out:
	free(syscall);
	free(pattern);
	return err;
}

static int add_tracepoint(const char *name, bool by_name)
{
	struct target target = { .name = (char *)name, .reports = true, .by_name = by_name };

	if (starts_with(name, "syscalls:sys_exit_"))
		target.signature = (struct signature){
			.result_size = sizeof(long), .result_signed = true, .errors = ERRORS_LONG,
		};

	if (!options->only_failures || target_can_fail(&target))
		return targets_append(&target);

	if (options->by_error)
		complain("%s has no result for --errors. Of tracepoints, syscalls:sys_exit_* do.",
			 name);
	else
		complain("%s is a tracepoint, and returns no %s. Name a function.", name,
			 targets_failing_results());
	return -1;
}

static int add_tracepoints(const char *pattern)
{
	char *text = tracefs_read("available_events"), *file;
	struct strings known = {};
	bool found = false;
	int err = 0;

	if (!text) {
		complain("tracepoints need tracefs: mount -t tracefs none /sys/kernel/tracing");
		return -1;
	}

	pattern = tracepoint_pattern(pattern);
	strings_add_list(&known, text);
	for (size_t i = 0; !err && i < known.nr; i++) {
		if (glob_matches(pattern, known.items[i])) {
			if (!targets_exclude(known.items[i]))
				err = add_tracepoint(known.items[i], !is_glob(pattern));
			found = true;
		}
	}

	file = checked(strndup(pattern, strcspn(pattern, ":")));
	if (!found && !access(file, X_OK))
		complain("'%s' is no tracepoint. For that program's function, write ./%s", pattern,
			 pattern);
	else if (!found)
		explain_unknown_tracepoint(pattern, &known);
	free(file);
	strings_free(&known);
	free(text);
	return found ? err : -1;
}

int targets_add(const char *pattern, bool reports)
{
	if (!strchr(pattern, ':'))
		return add_functions(pattern, reports, false);
	if (!options->inside.nr && !scope_options())
		return add_tracepoints(pattern);

	complain("%s works with functions, and %s is a tracepoint",
		 options->inside.nr ? "--inside" : options->files.nr ? "--file" : "--module",
		 pattern);
	return -1;
}

/* Add all that the command line asks for. Return 0, or -1 after a complaint. */
int targets_choose(void)
{
	int err = scope_load();

	for (size_t i = 0; !err && i < options->user_targets.nr; i++)
		err = user_targets_add(options->user_targets.items[i]);
	if (!err && !options->targets.nr && !options->user_targets.nr)
		err = targets_add("*", true);
	for (size_t i = 0; !err && i < options->targets.nr; i++)
		err = targets_add(options->targets.items[i], true);
	if (!err && !nr_targets) {
		complain("--exclude leaves nothing to trace. Narrow its globs.");
		return -1;
	}

	for (size_t i = 0; !err && i < options->inside.nr; i++)
		err = targets_add(options->inside.items[i], false);

	for (size_t i = 0; !err && i < options->excluded.nr; i++)
		if (!strings_have(&used_exclusions, options->excluded.items[i]))
			complain("--exclude '%s' matches nothing that was chosen",
				 options->excluded.items[i]);
	return err;
}

void targets_free(void)
{
	while (nr_targets)
		free(targets[--nr_targets].name);
}
