/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __BRANCH_SNAPSHOT_COMMON_H
#define __BRANCH_SNAPSHOT_COMMON_H

#include <sched.h>
#include <linux/perf_event.h>
#include <test_progs.h>
#include "test_kmods/bpf_test_branches.h"
#include "progs/branch_snapshot.h"
#include "branch_snapshot.skel.h"

#define BR(name)	PERF_SAMPLE_BRANCH_##name
#define KERNEL_ANY	(BR(KERNEL) | BR(ANY))
#define USER_ANY	(BR(USER) | BR(ANY))
#define RECORD_SIZE	((long)sizeof(struct perf_branch_entry))

/*
 * A check is repeated for this many undisturbed runs, so that it also catches a bug
 * that shows in only some runs.
 */
#define ROUNDS		50

/*
 * The "user path" is a fixed sequence of branches in user space, for tests to look
 * for in the records. branch_user_path lists them, oldest first. The last one jumps
 * back to the start, and so is not taken in the final round.
 */
#define USER_PATH_LEN	8
extern const struct known_branch branch_user_path[USER_PATH_LEN];

/*
 * Run the user path @rounds times, and then make the bpf() system call with the
 * other arguments. No branch is taken between the path and the system call.
 */
long branch_user_path_run(long cmd, union bpf_attr *attr, long size, long rounds);

struct branch_user_filter {
	const char *name;
	__u64 filter;
	__u32 types;		/* one bit for each PERF_BR_* type that the filter records */
};

/* The filters that tests try on the user path. An entry with a NULL name ends the list. */
extern const struct branch_user_filter branch_user_filters[];

struct branch_env {
	struct branch_snapshot *skel;
	cpu_set_t old_cpus;
	int cpu;
	int depth;
	bool amd;
};

void branch_skip(const char *reason);
/* Returns the number at the start of the file, or 0 if none can be read. */
int branch_read_number(const char *path);

#define NEEDS_LBR	"needs an LBR of 16 or more records that is free to use"

/*
 * Pin this thread to one CPU, and return the depth of that CPU's LBR, which is the
 * number of records in its ring. Returns 0 if the CPU takes no snapshots, and -1 if
 * it has an LBR that the tests cannot use.
 */
int branch_env_pin(struct branch_env *env);
void branch_env_unpin(struct branch_env *env);

/*
 * Older kernels lack some hooks. Do not load the programs whose section names are
 * unknown to the libbpf of this tree.
 */
void branch_drop_unknown_hooks(struct bpf_object *obj);
/* Returns false, and skips the test, if @prog was not loaded because its hook is unknown. */
bool branch_has_hook(struct bpf_program *prog);

/*
 * Pin this thread as branch_env_pin() does, and load the test module and the BPF
 * programs. If this returns false, it has already skipped or failed the test.
 */
bool branch_env_setup(struct branch_env *env);
void branch_env_cleanup(struct branch_env *env);

struct perf_event_attr branch_event_attr(__u64 filter);
int branch_event_open_on(struct perf_event_attr *attr, pid_t pid, int cpu);
int branch_event_open(struct perf_event_attr *attr, pid_t pid);
/*
 * Arm the LBR, which means to make it record the branches that pass @filter. This
 * opens a counting event for the calling thread and returns its descriptor. On
 * error, it also fails the test.
 */
int branch_arm(__u64 filter);
/* Returns the attributes of the event that KVM opens when a KVM guest uses the LBR. */
struct perf_event_attr branch_guest_attr(void);
/*
 * Open that event, so that perf believes that a KVM guest has the LBR. If this
 * returns an error, it has already skipped or failed the test.
 */
int branch_claim_for_guest(void);

/* With retbleed=stuff, returns make calls that fill an LBR in call-stack mode. */
bool branch_skip_if_kernel_stuffs_calls(void);

bool branch_run(struct bpf_program *prog);
bool branch_run_after_user_path(struct bpf_program *prog);

/*
 * Interrupts add records to the LBR and task switches wipe it, so a run that met
 * one may have to be repeated. Returns true if the caller should repeat the run.
 *
 * @disturbed must come from independent evidence of such a disturbance. It must
 * never be the condition that the test asserts, or the retries would hide real
 * failures. Too many retries in a row fail the test, and branch_env_unpin() prints
 * the total.
 */
bool branch_retry(bool disturbed);

/* Returns how often this thread has been switched out so far. */
long branch_switches(void);
bool branch_in_virtual_machine(void);
/* Returns a number that changes at each such switch and at each interrupt on this CPU. */
__u32 branch_interruptions(struct branch_env *env);

/* Repeat the statements until they run without a task switch, which would wipe the LBR. */
#define BRANCH_RUN_UNSWITCHED(...) do {					\
	long ___before;							\
									\
	do {								\
		___before = branch_switches();				\
		__VA_ARGS__;						\
	} while (branch_retry(branch_switches() != ___before));		\
} while (0)

/*
 * Returns true if the return from an interrupt is among the @nr newest records of
 * @shot. This needs a filter that records such returns, as PERF_SAMPLE_BRANCH_ANY
 * does.
 */
bool branch_interrupted(struct branch_env *env, const struct shot *shot, int nr);
/*
 * Repeat @prog until it runs with no interrupt and no task switch. The program must
 * count those itself, with COUNTING_INTERRUPTIONS().
 */
bool branch_run_uninterrupted(struct branch_env *env, struct bpf_program *prog);
/* Repeat @prog until the @nr newest records of its snapshot show no interrupt. */
bool branch_run_undisturbed(struct branch_env *env, struct bpf_program *prog, int nr);

/*
 * Check that the LBR is recording, by looking for fresh kernel branches in a
 * snapshot. The caller must have armed the LBR with KERNEL_ANY.
 */
void branch_check_recording(struct branch_env *env);

/* Returns the name of the driver function that reads the stopped LBR for a snapshot. */
const char *branch_reader_name(const struct branch_env *env);

int branch_count(const struct shot *shot);
bool branch_is(const struct perf_branch_entry *record, const struct known_branch *known);
/* Returns the index of the newest record that matches @known, or -1 if none does. */
int branch_find(const struct shot *shot, const struct known_branch *known);
/*
 * Check that the records from index @first on are the branches of @path whose type
 * is in the mask @types. @path lists the oldest branch first, whereas a snapshot
 * starts with the newest. If @typed is set, each record must also report the right
 * type.
 */
bool branch_check_path(const struct shot *shot, int first, const struct known_branch *path,
		       int len, __u32 types, bool typed);
bool branch_all_zero(const void *buf, size_t size);

#endif /* __BRANCH_SNAPSHOT_COMMON_H */
