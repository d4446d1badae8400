/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRSNAP_H
#define LBRSNAP_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#include <elfutils/libdw.h>

#include "event.h"

/* These are the statuses of env(1) and timeout(1), which a command is unlikely to use itself. */
#define EXIT_TOOL_FAILED	125
#define EXIT_CANNOT_RUN		126
#define EXIT_NOT_FOUND		127

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define __printf(fmt, args)	__attribute__((format(printf, fmt, args)))
#define __unused		__attribute__((unused))

/* util.c: these functions end the program if memory runs out, so callers need not check. */
struct strings {
	char **items;
	size_t nr;
};

void *checked(void *allocation);
void *grow(void *array, size_t nr, size_t size);
__printf(1, 2) char *format(const char *fmt, ...);
__printf(2, 3) char *read_file(size_t *size, const char *path_fmt, ...);
bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);
bool glob_matches(const char *glob, const char *name);
bool is_glob(const char *text);
void strings_add(struct strings *strings, const char *text);
void strings_add_list(struct strings *strings, const char *commas);
bool strings_have(const struct strings *strings, const char *text);
char *strings_join(const struct strings *strings, const char *separator);
void strings_free(struct strings *strings);
int by_string(const void *a, const void *b);
__u64 now_ns(void);
__u64 mix(__u64 digest, __u64 word);

/* message.c */
int print_escaped(FILE *out, const char *text);
void print_json_string(FILE *out, const char *text);
void print_shell_word(FILE *out, const char *text);
__printf(1, 2) void complain(const char *fmt, ...);

/* options.c */
enum verb { TRACE, DOCTOR, HOLD };

struct options {
	enum verb verb;
	struct strings targets;
	struct strings inside;
	struct strings debug_dirs;
	struct strings as_typed;	/* every option but --inside, for deeper.c to repeat */
	char **command;
	const char *comm;
	const char *vmlinux;
	const char *source_dir;
	__u32 *pids;
	size_t nr_pids;
	__u64 count;
	__u64 filter;
	unsigned int last;
	bool errors[MAX_ERRNO + 1];
	bool by_error, entry, source, summary, json, all, no_lines, no_early, kprobe;
};

extern struct options options;

void options_parse(int argc, char **argv);

/* filter.c */
#define DEFAULT_FILTER	(PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_ANY)

__u64 filter_parse(const char *names);
char *filter_names(__u64 filter);
bool filter_differs(__u64 one, __u64 other);

/* symbols.c: the functions named symbols_*() know the code that was loaded at the start. */
struct symbol {
	__u64 start, end;
	const char *name;
	const char *module;	/* NULL in vmlinux */
	bool is_static;
};

/*
 * @symbols is sorted by address. Entries that are not live code have a NULL name, and
 * serve only to mark where the symbol before them ends.
 */
struct symbol_table {
	struct symbol *symbols;
	size_t nr;
	char *text;
	__u64 end_of_vmlinux;
	bool has_bpf;
};

int symbol_table_read(struct symbol_table *table);
const struct symbol *symbol_table_find(const struct symbol_table *table, __u64 address);
void symbol_table_free(struct symbol_table *table);
int symbols_load(void);
__u64 symbols_end_of_vmlinux(void);
const struct symbol *symbols_next(const struct symbol *previous);
const struct symbol *symbols_find(__u64 address);
const struct symbol *symbols_find_name(const char *name);
bool symbol_is_bpf(const struct symbol *symbol);
bool symbol_is_probe_page(const struct symbol *symbol);
bool symbol_is_own_program(const struct symbol *symbol);
bool symbol_is_function(const struct symbol *symbol);

/* loaded.c: equal symbols have equal pointers, which stay valid. */
void loaded_note_name(const struct name *name);
void loaded_catch_up(const struct event *event);
const struct symbol *loaded_find(__u64 address, const struct event *event);
bool loaded_is_live(const struct symbol *symbol);
bool loaded_bpf_has_names(void);

/* text.c */
int text_open(void);
size_t text_read(void *buffer, size_t size, __u64 address);

/* callers.c */
enum evidence { NO_CALLER, RESULT_IGNORED, RESULT_USED };

enum evidence callers_examine(const struct symbol *function,
			      bool (*has_result)(const struct symbol *caller));

