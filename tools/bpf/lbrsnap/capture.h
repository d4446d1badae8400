/* SPDX-License-Identifier: GPL-2.0 */
/* The second stage: arm the LBR, attach the probes, and receive what they saw. */
#ifndef LBRSNAP_CAPTURE_H
#define LBRSNAP_CAPTURE_H

#include "crash.h"
#include "targets.h"

/* hooks.c */
struct bpf_program;

bool hook_is_exit(enum hook hook);
enum hook hook_at_entry(enum hook hook);
const char *hook_name(enum hook hook);
bool kernel_has_multi_trampolines(void);
int hook_attach(const struct bpf_program *template, struct target **list, size_t nr,
		enum hook hook);
int hook_attach_in_file(const struct bpf_program *template, const struct target *target,
			const __u64 *offsets, size_t nr, enum hook hook);
unsigned int hook_above_offset(const struct target *target);
__u64 hooks_count_skipped(void);
long long hooks_count_dropped(void);
void hook_detach_last(void);
void hooks_detach(void);

/* kretprobes.c */
char *kretprobe_define(const struct target *target);
bool kretprobes_have_full_room(void);
void kretprobes_remove(void);

/* attach.c */
int attach_targets(void);

/* details.c: an event has each of these parts only if the options ask for it. */
struct event_layout details_layout(void);
const struct args *details_args(const struct event *event);
const struct user_stack *details_user_stack(const struct event *event);

/* params.c */
enum param_kind {
	PARAM_UNKNOWN,		/* a struct, or a value that the hook does not have */
	PARAM_SIGNED,
	PARAM_UNSIGNED,
	PARAM_BOOL,
	PARAM_POINTER,
	PARAM_STRING,
};

struct param {
	char *name;
	enum param_kind kind;
	unsigned int size;
};

struct params {
	struct param list[MAX_ARGS];
	unsigned int nr;
	struct context_layout layout;
	const char *why_none;	/* why the arguments cannot be shown, or NULL */
	bool is_syscall;
};

/* The offsets in struct pt_regs of the registers that pass a function's arguments */
extern const __u8 function_registers[NR_ARGUMENTS];

struct param *params_add(struct params *params, const char *name);
const struct params *params_of(const struct target *target);
void params_adopt(const struct target *target, const struct params *saved);

/* user_params.c */
const char *user_params_find(struct params *params, const struct target *target);

/* uprobes.c */
int uprobes_attach(struct target *target);
void uprobes_explain_refusal(const struct target *target);

/* tasks.c */
struct bpf_object;

void tasks_choose(struct bpf_object *object, struct task_choice *choice, pid_t command_pid);
int tasks_add_pids(const struct bpf_object *object);
size_t tasks_count_followed(const struct bpf_object *object);
void tasks_report_unfollowed(__u64 nr);
void tasks_report_left_running(size_t nr);

/* probes.c */
typedef void event_handler_t(const struct event *event);

bool probes_stop_early(void);
int probes_load(pid_t command_pid, bool early, event_handler_t *handler);
int probes_attach_at(struct target **list, size_t nr, enum hook hook);
int probes_attach_in_file(struct target *target, const __u64 *offsets, size_t nr, enum hook hook);
void probes_run(bool running);
int probes_fd(void);
bool probes_consume(void);
size_t probes_count_followed(void);
__u64 probes_count_lost(void);
bool probes_report_losses(void);
void probes_unload(void);

/* recorder.c: the handler gets the @size bytes of pieces of each failure, and each complaint. */
typedef void failure_handler_t(const struct failure *failure, const void *pieces, size_t size);
typedef void crash_handler_t(const struct crash *crash);

/* @filter is that of the LBR, or 0 if it is not to be read. @on_crash may be NULL. */
struct recording {
	pid_t command_pid;
	__u64 filter;
	failure_handler_t *on_failure;
	crash_handler_t *on_crash;
};

int recorder_load(const struct recording *wanted);
void recorder_run(bool running);
int recorder_fd(void);
bool recorder_consume(void);
size_t recorder_count_followed(void);
bool recorder_report_losses(void);
void recorder_unload(void);

/*
 * lbr.c: the functions that arm the LBR return 0, the negative error of
 * perf_event_open(), or -EADDRINUSE if other perf events keep ours from being
 * scheduled.
 */
#define CHECK_ARMED_MS	1000

void lbr_choose_filter(__u64 filter);
int lbr_arm_task(pid_t tid);
int lbr_arm_command(pid_t pid);
int lbr_arm_cpus(void);
bool lbr_has_filter(__u64 filter);
int lbr_hotplug_fd(void);
int lbr_keep_armed(size_t *failed_cpu);
void lbr_disarm(void);

/* diagnose.c: the caller must free each explanation. */
char *diagnose_arming(int err);
char *diagnose_loading(int err);
char *diagnose_reading(int err);
char *diagnose_empty_snapshot(int reason);

/* check.c: the functions named kernel_*() have their answers after try_snapshot(). */
char *try_snapshot(struct lbrsnap_status *status);
int check_arming(int err);
void check_still_armed(void);
int check_snapshots(void);
int check_reading(void);
bool kernel_has_series(void);
bool kernel_stops_early(void);
bool kernel_names_code(void);
bool kernel_has_kprobe_multi(void);

/* command.c */
struct command {
	pid_t pid;
	int pidfd;
	int gate;		/* a pipe; the child waits for a byte on it before exec() */
	int output;		/* with --marked, a pipe from the child's standard output */
};

int command_prepare(struct command *command, char **argv);
int command_start(struct command *command);
int command_finish(struct command *command);

/* marks.c */
void marks_keep(const struct event *event);
int marks_start(int fd);
bool marks_consume(void);
void marks_conclude(void);

/*
 * session.c
 *
 * @fd: a descriptor that is readable while there is something to consume.
 * @consume: handles a batch, and returns true if more may be waiting.
 * @nr_left_running: the result of @count_followed, if the command has ended by itself.
 */
struct session {
	int fd;
	void (*run)(bool running);
	bool (*consume)(void);
	bool (*has_enough)(void);
	size_t (*count_followed)(void);
	size_t nr_left_running;
};

int session_run(struct session *session, struct command *command);
int flush_output(void);

#endif
