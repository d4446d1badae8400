/* SPDX-License-Identifier: GPL-2.0 */
/* The traced kernel's symbols, code and types. In a report, they come from the capture. */
#ifndef LBRSNAP_KERNEL_H
#define LBRSNAP_KERNEL_H

#include "event.h"
#include "util.h"

#define SYSCALL_PREFIX	"__x64_sys_"
#define TASK_SWITCH	"__schedule"

/* The name of the BPF programs that the tool attaches to functions */
#define PROGRAM_NAME	"lbrsnap"

/* host.c: a build ID is in hex, or is "". @boot_ns is the wall clock at the other clock's 0. */
struct host {
	const char *release, *version, *build_id;
	__u64 text_start, text_end;
	__u64 boot_ns;
};

struct section {
	const char *name;
	__u64 address;
};

/* One loading of a module */
struct loading {
	const char *name, *build_id;
	__u64 start, end;
	struct section *sections;
	size_t nr_sections;
};

const struct host *host(void);
void host_adopt(const struct host *saved);
void host_describe_module(struct loading *module, const char *name);
void host_read_sections(struct loading *module);
bool loading_is_same(const struct loading *one, const struct loading *other);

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
bool loaded_modules_changed(void);
const struct symbol *loaded_find_now(__u64 address);
bool loaded_bpf_has_names(void);

/* text.c */
int text_open(void);
size_t text_read(void *buffer, size_t size, __u64 address);
size_t text_read_live(void *buffer, size_t size, __u64 address);

/* callers.c */
enum evidence { NO_CALLER, RESULT_IGNORED, RESULT_USED };

enum evidence callers_examine(const struct symbol *function,
			      bool (*has_result)(const struct symbol *caller));

/* types.c */
struct btf;

struct signature {
	const struct btf *btf;
	__u32 prototype;	/* in @btf, or 0 if the parameters may not be as declared */
	__u32 btf_id;		/* 0 if fentry and fexit cannot be used */
	int btf_fd;		/* of a module's BTF, or 0 */
	unsigned int arg_slots;
	unsigned int result_size;	/* 0 if there is no value to show */
	bool result_signed;
	bool result_pointer;
	bool result_bool;
	bool result_unsure;	/* the compiler may have left the register unset */
	enum errors errors;
};

void signature_find(struct signature *signature, const struct symbol *symbol);
const struct btf *kernel_btf(void);
bool kernel_has_struct(const char *name);
int kernel_enum_value(const char *type, const char *name);

/* tracefs.c */
char *tracefs_read(const char *file);
int tracefs_append(const char *file, const char *text);
bool function_is_notrace(const char *name);

#endif