/* types.c */
struct signature {
	__u32 btf_id;		/* 0 if fentry and fexit cannot be used */
	int btf_fd;		/* of a module's BTF, or 0 */
	unsigned int arg_slots;
	unsigned int result_size;	/* 0 if there is no value to show */
	bool result_signed;
	bool result_pointer;
	bool result_unsure;	/* the compiler may have left the register unset */
	enum errors errors;
};

void signature_find(struct signature *signature, const struct symbol *symbol);
bool kernel_has_struct(const char *name);
int kernel_enum_value(const char *type, const char *name);

/* targets.c */
#define MAX_TARGETS	10000
#define SYSCALL_PREFIX	"__x64_sys_"

/* Each exit hook is followed by the entry hook of its kind. */
enum hook {
	HOOK_FEXIT,
	HOOK_FENTRY,
	HOOK_FEXIT_MULTI,
	HOOK_FENTRY_MULTI,
	HOOK_KRETPROBE,
	HOOK_KPROBE,
	HOOK_KRETPROBE_MULTI,
	HOOK_KPROBE_MULTI,
	HOOK_RAW_TRACEPOINT,
	HOOK_TRACEPOINT,
};

struct target {
	char *name;
	__u64 address;		/* 0 for a tracepoint */
	struct signature signature;
	enum hook hook;
	bool reports;		/* false if it is only watched for --inside */
	bool by_name;		/* false if only a glob matched it */
	bool is_attached;
	int refusal;		/* the negative error from attaching, or 0 */
};

extern struct target *targets;
extern size_t nr_targets;

int targets_add(const char *pattern, bool reports);
const struct target *targets_find(__u64 address);
bool target_has_result(const struct target *target);
void targets_free(void);

/* tracefs.c */
char *tracefs_read(const char *file);
int tracefs_append(const char *file, const char *text);
bool function_is_notrace(const char *name);

/* unknown.c */
void explain_unknown_function(const char *name);
void explain_unknown_tracepoint(const char *name, const struct strings *known);
void explain_untraceable(const struct target *target);

/* hooks.c */
#define PROGRAM_NAME	"lbrsnap"

struct bpf_program;

bool hook_is_exit(enum hook hook);
enum hook hook_at_entry(enum hook hook);
const char *hook_name(enum hook hook);
bool kernel_has_multi_trampolines(void);
int hook_attach(const struct bpf_program *template, struct target **list, size_t nr,
		enum hook hook);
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

/* probes.c */
typedef void event_handler_t(const struct event *event);

bool probes_stop_early(void);
int probes_load(pid_t command_pid, event_handler_t *handler);
int probes_attach_at(struct target **list, size_t nr, enum hook hook);
void probes_run(bool running);
int probes_fd(void);
bool probes_consume(void);
size_t probes_count_followed(void);
bool probes_report_losses(void);
void probes_unload(void);

/*
 * lbr.c: the functions that arm the LBR return 0, the negative error of
 * perf_event_open(), or -EADDRINUSE if other perf events keep ours from being
 * scheduled.
 */
#define CHECK_ARMED_MS	1000

int lbr_arm_self(void);
int lbr_arm_command(pid_t pid);
int lbr_arm_cpus(void);
bool lbr_has_filter(__u64 filter);
int lbr_hotplug_fd(void);
void lbr_keep_armed(void);
void lbr_disarm(void);

/* diagnose.c: the caller must free each explanation. */
const char *reason_text(int reason);
char *diagnose_arming(int err);
char *diagnose_loading(int err);
char *diagnose_reading(int err);
char *diagnose_empty_snapshot(int reason);

/* check.c: the functions named kernel_*() have their answers after try_snapshot(). */
char *try_snapshot(struct status *status);
int check_arming(int err);
int check_snapshots(void);
bool kernel_stops_early(void);
bool kernel_names_code(void);

/* command.c */
struct command {
	pid_t pid;
	int pidfd;
	int gate;		/* a pipe; the child waits for a byte on it before exec() */
};

int command_prepare(struct command *command, char **argv);
int command_start(struct command *command);
int command_finish(struct command *command);

/* path.c */
struct branch {
	struct perf_branch_entry record;
	const struct symbol *from, *to;	/* NULL for an address without a name */
	bool is_tracers;
};

