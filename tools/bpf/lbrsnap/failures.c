// SPDX-License-Identifier: GPL-2.0
/* Explain one failed call, from the pieces of its path or from one snapshot. */
#include <stdlib.h>
#include <string.h>

#include "explain.h"

static const char * const prefixes[] = {
	SYSCALL_PREFIX, "__ia32_compat_sys_", "__ia32_sys_", "__do_compat_sys_", "__do_sys_",
	"__se_compat_sys_", "__se_sys_",
};

/* Return the system call's name if @function is one of its wrappers, or else NULL. */
const char *syscall_of_function(const char *function)
{
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(function, prefixes[i]))
			return function + strlen(prefixes[i]);

	return NULL;
}

/*
 * The pieces begin and end in the tracer's code, so look for the system call's own function.
 * That may have no probe and only jump on. So unless @error is 0, one that returned it will do.
 */
static struct visit *find_syscall(struct visit *visit, unsigned int error)
{
	if (visit->function && (syscall_of_function(visit->function->name) ||
				(error && visit->has_result && (__u32)-visit->result == error)))
		return visit;

	for (const struct move *move = visit->moves; move < visit->moves + visit->nr_moves;
	     move++) {
		struct visit *found = move->callee ? find_syscall(move->callee, error) : NULL;

		if (found)
			return found;
	}

	return NULL;
}

static const struct symbol *function_of(const struct failure *failure)
{
	const char *name = syscall_name(failure->number, failure->is_32_bit);
	char *own_name = syscall_kernel_name(name ?: "");
	const struct symbol *symbol = NULL;

	for (int i = failure->is_32_bit; !symbol && i <= 2 * failure->is_32_bit; i++) {
		char *function = format("%s%s", prefixes[i], own_name);

		symbol = symbols_find_name(function);
		free(function);
	}

	free(own_name);
	return symbol ? code_function(symbol->start) : NULL;
}

static void fill_in(struct diagnosis *diagnosis, const struct failure *failure, const void *pieces,
		    size_t size)
{
	struct visit *syscall;

	diagnosis->tree = tree_from_pieces(pieces, size);
	syscall = find_syscall(diagnosis->tree, 0) ?: find_syscall(diagnosis->tree, failure->error);
	if (!syscall && failure->shortfall != SHORTFALL_UNSEEN) {
		const struct symbol *function = function_of(failure);

		/* Nothing has seen the function, so only its code is left to go by. */
		tree_free(diagnosis->tree);
		syscall = function ? tree_from_nothing(function) : NULL;
		diagnosis->tree = syscall;
	}

	diagnosis->syscall = syscall;
	if (!syscall)
		return;

	diagnosis->nr_gaps = tree_count_gaps(syscall);
	syscall->has_result = true;
	syscall->result = -(__u64)failure->error;
	diagnosis->explanation = explain_visit(syscall, sizeof(int), failure->error, failure);
}

static void clear(struct diagnosis *diagnosis)
{
	explanation_free(diagnosis->explanation);
	if (diagnosis->tree)
		tree_free(diagnosis->tree);
	*diagnosis = (struct diagnosis){};
}

/*
 * A flood repeats a few calls, and following the code takes far longer than a lookup. Set
 * @diagnosis to the one for @digest. Return true if it is new, and so must be filled in.
 */
static bool is_new(struct diagnosis **diagnosis, __u64 digest)
{
	static struct diagnosis cache[31];

	*diagnosis = &cache[digest % ARRAY_SIZE(cache)];
	if ((*diagnosis)->digest == digest)
		return false;

	clear(*diagnosis);
	(*diagnosis)->digest = digest;
	return true;
}

/* The result is valid until the next call. */
const struct diagnosis *failure_diagnose(const struct failure *failure, const void *pieces,
					 size_t size)
{
	struct diagnosis *diagnosis;
	__u64 digest = mix(mix(code_catch_up(), failure->error), failure->registers);

	digest = mix(digest, failure->number << 8 | failure->shortfall << 1 | failure->is_32_bit);
	for (int i = 0; i < NR_ARGUMENTS; i++)
		digest = mix(digest, failure->arguments[i]);
	for (size_t i = 0; i < size / sizeof(__u64); i++)
		digest = mix(digest, ((const __u64 *)pieces)[i]);

	if (is_new(&diagnosis, digest))
		fill_in(diagnosis, failure, pieces, size);
	return diagnosis;
}

/* Do the same for a call that trace has seen. It has no explanation unless it has failed. */
const struct diagnosis *event_diagnose(const struct event *event, const struct path *path)
{
	const struct target *target = &targets[event->target];
	unsigned int size = target->signature.result_size;
	__u64 digest = mix(mix(code_catch_up(), target->address), event->result);
	bool is_zero = target_fails_with_zero(target) && !(event->result << (64 - 8 * size));
	struct diagnosis *diagnosis;
	struct visit *visit;

	for (unsigned int i = 0; i < path->nr; i++)
		digest = mix(mix(digest, path->branches[i].record.from),
			     path->branches[i].record.to);

	if (!is_new(&diagnosis, digest) || !target->address || !(event->error || is_zero) ||
	    !code_function(target->address))
		return diagnosis;

	diagnosis->tree = tree_from_path(path, target->address, event->result, &visit);
	diagnosis->nr_gaps = tree_count_gaps(visit);
	diagnosis->explanation = explain_visit(visit, size, event->error, NULL);
	return diagnosis;
}
