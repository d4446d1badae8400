// SPDX-License-Identifier: GPL-2.0
/*
 * Name an address by the code that was there when the record was taken.
 *
 * Modules and BPF programs come and go, and the tool may read an event long after it was
 * sent. So the BPF program has the kernel name each address outside vmlinux on the spot.
 * The kernel does not name the pages of ftrace and kprobes that way, and before Linux 5.13
 * it names nothing. For those, kallsyms is read again whenever the loaded code has changed,
 * and a name is used unless the readings before and after the event disagree.
 */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include <bpf/bpf.h>

#include "saved.h"

/* Loading a module takes longer than this, and reading their list for every call is slow. */
#define MODULES_FRESH_NS	2000000

/* The latest name that the kernel gave an address. @symbol is NULL if it had none. */
struct named {
	__u64 address;
	const struct symbol *symbol;
};

static void *all_symbols, *all_named;
static bool bpf_has_names;

/* @newer was read at @read_at, and the loaded code was still the same at @checked_at. */
static struct symbol_table older, newer;
static __u64 read_at, checked_at, loaded_code;

static int by_identity(const void *a, const void *b)
{
	const struct symbol *x = a, *y = b;

	if (x->start != y->start)
		return x->start > y->start ? 1 : -1;
	return strcmp(x->name, y->name) ?: strcmp(x->module, y->module);
}

/* Return the lasting copy of @symbol, which may be NULL. */
static const struct symbol *keep(const struct symbol *symbol)
{
	struct symbol **found, *copy;

	if (!symbol || !symbol->module)
		return NULL;

	found = tfind(symbol, &all_symbols, by_identity);
	if (found)
		return *found;

	copy = checked(malloc(sizeof(*copy)));
	*copy = (struct symbol){
		.start = symbol->start,
		.end = symbol->end,
		.name = format("%s", symbol->name),
		.module = format("%s", symbol->module),
	};
	checked(tsearch(copy, &all_symbols, by_identity));
	bpf_has_names |= symbol_is_bpf(copy);
	return copy;
}

/* Parse "name+0x1d/0x2a0 [module]". BPF code has no module, and unknown code is a number. */
static const struct symbol *parse_name(const struct name *message)
{
	char *name = NULL, *module = NULL;
	const struct symbol *symbol = NULL;
	unsigned long long offset, size;

	if (sscanf(message->text, "%m[^+]+%llx/%llx [%m[^] ]", &name, &offset, &size, &module) >= 3)
		symbol = keep(&(struct symbol){
			.start = message->address - offset,
			.end = message->address - offset + size,
			.name = name,
			.module = module ?: "bpf",
		});

	free(module);
	free(name);
	return symbol;
}

void loaded_note_name(const struct name *message)
{
	struct named *named = checked(malloc(sizeof(*named))), **entry;

	named->address = message->address;
	entry = checked(tsearch(named, &all_named, by_u64));
	(*entry)->symbol = parse_name(message);
	if (*entry != named)
		free(named);
}

static const struct symbol *find_named(__u64 address)
{
	struct named **found = tfind(&(struct named){ .address = address }, &all_named, by_u64);

	return found ? (*found)->symbol : NULL;
}

/* Return a hash that changes when a module is loaded or unloaded. */
static __u64 hash_modules(void)
{
	char *modules = read_file(NULL, "/proc/modules"), *rest = modules;
	__u64 hash = 1;

	/* Hash each module's name and address, but not its changing reference count. */
	while (rest) {
		const char *line = strsep(&rest, "\n"), *address = strstr(line, " 0x");

		while (*line && *line != ' ')
			hash = hash * 31 + *line++;
		hash += address ? strtoull(address, NULL, 16) : 0;
	}

	free(modules);
	return hash;
}

/* This hash changes with the BPF programs too. */
static __u64 fingerprint(void)
{
	__u64 hash = hash_modules();

	for (__u32 id = 0; !bpf_prog_get_next_id(id, &id);)
		hash = hash * 31 + id;
	return hash;
}

static void read_again_if_changed(void)
{
	struct symbol_table table = {};
	__u64 code;

	checked_at = now_ns();
	code = fingerprint();
	if (code == loaded_code)
		return;

	loaded_code = code;
	if (symbol_table_read(&table))
		symbol_table_free(&table);

	symbol_table_free(&older);
	older = newer;
	newer = table;
	read_at = now_ns();
}

static bool lacks_name(__u64 address)
{
	return address >= symbols_end_of_vmlinux() && !find_named(address);
}

/* Call this for each event before looking up its addresses. */
void loaded_catch_up(const struct event *event)
{
	bool needed = false;

	for (unsigned int i = 0; i < event->nr_records; i++)
		needed |= lacks_name(event->records[i].from) || lacks_name(event->records[i].to);

	if (needed && event->time > checked_at)
		read_again_if_changed();
}

static const struct symbol *find_at_event(__u64 address, const struct event *event)
{
	const struct symbol *before, *after;

	if (find_named(address))
		return find_named(address);

	after = keep(newer.nr ? symbol_table_find(&newer, address) : symbols_find(address));
	if (kernel_names_code())
		return after && symbol_is_probe_page(after) ? after : NULL;
	if (event->time > read_at)
		return after;

	before = keep(older.nr ? symbol_table_find(&older, address) : symbols_find(address));
	return before && after && before != after ? NULL : before ?: after;
}

const struct symbol *loaded_find(__u64 address, const struct event *event)
{
	if (address < symbols_end_of_vmlinux() || is_report())
		return symbols_find(address);

	return facts_note_symbol(find_at_event(address, event));
}

/* Return true if @symbol's code is still loaded, so that what lies at its address is its own. */
bool loaded_is_live(const struct symbol *symbol)
{
	if (!symbol || !symbol->module || is_report())
		return symbol;

	read_again_if_changed();
	return keep(symbol_table_find(&newer, symbol->start)) == keep(symbol);
}

/*
 * Return true if a module has come or gone since the last call. The first call must come
 * before the symbols are first read.
 */
bool loaded_modules_changed(void)
{
	static __u64 modules, good_until;
	__u64 before = modules;

	if (is_report())
		return saved_code_changed();
	if (now_ns() < good_until)
		return false;

	modules = hash_modules();
	good_until = now_ns() + MODULES_FRESH_NS;
	if (before && before != modules)
		read_again_if_changed();
	return before && before != modules;
}

/* Return the symbol that had @address when loaded_modules_changed() last looked. */
const struct symbol *loaded_find_now(__u64 address)
{
	if (address < symbols_end_of_vmlinux() || is_report())
		return symbols_find(address);

	return facts_note_symbol(keep(newer.nr ? symbol_table_find(&newer, address) :
						 symbols_find(address)));
}

/* Without net.core.bpf_jit_kallsyms, programs and trampolines have no symbols. */
bool loaded_bpf_has_names(void)
{
	if (is_report())
		return saved_legend.bpf_has_names;

	return bpf_has_names || (newer.nr && newer.has_bpf);
}
