/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Capture files. With --output, the tool saves what it traced, and each fact about the kernel
 * that it used to explain that. "lbrsnap report" runs the same stages on those facts.
 */
#ifndef LBRSNAP_SAVED_H
#define LBRSNAP_SAVED_H

#include "capture.h"
#include "crash.h"
#include "explain.h"
#include "options.h"
#include "stream.h"
#include "user.h"

/* schema.c: users have stored these numbers, so they never change. */
enum block {
	BLOCK_START = 1,
	BLOCK_END,
	BLOCK_WARNING,
	BLOCK_MODULE,
	BLOCK_SYMBOL,
	BLOCK_NAME,
	BLOCK_CODE,
	BLOCK_SIGNATURE,
	BLOCK_SYSCALL,
	BLOCK_OBJECT,
	BLOCK_TARGET,
	BLOCK_HIT,
	BLOCK_FAILURE,
	BLOCK_CRASH,
};

#define CODE_LINE_SIZE	64
#define MAX_CODE_LINES	4096

/* A call of trace has an event of its own, and one for each rival. */
#define MAX_EVENTS	(1 + MAX_RIVALS)

struct bpf_line {
	__u64 address;
	struct frame frame;
};

/* What a hit or a crash needs to name the addresses whose meaning changes with time */
struct legend {
	struct user_frame places[2 * MAX_RECORDS + MAX_USER_FRAMES];
	struct bpf_line lines[2 * MAX_RECORDS];
	size_t nr_places, nr_lines;
	bool bpf_has_names;
};

void schema_start(struct stream *stream, struct origin *origin, struct host *host);
void schema_module(struct stream *stream, struct loading *module);
void schema_symbol(struct stream *stream, struct symbol *symbol, bool *is_watched);
void schema_signature(struct stream *stream, struct signature *signature);
void schema_strings(struct stream *stream, struct strings *strings, size_t max);
void schema_object(struct stream *stream, struct object *object);
void schema_target(struct stream *stream, struct target *target, struct params *params);
void schema_legend(struct stream *stream, struct legend *legend);
void schema_call(struct stream *stream, struct event *event);
void schema_failure(struct stream *stream, struct failure *failure, __u8 **pieces, size_t *size);
void schema_crash(struct stream *stream, struct crash *crash);

/*
 * saved.c: the facts that the capture has so far. The writer keeps them too, so that it knows
 * what a reader has at each point.
 */
struct saved_symbol {
	struct symbol symbol;
	struct signature signature;
	bool is_watched, has_signature;
	unsigned int generation, depth;		/* these serve only the writer */
};

extern struct legend saved_legend;

struct saved_symbol *saved_add_symbol(const struct symbol *symbol, bool is_watched);
struct saved_symbol *saved_entry_at(__u64 address);
const struct symbol *saved_symbol_at(__u64 address);
bool saved_code_changed(void);
void saved_add_code(__u64 address, const __u8 *line);
size_t saved_read_code(void *buffer, size_t size, __u64 address);
void saved_put(enum block type, const char *name, void *fact);
void *saved_get(enum block type, const char *name);
void saved_signature(struct signature *signature, const struct symbol *symbol);
const struct user_frame *saved_place(__u64 address);
bool saved_bpf_line(struct frame *frame, __u64 address);

/* save_facts.c: these do nothing without --output. Those that return a symbol return @symbol. */
struct stream *facts_save_to(struct stream *stream);
const struct symbol *facts_note_symbol(const struct symbol *symbol);
const struct symbol *facts_note_name(const char *name, const struct symbol *symbol);
void facts_note_address(__u64 address, const struct event *event, bool with_code);
void facts_note_code(__u64 address, size_t size);
void facts_note_signature(const struct symbol *function, const struct signature *signature);
void facts_note_tree(const struct visit *visit);
void facts_note_syscall(const char *name, struct strings *fields);

/* save.c: these do nothing without --output. Those that can fail return -1 after a complaint. */
int save_open(void);
void save_warnings(bool saves);
int save_start(void);
void save_hit(const struct hit *hit, const struct path *path);
void save_failure(const struct failure *failure, const void *pieces, size_t size,
		  const struct diagnosis *diagnosis);
void save_crash(const struct crash *crash);
int save_flush(void);
int save_finish(int status);

#endif
