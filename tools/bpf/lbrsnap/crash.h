/* SPDX-License-Identifier: GPL-2.0 */
/* A process that has died of a fault or of abort(), and how it got there. */
#ifndef LBRSNAP_CRASH_H
#define LBRSNAP_CRASH_H

#include "passages.h"
#include "util.h"

enum crash_history {
	CRASH_RECORDED,
	CRASH_NOT_RECORDED,	/* the LBR was not recording user space */
	CRASH_LOST_TO_KERNEL,	/* the kernel's branches have overwritten some */
};

/*
 * @event: the thread, and its last user branches.
 * @stack: its address, and the return addresses of its callers.
 * @code: the signal's si_code, which is positive for a fault.
 * @is_at_return: whether a return failed, in which case @address is where it would have led.
 * @fatal_signal: the signal that ended the process after it had caught this one, or 0.
 */
struct crash {
	struct event event;
	struct user_stack stack;
	int signal, code;
	__u32 sender;
	__u64 address, stack_pointer;
	bool is_at_return;
	enum crash_history history;
	int fatal_signal;
};

/* crash.c */
void crash_take(const struct delivery deliveries[2], __u64 filter,
		void (*handle)(const struct crash *crash));

/* crash_print.c */
void print_crash_text(FILE *out, const struct crash *crash);
void print_crash_json(FILE *out, const struct crash *crash);

#endif