/*
 * A path is a snapshot in which each record is marked as the kernel's or the tracer's.
 *
 * @branches: the records, oldest first.
 * @nr_tracers: how many of the records are the tracer's.
 * @nr_newest_tracers: how many of those are newer than all of the kernel's records.
 *   They were wasted on the way from the hook to the snapshot.
 * @start: the index of the branch into the traced function, or -1 if none was found.
 * @start_is_known: whether this hook and filter can show that branch at all. If they
 *   cannot, a @start of -1 does not mean that the records end too soon.
 * @interrupted: whether an interrupt or a page fault shows in the records.
 * @filter: the kinds of branches that the LBR was recording.
 */
struct path {
	struct branch branches[MAX_RECORDS];
	unsigned int nr;
	unsigned int nr_tracers;
	unsigned int nr_newest_tracers;
	int start;
	bool start_is_known;
	bool interrupted;
	__u64 filter;
};

void path_build(struct path *path, const struct event *event);
bool path_is_probes_call(__u64 frame, const struct event *event);
bool path_is_tracers_frame(__u64 frame, const struct event *event);

/* blame.c */
enum blame { IS_NOT_CAUSE, MAY_BE_CAUSE, IS_CAUSE };

enum blame blame_callee(const __u64 *frames, size_t nr, __u64 result, unsigned int error,
			const struct path *path);

/* inside.c */
#define MAX_RIVALS	4

/*
 * One call to report.
 *
 * @event: the snapshot to show, which with --inside may be that of a callee.
 * @outer: the target that was called.
 * @rivals: the callers that may have tolerated that callee's failure, outermost first.
 */
struct hit {
	const struct event *event;
	const struct target *outer;
	const struct event *rivals[MAX_RIVALS];
	unsigned int nr_rivals;
};

bool inside_take(struct hit *hit, const struct event *event);
__u64 inside_count_forgotten(void);

/* debugfiles.c: these call @try_file for each candidate, until it returns true. */
typedef bool file_trial_t(void *context, const char *path);

void debugfiles_try_vmlinux(file_trial_t *try_file, void *context, const char *build_id);
void debugfiles_try_module(file_trial_t *try_file, void *context, const char *build_id,
			   const char *name, const char *vmlinux);

/* units.c */
struct units {
	struct unit_range *ranges;
	size_t nr;
};

void units_index(struct units *units, Dwarf *dwarf);
Dwarf_Die *units_find(const struct units *units, __u64 address);

/* debuginfo.c */
int debuginfo_check(void);
Dwarf *debuginfo_of_vmlinux(void);
Dwarf_Die *debuginfo_unit(const struct symbol *symbol, __u64 *address);

/* lines.c */
struct frame {
	char *function;
	char *path;		/* the source file's path when it was compiled */
	char *text;		/* the line's text, from BTF or from source_line() */
	const char *file;	/* the part of @path below the top of the kernel's tree */
	unsigned int line;
};

struct place {
	struct frame *frames;	/* innermost first */
	size_t nr;
};

void place_add(struct place *place, Dwarf_Die *unit, Dwarf_Die *function, const char *file,
	       unsigned int line);
void place_clear(struct place *place);
const struct place *lines_find(__u64 address, const struct symbol *symbol);

/* merged.c */
const struct place *merged_find(const struct path *path, unsigned int i);

/* calls.c */
bool calls_find_function(Dwarf_Die *die, const struct symbol *symbol);
void calls_add_callees(struct strings *names, const struct symbol *symbol);
bool calls_find_inliners(struct strings *names, const char *name);

/* bpf_lines.c */
void bpf_visit_functions(void (*visit)(void *context, __u64 start, __u32 length), void *context);
bool bpf_line_find(struct frame *frame, __u64 address);

/* source.c */
char *source_read_line(const struct frame *frame);
const char *source_line(struct frame *frame);

/* result.c */
#define RESULT_SIZE	24

const char *error_name(unsigned int error);
bool format_result(char text[RESULT_SIZE], const struct event *event);
const char *why_no_branches(const struct event *event, const struct path *path);
bool branch_is_shown(const struct path *path, unsigned int i);

/* report.c and json.c: with --summary, the caller must print the count before this output. */
void print_text(FILE *out, const struct hit *hit, const struct path *path);
void print_json(FILE *out, const struct hit *hit, const struct path *path);

/* summary.c */
void summary_add(const struct hit *hit, const struct path *path);
void summary_print(void);

/* deeper.c */
void deeper_note(const struct event *event, const struct path *path);
void deeper_suggest(void);

/* trace.c, doctor.c and hold.c: these return the exit status. */
int trace(void);
int doctor(void);
int hold(void);

#endif
