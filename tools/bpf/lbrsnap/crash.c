// SPDX-License-Identifier: GPL-2.0
/* Make a crash out of what crash.bpf.h has sent. */
#include <signal.h>
#include <string.h>

#include "crash.h"
#include "options.h"
#include "path.h"
#include "user.h"

#define OPCODE_RETURN	0xc3

static bool is_return_to_user(const struct perf_branch_entry *record)
{
	return is_kernel_address(record->from) && !is_kernel_address(record->to);
}

/*
 * Append the user branches of @passage to @event, newest first. Return the address at which
 * the thread had last left the kernel, or 0 if the records do not reach back to there.
 */
static __u64 add_branches(struct event *event, const struct passage *passage, bool is_shared)
{
	for (unsigned int i = 0; i < passage->nr_records && event->nr_records < MAX_RECORDS; i++) {
		const struct perf_branch_entry *record = &passage->records[i];

		if (is_shared && is_return_to_user(record))
			return record->to;
		if (is_user_branch(record))
			event->records[event->nr_records++] = *record;
	}

	return 0;
}

/* A passage joins the one before it only if the thread went on from where that one stopped. */
static void join_passages(struct event *event, const struct passages *passages, bool is_shared)
{
	__u64 resumed_at = 0;

	for (__u32 age = 0; age < NR_PASSAGES && age < passages->nr; age++) {
		const struct passage *passage = &passages->list[(passages->nr - 1 - age) %
								NR_PASSAGES];

		if (age && (!resumed_at || resumed_at != passage->ip))
			break;
		resumed_at = add_branches(event, passage, is_shared);
	}
}

static void describe_signal(struct crash *crash, const struct delivery *delivery)
{
	crash->signal = delivery->signal;
	crash->code = delivery->code;
	crash->stack_pointer = delivery->sp;

	/* In a container, the signal has the sender's PID in that container. */
	if (delivery->code <= 0)
		crash->sender = delivery->is_sending ? delivery->pid : delivery->address;
	else
		crash->address = delivery->address;

	/* A return to an address that is not canonical faults before it is taken. */
	crash->is_at_return = delivery->signal == SIGSEGV && delivery->code == SI_KERNEL &&
			      delivery->opcode == OPCODE_RETURN && delivery->stack_size;
	if (crash->is_at_return)
		memcpy(&crash->address, delivery->stack, sizeof(crash->address));
}

static void describe(struct crash *crash, const struct delivery *delivery, __u64 filter)
{
	const struct passages *passages = &delivery->passages;
	const struct passage *last = &passages->list[(passages->nr - 1) % NR_PASSAGES];
	/* Another tracer may have changed the filter. */
	__u64 in_force = last->status.filter ?: filter;
	bool is_shared = in_force & PERF_SAMPLE_BRANCH_KERNEL;
	struct event *event = &crash->event;

	*event = (struct event){
		.status = { .reason = last->status.reason, .filter = USER_FILTER },
		.time = delivery->time,
		.pid = delivery->pid,
		.tid = delivery->tid,
	};
	memcpy(event->comm, delivery->comm, sizeof(event->comm));
	describe_signal(crash, delivery);

	join_passages(event, passages, is_shared);
	if (!(in_force & PERF_SAMPLE_BRANCH_USER))
		crash->history = CRASH_NOT_RECORDED;
	else if (is_shared && event->nr_records < MAX_RECORDS)
		crash->history = CRASH_LOST_TO_KERNEL;

	unwind(&crash->stack, event, (struct thread){
		delivery->ip, delivery->sp, delivery->bp, delivery->stack, delivery->stack_size,
		.has_no_code = delivery->code > 0 && delivery->signal == SIGSEGV &&
			       delivery->address == delivery->ip,
	});
}

/*
 * The first of the @deliveries ended the process. The second is the last one that the thread
 * had caught, or is empty. @filter is that of the LBR, or 0 if that was not read.
 */
void crash_take(const struct delivery deliveries[2], __u64 filter,
		void (*handle)(const struct crash *crash))
{
	const struct delivery *fatal = &deliveries[0], *caught = &deliveries[1];
	bool is_repeated = caught->ip == fatal->ip && caught->sp == fatal->sp;
	struct crash crash = {};

	/*
	 * A handler that gives up either raises a signal, or returns so that the fault happens
	 * again. One that has not returned may also have left through longjmp(), long ago.
	 */
	if (caught->signal && (is_repeated || !caught->has_returned)) {
		crash.fatal_signal = fatal->signal;
		describe(&crash, caught, filter);
		handle(&crash);
	}

	if (!caught->signal || !is_repeated) {
		crash = (struct crash){};
		describe(&crash, fatal, filter);
		handle(&crash);
	}
}
