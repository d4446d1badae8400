/* SPDX-License-Identifier: GPL-2.0 */
/* The traced kernel's debug info and source. */
#ifndef LBRSNAP_DEBUGINFO_H
#define LBRSNAP_DEBUGINFO_H

#include <elfutils/libdw.h>

#include "kernel.h"

#define DEBUG_ROOT	"/usr/lib/debug"

/* Every kernel has this function. The path of its file shows the top of the source tree. */
#define SOURCE_ANCHOR	"schedule"

/* debuginfod.c */
bool debuginfod_is_wanted(void);
char *debuginfod_fetch(const char *build_id, const char *name);
char *debuginfod_read_source(const char *build_id, const char *file);

/* packages.c */
char *kernel_debug_package(void);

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
const char *debuginfo_build_id(Dwarf_Die *unit);

/* lines.c */
struct frame {
	char *function;
	char *path;		/* the source file's path when it was compiled */
	char *text;		/* the line's text, from BTF or from source_line() */
	const char *file;	/* the part of @path below the top of the kernel's tree */
	const char *build_id;	/* of the code, for debuginfod, or NULL */
	unsigned int line;
	bool is_user;
};

struct place {
	struct frame *frames;	/* innermost first */
	size_t nr;
};

void place_add(struct place *place, Dwarf_Die *unit, Dwarf_Die *function, const char *file,
	       unsigned int line);
void place_clear(struct place *place);
const struct place *lines_find(__u64 address, const struct symbol *symbol);

/* calls.c */
bool calls_find_function(Dwarf_Die *die, const struct symbol *symbol);
void calls_add_callees(struct strings *names, const struct symbol *symbol);
bool calls_find_inliners(struct strings *names, const char *name);

/* types.c */
bool die_find_type(Dwarf_Die *type, Dwarf_Die *die);
void signature_from_dwarf(struct signature *signature, Dwarf_Die *die);

/* bpf_lines.c */
void bpf_visit_functions(void (*visit)(void *context, __u64 start, __u32 length), void *context);
bool bpf_line_find(struct frame *frame, __u64 address);

/*
 * source.c
 *
 * @code: the line without its indentation, comments and strings.
 * @indent: the number of tabs in front of it.
 * @starts: whether a statement begins on it.
 */
struct source_line {
	const char *text, *code;
	unsigned int indent;
	bool starts;
};

/* The lines are numbered from 1. */
struct source {
	char *path, *text, *code;
	struct source_line *lines;
	size_t nr_lines;
	__u64 last_use;
};

const struct source *source_find(const struct frame *frame);
char *source_read_line(const struct frame *frame);
void source_warn_missing(const struct frame *frame);
const char *source_line(struct frame *frame);

/* statements.c */
enum statement_kind {
	STATEMENT_IF,
	STATEMENT_SWITCH,
	STATEMENT_CASE,
	STATEMENT_LOOP,
	STATEMENT_RETURN,
	STATEMENT_OTHER,
};

/* The statement has the lines from @first to @last, and its body those up to @end. */
struct statement {
	const struct source *source;
	enum statement_kind kind;
	unsigned int first, last, end;
};

void statements_mark(struct source *source, char *text);
bool line_is_brace(const struct source_line *line, char brace);
bool statement_at(struct statement *statement, const struct source *source, unsigned int line);
bool statement_next(struct statement *statement);
bool statement_up(struct statement *statement);
void statement_function(const struct statement *statement, unsigned int *first, unsigned int *last);
bool statement_is_near(const struct statement *statement, const char *word);
bool source_has_word(const struct source *source, unsigned int first, unsigned int last,
		     const char *word);

#endif
