// SPDX-License-Identifier: GPL-2.0
/*
 * sample [forking] WORD...
 * Parse each WORD, or do first what it names. With "forking", a child does so for each.
 */
#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <linux/filter.h>
#include <linux/seccomp.h>

#include "sample.h"

static FUNCTION int parse(const char *text, double scale, long limit)
{
	if (__builtin_expect(*text == '-', 0)) {	/* negative */
		KEEP(1);
		return -22;
	}
	if (__builtin_expect(*text > '0' + limit, 0)) {	/* no digit */
		KEEP(2);
		return -2;
	}
	return (*text - '0') * scale;
}

static FUNCTION int forward(int number)
{
	return library_check(number);
}

static FUNCTION const char *find(const char *text)
{
	return *text == '7' ? text : NULL;
}

static void (*volatile callback)(void);

static FUNCTION void call_null(void)
{
	callback();					/* the call */
	KEEP(1);
}

static FUNCTION __attribute__((indirect_branch("thunk-inline"))) void call_by_retpoline(void)
{
	callback();					/* the retpoline */
	KEEP(1);
}

/* This overwrites its own return address, and those of its callers. */
static FUNCTION void overwrite_stack(int byte)
{
	volatile char *frame = __builtin_frame_address(0);

	for (int i = 0; i < 128; i++)
		frame[i] = byte;
}							/* the return */

static FUNCTION void smash(void)
{
	overwrite_stack('A');
	KEEP(1);
}

/* This returns to NULL, and the next word on the stack looks like a caller. */
static FUNCTION void return_to_null(void)
{
	void *volatile *frame = __builtin_frame_address(0);

	frame[2] = frame[1];
	frame[1] = NULL;
}

/* This does the same, and also leaves the stack aligned as a call would. */
static FUNCTION __attribute__((naked)) void push_null(void)
{
	asm("push $0; ret");
}

static FUNCTION void run_illegal(void)
{
	__builtin_trap();				/* the trap */
}

static FUNCTION void fail_assertion(void)
{
	close(STDERR_FILENO);
	assert(callback);				/* the assertion */
}

static FUNCTION void store_null(void)
{
	library_store(NULL, 1);				/* the bad pointer */
	KEEP(1);
}

static FUNCTION void fill(char *start, size_t size)
{
	asm volatile("rep stosb" : "+D"(start), "+c"(size) : "a"(0) : "memory");
}

/* One instruction has a harmless fault, and in a later call many interrupts and the crash. */
static FUNCTION void overrun(void)
{
	size_t size = 8 << 20;
	int flags = MAP_PRIVATE | MAP_ANONYMOUS;
	char *fresh = mmap(NULL, 1, PROT_WRITE, flags, -1, 0);
	char *buffer = mmap(NULL, size + 1, PROT_WRITE, flags | MAP_POPULATE, -1, 0);

	mprotect(buffer + size, 1, PROT_NONE);
	fill(fresh, 1);
	fill(buffer, size + 1);				/* the overrun */
	KEEP(1);
}

/* Two system calls return to one address, and seccomp refuses the second. */
static FUNCTION void crash_after_refusal(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getppid, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { 4, rules };

	syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter);	/* the allowed call */
	syscall(SYS_getppid);						/* the refused call */
	__builtin_trap();
}

static void abort_now(int signal __attribute__((unused)))
{
	abort();
}

static void catch_and_abort(void)
{
	signal(SIGSEGV, abort_now);
	store_null();
}

static void give_up(int number)
{
	signal(number, SIG_DFL);
}

static void catch_and_return(void)
{
	signal(SIGSEGV, give_up);
	call_null();
}

static void carry_on(int signal __attribute__((unused)))
{
}

static void survive(void)
{
	signal(SIGABRT, carry_on);
	raise(SIGABRT);
}

/* This makes more mappings than the tool remembers. */
static void churn(void)
{
	for (int i = 0; i < 70000; i++)
		munmap(mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
}

static void spin(void)
{
	while (!callback)
		;
}

static void *start_thread(void *argument)
{
	run_illegal();
	return argument;
}

static void crash_in_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, start_thread, NULL);
	pthread_join(thread, NULL);
}

static const struct {
	const char *name;
	void (*run)(void);
} crashes[] = {
	{ "null-call", call_null }, { "smash", smash }, { "illegal", run_illegal },
	{ "assert", fail_assertion }, { "null-store", store_null },
	{ "catch-abort", catch_and_abort }, { "catch-return", catch_and_return },
	{ "survive", survive }, { "thread", crash_in_thread }, { "spin", spin },
	{ "churn", churn }, { "overrun", overrun }, { "refusal", crash_after_refusal },
	{ "null-return", return_to_null }, { "null-push", push_null },
	{ "retpoline", call_by_retpoline },
};

int main(int argc, char **argv)
{
	int forks = argc > 1 && !strcmp(argv[1], "forking");

	for (int i = 1 + forks; i < argc; i++) {
		if (forks && fork()) {
			wait(NULL);
			continue;
		}

		for (size_t j = 0; j < sizeof(crashes) / sizeof(*crashes); j++) {
			if (!strcmp(argv[i], crashes[j].name)) {
				prctl(PR_SET_NAME, argv[i]);
				crashes[j].run();	/* the choice */
			}
		}

		forward(parse(argv[i], 2, 9));		/* the parsing */
		find(argv[i]);
		if (forks)
			break;
	}

	return 0;
}
