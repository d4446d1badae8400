// SPDX-License-Identifier: GPL-2.0
/* --summary: count the hits that took the same path. */
#include <search.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "capture.h"
#include "options.h"
#include "print.h"

#define MAX_GROUPS	10000

/* @branches is a digest, so that the key has room for the paths of a hit's rivals too. */
struct key {
	__u32 target, outer, error, nr_rivals;
	__u64 branches;
};

struct group {
	struct key key;
	__u64 count;
	size_t number;
	/* The output is formatted at the first hit, while the code in the path is still loaded. */
	char *text;
};

static struct group *groups[MAX_GROUPS];
static size_t nr_groups;
static void *tree;
static __u64 ungrouped;

static int by_key(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct key));
}

/*
 * An interrupt can arrive anywhere, so nearly every interrupted path is unique. Leave
 * the branches of such paths out of the key, so that they share one group for each
 * error. The symbols count too, because other code may get the same addresses later.
 */
static __u64 add_to_digest(__u64 digest, const struct event *event, const struct path *path)
{
	digest = mix(digest, 1 + path->interrupted);

	for (unsigned int i = 0; !path->interrupted && i < path->nr; i++) {
		const struct branch *branch = &path->branches[i];

		if (branch_is_shown(path, i) && path->is_user) {
			digest = mix(digest, user_digest(event, branch->record.from));
			digest = mix(digest, user_digest(event, branch->record.to));
		} else if (branch_is_shown(path, i)) {
			digest = mix(mix(digest, branch->record.from), (uintptr_t)branch->from);
			digest = mix(mix(digest, branch->record.to), (uintptr_t)branch->to);
		}
	}

	return digest;
}

/* A group shows one stack, so calls with different stacks must not share one. */
static __u64 digest_stacks(const struct event *event)
{
	struct stack stack = {};
	__u64 digest = 0;

	if (options->stack)
		stack_of_event(&stack, event);
	for (size_t i = 0; i < stack.nr; i++)
		digest = mix(digest, stack.frames[i]);
	for (size_t i = 0; options->user_stack && i < MAX_USER_FRAMES; i++)
		digest = mix(digest, details_user_stack(event)->frames[i]);

	return digest;
}

static void make_key(struct key *key, const struct hit *hit, const struct path *path)
{
	struct path rivals_path;

	*key = (struct key){
		.target = hit->event->target,
		.outer = hit->outer - targets,
		.error = hit->event->error,
		.nr_rivals = hit->nr_rivals,
		.branches = add_to_digest(digest_stacks(hit->event), hit->event, path),
	};

	for (unsigned int i = 0; i < hit->nr_rivals; i++) {
		path_build(&rivals_path, hit->rivals[i]);
		key->branches = add_to_digest(key->branches, hit->rivals[i], &rivals_path);
	}
}

static struct group *add_group(const struct key *key, const struct hit *hit,
			       const struct path *path)
{
	struct group *group = checked(malloc(sizeof(*group)));
	size_t size;
	FILE *out;

	*group = (struct group){ .key = *key, .number = nr_groups };
	out = checked(open_memstream(&group->text, &size));
	(options->json ? print_json : print_text)(out, hit, path);
	checked(fclose(out) ? NULL : group);

	checked(tsearch(group, &tree, by_key));
	groups[nr_groups++] = group;
	return group;
}

void summary_add(const struct hit *hit, const struct path *path)
{
	struct group **found;
	struct key key;

	make_key(&key, hit, path);
	found = tfind(&key, &tree, by_key);
	if (found)
		(*found)->count++;
	else if (nr_groups < MAX_GROUPS)
		add_group(&key, hit, path)->count++;
	else
		ungrouped++;
}

static int by_count(const void *a, const void *b)
{
	const struct group *x = *(struct group * const *)a, *y = *(struct group * const *)b;

	if (x->count != y->count)
		return x->count < y->count ? 1 : -1;
	return x->number > y->number ? 1 : -1;
}

void summary_print(void)
{
	qsort(groups, nr_groups, sizeof(*groups), by_count);
	for (size_t i = 0; i < nr_groups; i++) {
		if (options->json)
			printf("{\"count\":%llu", groups[i]->count);
		else
			printf("%llu time%s: ", groups[i]->count, groups[i]->count == 1 ? "" : "s");
		fputs(groups[i]->text, stdout);
	}

	if (ungrouped)
		complain("%llu calls took other paths than these %d. Narrow the trace.", ungrouped,
			 MAX_GROUPS);
}
