// SPDX-License-Identifier: GPL-2.0
/*
 * lbr-headers OBJECT STEP...
 * Use the installed headers as another program would, with an OBJECT that is built from
 * headers.bpf.c. This file is both C and C++. It fails at the first step that does:
 *   arm, arm-calls  Call lbrsnap_arm(), for every kernel branch or only for calls.
 *   disarm          Call lbrsnap_disarm(), which must leave no descriptor open.
 *   fork            Call lbrsnap_disarm() in a child.
 *   signal          Block a signal and send it to the process. It must stay pending.
 *   unprivileged    Give up root.
 *   error           Wait until lbrsnap_arm_error() has an error, and print it.
 *   on=CPU          Wait until the LBR of that CPU records, and describe a snapshot.
 *   off=CPU         Check that the LBR of that CPU does not record, and describe a snapshot.
 * Any other step is a shell command.
 */
#include <err.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <lbrsnap/arm.h>

#include "headers.h"

#define TRIES		600
#define PAUSE_US	50000

static struct lbrsnap_arming arming;
static struct shared *shared;
static size_t nr_own_fds;

static void load(const char *path)
{
	struct bpf_object *object = bpf_object__open_file(path, NULL);
	struct bpf_program *program;

	if (!object || bpf_object__load(object))
		err(1, "%s", path);

	bpf_object__for_each_program(program, object)
		if (!bpf_program__attach(program))
			err(1, "cannot attach");

	shared = (struct shared *)mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED,
				       bpf_object__find_map_fd_by_name(object, ".bss"), 0);
	if (shared == MAP_FAILED)
		err(1, "mmap");
}

static size_t count_fds(void)
{
	glob_t fds;
	size_t nr;

	if (glob("/proc/self/fd/*", 0, NULL, &fds))
		errx(1, "cannot list the descriptors");
	nr = fds.gl_pathc;
	globfree(&fds);
	return nr;
}

/* Without the series, an LBR that is not recording gives the same old records each time. */
static bool is_recording(void)
{
	bool differs = false;

	shared->tid = getpid();
	syscall(SYS_close, -1);
	syscall(SYS_dup, -1);
	shared->tid = 0;

	for (int i = 0; i < LBRSNAP_MAX_RECORDS; i++)
		differs |= shared->at_close.records[i].from != shared->at_dup.records[i].from;
	return differs && shared->at_dup.nr_records;
}

static bool expect_on_cpu(int cpu, bool wanted)
{
	const struct lbrsnap_status *status = &shared->at_dup.status;
	bool recording;
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "cannot move to CPU %d", cpu);

	recording = is_recording();
	for (int i = 0; wanted && !recording && i < TRIES; i++) {
		usleep(PAUSE_US);
		recording = is_recording();
	}

	printf("has %d%d%d, reason %d, depth %u, filter %#llx, flags %llu, %d records\n",
	       shared->has_helper, shared->has_status, shared->has_early, status->reason,
	       status->depth, status->filter, status->flags, shared->at_dup.nr_records);
	return recording == wanted;
}

static bool arm(__u64 filter)
{
	int error = lbrsnap_arm(&arming, filter);

	if (error)
		printf("lbrsnap_arm: %s\n", strerror(-error));
	return !error;
}

static bool disarm_in_child(void)
{
	int status;

	if (!fork()) {
		lbrsnap_disarm(&arming);
		_exit(count_fds() != nr_own_fds);
	}
	return wait(&status) > 0 && !status;
}

/* If the library's thread took the signal, that would end the process. */
static bool keeps_signal(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	sigprocmask(SIG_BLOCK, &set, NULL);
	kill(getpid(), SIGUSR1);
	usleep(PAUSE_US);
	return sigwaitinfo(&set, NULL) == SIGUSR1;
}

static bool wait_for_error(void)
{
	for (int i = 0; !lbrsnap_arm_error(&arming) && i < TRIES; i++)
		usleep(PAUSE_US);

	printf("lbrsnap_arm_error: %s\n", strerror(-lbrsnap_arm_error(&arming)));
	return lbrsnap_arm_error(&arming);
}

static bool take_step(const char *step)
{
	int cpu;

	if (!strcmp(step, "arm"))
		return arm(LBRSNAP_KERNEL_BRANCHES);
	if (!strcmp(step, "arm-calls"))
		return arm(PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_ANY_CALL);
	if (!strcmp(step, "disarm")) {
		lbrsnap_disarm(&arming);
		return count_fds() == nr_own_fds;
	}
	if (!strcmp(step, "fork"))
		return disarm_in_child();
	if (!strcmp(step, "signal"))
		return keeps_signal();
	if (!strcmp(step, "unprivileged"))
		return !setuid(1000);
	if (!strcmp(step, "error"))
		return wait_for_error();
	if (sscanf(step, "on=%d", &cpu) == 1)
		return expect_on_cpu(cpu, true);
	if (sscanf(step, "off=%d", &cpu) == 1)
		return expect_on_cpu(cpu, false);
	return !system(step);
}

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(2, "usage: lbr-headers OBJECT STEP...");

	setlinebuf(stdout);
	load(argv[1]);
	nr_own_fds = count_fds();
	for (int i = 2; i < argc; i++)
		if (!take_step(argv[i]))
			errx(1, "step %d failed: %s", i - 1, argv[i]);
	return 0;
}
