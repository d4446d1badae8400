// SPDX-License-Identifier: GPL-2.0
/*
 * Group the failures that have the same cause, and pick the one that ended the command.
 *
 * A program that gives up usually says why. So the best sign is that it went on to write the
 * error's message, or one of the call's strings, to standard error.
 */
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "options.h"
#include "print.h"

#define MAX_GROUPS	10000

/* The verdict is one of this many latest failures. */
#define MAX_RECENT	256
#define MAX_CRASHES	100

#define MIN_NAME_LENGTH	3
#define FIRST_RESTART	512

/* The call and its diagnosis are formatted at once, while the code is still loaded. */
struct group {
	__u64 key;
	__u64 digest;
	__u64 count;
	char *call, *diagnosis;
};

/* @diagnosis is NULL if it is that of the group. */
struct recent {
	struct failure failure;
	struct group *group;
	char *call, *diagnosis;
	bool is_message_written, is_name_written, is_before_complaint;
};

static struct group *groups[MAX_GROUPS];
static size_t nr_groups;
static void *tree;
static __u64 nr_failures, nr_ungrouped;
static struct recent recents[MAX_RECENT];
static struct strings crashes;
static __u64 nr_crashes;
static int status_of_crash;

typedef void printer_t(FILE *out, const struct failure *failure, const struct diagnosis *diagnosis);

static char *to_text(printer_t *print, const struct failure *failure,
		     const struct diagnosis *diagnosis)
{
	char *text;
	size_t size;
	FILE *out = checked(open_memstream(&text, &size));

	print(out, failure, diagnosis);
	checked(fclose(out) ? NULL : text);
	return text;
}

static int by_key(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(__u64));
}

static __u64 key_of(const struct failure *failure, const struct diagnosis *diagnosis)
{
	__u64 key = mix(mix(failure->number + 1, failure->is_32_bit), failure->error);

	for (const struct explanation *part = diagnosis->explanation; part; part = part->reason)
		for (size_t i = 0; i < part->nr; i++)
			key = mix(mix(key, part->checks[i].finding.address),
				  part->checks[i].frame.line << 1 | part->is_sure);
	return key;
}

static struct group *group_of(const struct failure *failure, const struct diagnosis *diagnosis)
{
	__u64 key = key_of(failure, diagnosis);
	struct group **found = tfind(&key, &tree, by_key), *group;

	if (found || nr_groups == MAX_GROUPS)
		return found ? *found : NULL;

	group = checked(malloc(sizeof(*group)));
	*group = (struct group){
		.key = key,
		.digest = diagnosis->digest,
		.call = to_text(print_failed_call, failure, diagnosis),
		.diagnosis = to_text(print_diagnosis, failure, diagnosis),
	};
	checked(tsearch(group, &tree, by_key));
	groups[nr_groups++] = group;

	/* Without a command there is no end to wait for, so show each cause as it first appears. */
	if (!options->command)
		printf("%s\n%s\n", group->call, group->diagnosis);
	return group;
}

void verdict_add(const struct failure *failure, const struct diagnosis *diagnosis)
{
	struct group *group = group_of(failure, diagnosis);
	struct recent *recent;

	if (!group) {
		nr_ungrouped++;
		return;
	}

	recent = &recents[nr_failures++ % MAX_RECENT];
	free(recent->call);
	free(recent->diagnosis);
	*recent = (struct recent){ *failure, group,
				   .call = to_text(print_failed_call, failure, diagnosis) };

	/* Equal causes may lie on different paths. */
	group->count++;
	if (options->command && diagnosis->digest != group->digest)
		recent->diagnosis = to_text(print_diagnosis, failure, diagnosis);
}

void verdict_add_crash(const struct crash *crash)
{
	char *text;
	size_t size;
	FILE *out = checked(open_memstream(&text, &size));

	print_crash_text(out, crash);
	checked(fclose(out) ? NULL : text);
	if (!options->command)
		puts(text);
	else if (nr_crashes++ < MAX_CRASHES)
		strings_add(&crashes, text);

	status_of_crash = 128 + (crash->fatal_signal ?: crash->signal);
	free(text);
}

static struct recent *recent_at(__u64 age)
{
	if (age >= nr_failures || age >= MAX_RECENT)
		return NULL;

	return &recents[(nr_failures - 1 - age) % MAX_RECENT];
}

static bool names_argument(const char *text, const struct failure *failure)
{
	for (int i = 0; i < NR_ARGUMENTS; i++)
		if (failure->has_string & 1 << i &&
		    strlen(failure->strings[i]) >= MIN_NAME_LENGTH &&
		    strstr(text, failure->strings[i]))
			return true;

	return false;
}

