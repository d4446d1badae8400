// SPDX-License-Identifier: GPL-2.0
/* Choose a hook for each target, and attach to many functions in one step where that works. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "capture.h"
#include "demangle.h"
#include "options.h"

/* From this many functions on, one link for all is worth reading ftrace's list of them. */
#define MANY		16

/*
 * Before Linux 6.14, a kretprobe.multi link has room for two calls for each CPU and each of
 * its functions. With fewer functions than this, a function that sleeps could use that up.
 */
#define MANY_FOR_ROOM	256

static bool is_ftraceable(const struct target *target)
{
	/* Skip notrace functions that a glob matched, as the kernel would log each refusal. */
	return target->by_name || !function_is_notrace(target->name);
}

static bool takes_trampoline(const struct target *target)
{
	return !options->kprobe && target->signature.btf_id;
}

static enum hook choose(enum hook exit_hook)
{
	return options->entry ? hook_at_entry(exit_hook) : exit_hook;
}

/*
 * One function that the kernel refuses fails the whole link, so halve the list to find it.
 * @fewest is at least 2.
 */
static void attach_halves(struct target **list, size_t nr, size_t fewest, enum hook hook)
{
	int err = nr < fewest ? 0 : probes_attach_at(list, nr, hook);

	if (!err || err == -EMFILE || err == -EOPNOTSUPP)
		return;

	attach_halves(list, nr / 2, fewest, hook);
	attach_halves(list + nr / 2, nr - nr / 2, fewest, hook);
}

static void attach_together(bool (*suits)(const struct target *), size_t fewest, enum hook hook)
{
	struct target **list = checked(calloc(nr_targets, sizeof(*list)));
	size_t nr = 0;

	for (struct target *target = targets; target < targets + nr_targets; target++)
		if (target->address && !target->program && !target->is_attached && suits(target) &&
		    is_ftraceable(target))
			list[nr++] = target;

	attach_halves(list, nr, fewest, choose(hook));
	free(list);
}

static bool takes_shared_trampoline(const struct target *target)
{
	return takes_trampoline(target) && !target->signature.btf_fd;
}

/* A kretprobe cannot see the arguments, so for those a link of its own is worth the time. */
static bool takes_shared_kprobe(const struct target *target)
{
	return !options->args || options->entry || !takes_trampoline(target);
}

static size_t count_unattached(void)
{
	size_t nr = 0;

	for (size_t i = 0; i < nr_targets; i++)
		nr += !targets[i].is_attached;
	return nr;
}

/* Try the hooks that suit @target, starting with the one that wastes the fewest records. */
static int attach_alone(struct target *target, bool multi_has_room)
{
	int err = -EINVAL;

	if (target->program)
		return uprobes_attach(target);

	if (!target->address) {
		/*
		 * The syscalls:* events have no raw tracepoints of their own. The
		 * kernel derives them from sys_enter and sys_exit, which all system
		 * calls share.
		 */
		if (!starts_with(target->name, "syscalls:") &&
		    !probes_attach_at(&target, 1, HOOK_RAW_TRACEPOINT))
			return 0;
		return probes_attach_at(&target, 1, HOOK_TRACEPOINT);
	}

	if (takes_trampoline(target) && !probes_attach_at(&target, 1, choose(HOOK_FEXIT)))
		return 0;

	if (is_ftraceable(target) && multi_has_room)
		err = probes_attach_at(&target, 1, choose(HOOK_KRETPROBE_MULTI));
	if (is_ftraceable(target) && err)
		err = probes_attach_at(&target, 1, choose(HOOK_KRETPROBE));

	/*
	 * Some system calls are notrace, such as perf_event_open() in older kernels.
	 * Their tracepoint can still be used.
	 */
	if (err && target->reports && starts_with(target->name, SYSCALL_PREFIX) &&
	    !probes_attach_at(&target, 1, HOOK_TRACEPOINT))
		return 0;
	return err;
}

static void explain_refusal(const struct target *target)
{
	(target->program ? uprobes_explain_refusal : explain_untraceable)(target);
}

/* Return -1 if the tool has run out of file descriptors. */
static int attach_each(void)
{
	/* Without an early stop, kprobe.multi wastes nearly the whole ring. */
	bool may_use_multi = probes_stop_early() && kernel_has_struct("fprobe");
	bool multi_has_room = may_use_multi &&
			      (options->entry || kernel_has_struct("fprobe_hlist"));

	if (nr_targets >= MANY && kernel_has_multi_trampolines())
		attach_together(takes_shared_trampoline, 2, HOOK_FEXIT_MULTI);
	if (may_use_multi && count_unattached() >= (multi_has_room ? MANY : MANY_FOR_ROOM))
		attach_together(takes_shared_kprobe, multi_has_room ? 2 : MANY_FOR_ROOM,
				HOOK_KRETPROBE_MULTI);

	for (struct target *target = targets; target < targets + nr_targets; target++) {
		target->refusal = target->is_attached ? 0 : attach_alone(target, multi_has_room);
		if (target->refusal == -EMFILE) {
			explain_refusal(target);
			return -1;
		}
	}

	return 0;
}

/* Return true if any function called @name, or a variant such as name.isra.0, is attached. */
static bool name_is_covered(const char *name)
{
	size_t length = strcspn(name, ".");

	for (const struct target *target = targets; target < targets + nr_targets; target++)
		if (target->is_attached && !strncmp(target->name, name, length) &&
		    strcspn(target->name, ".") == length)
			return true;

	return false;
}

int attach_targets(void)
{
	const struct target *refused = NULL;
	bool reports = false;

	if (attach_each())
		return -1;

	for (const struct target *target = targets; target < targets + nr_targets; target++) {
		if (target->by_name && target->reports && !name_is_covered(target->name)) {
			explain_refusal(target);
			return -1;
		}

		reports |= target->is_attached && target->reports;
		refused = target->is_attached ? refused : target;
	}

	if (refused && refused->program && !reports)
		uprobes_explain_refusal(refused);
	else if (refused && refused->refusal == -ECHILD)
		complain("left out %zu of %zu functions, such as %s: they have no return to probe",
			 count_unattached(), nr_targets, readable_name(refused->name));
	else if (refused)
		complain("left out %zu of %zu functions, such as %s: the kernel refuses a probe",
			 count_unattached(), nr_targets, readable_name(refused->name));
	return reports ? 0 : -1;
}