void verdict_note_complaint(const struct failure *complaint)
{
	struct recent *recent;

	/* The text is in the second argument, and after a writev() in the fourth too. */
	for (int part = 1; part <= 3; part += 2) {
		size_t length = complaint->arguments[part + 1];
		char *text = checked(strndup(complaint->has_string & 1 << part ?
					     complaint->strings[part] : "",
					     length < STRING_SIZE ? length : STRING_SIZE - 1));

		for (__u64 age = 0; (recent = recent_at(age)); age++) {
			if (recent->failure.pid != complaint->pid)
				continue;

			recent->is_before_complaint = true;
			recent->is_message_written |=
				!!strstr(text, strerror(recent->failure.error));
			recent->is_name_written |= names_argument(text, &recent->failure);
		}
		free(text);
	}
}

/* Programs get these all the time, as they look for files, probe a terminal, or wait. */
static bool is_routine(const struct failure *failure)
{
	static const unsigned int errors[] = {
		ENOENT, ENOTTY, ESPIPE, EAGAIN, EINTR, ECHILD, EINPROGRESS, ETIMEDOUT, ENODATA,
		ENOSYS,
	};

	for (size_t i = 0; i < ARRAY_SIZE(errors); i++)
		if (failure->error == errors[i])
			return true;

	return failure->error >= FIRST_RESTART;
}

static unsigned int weigh(const struct recent *recent)
{
	return 4 * (recent->is_message_written + recent->is_name_written) +
	       2 * !is_routine(&recent->failure) + recent->is_before_complaint;
}

/* Return the latest of the weightiest failures, or NULL if nothing speaks for any. */
static const struct recent *pick(void)
{
	const struct recent *best = NULL, *recent;

	for (__u64 age = 0; (recent = recent_at(age)); age++)
		if (weigh(recent) > (best ? weigh(best) : 1))
			best = recent;

	return best;
}

static void print_group(const struct group *group, bool is_brief)
{
	const char *end = strchr(group->diagnosis, '\n');

	/* An unsure cause takes one line to say so, and another for the likeliest check. */
	if (end && end[1] && starts_with(group->diagnosis, "  unsure"))
		end = strchr(end + 1, '\n');

	fputs(group->call, stdout);
	if (group->count > 1)
		printf("  (%llu times)", group->count);

	if (is_brief && end)
		printf("\n%.*s\n", (int)(end - group->diagnosis), group->diagnosis);
	else
		printf("\n%s\n", group->diagnosis);
}

static void print_counts(void)
{
	for (size_t i = 0; i < nr_groups; i++)
		if (groups[i]->count > 1)
			printf("%llu times in all: %s\n", groups[i]->count, groups[i]->call);
}

static void print_crashes(bool has_failures)
{
	for (size_t i = 0; i < crashes.nr; i++)
		printf("%s%s", i || has_failures ? "\n" : "", crashes.items[i]);
	if (nr_crashes > crashes.nr)
		complain("%llu more crashes followed. --json shows all.", nr_crashes - crashes.nr);
}

/* @status is the command's. The verdict comes last, where the eye falls in a terminal. */
void verdict_print(int status)
{
	bool has_crashed = status && status == status_of_crash;
	const struct recent *verdict = status && !has_crashed ? pick() : NULL;
	bool has_others = false;

	if (nr_ungrouped)
		complain("%llu failures had other causes than these %d. Narrow the trace.",
			 nr_ungrouped, MAX_GROUPS);
	if (!options->command) {
		print_counts();
		return;
	}

	for (size_t i = 0; i < nr_groups; i++) {
		if (verdict && verdict->group == groups[i])
			continue;
		if ((verdict || has_crashed) && !has_others)
			puts(verdict ? "Other failures, probably harmless:" :
				       "The system calls that failed before the crash:");
		print_group(groups[i], (verdict || has_crashed) && !options->path);
		has_others = true;
	}

	if (verdict) {
		printf("%s%s",
		       has_others ? "\nThe failure that most likely ended the command:\n" : "",
		       verdict->call);
		if (verdict->group->count > 1)
			printf("  (%llu times with this cause)", verdict->group->count);
		printf("\n%s", verdict->diagnosis ?: verdict->group->diagnosis);
	} else if (status && nr_groups && !nr_crashes) {
		complain("the command ended with status %d, but none of these stands out as why",
			 status);
	}
	print_crashes(nr_groups);
}
