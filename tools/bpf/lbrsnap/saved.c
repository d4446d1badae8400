// SPDX-License-Identifier: GPL-2.0
/* Keep the facts about the kernel that a capture has given so far, and look them up. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "saved.h"

struct code_line {
	__u64 address;
	__u8 bytes[CODE_LINE_SIZE];
};

struct named_fact {
	enum block type;
	const char *name;
	void *fact;
};

struct legend saved_legend;
static void *symbols, *code, *named;
static bool has_replaced_code;

/* No two symbols in the tree overlap, so an overlap counts as a match. */
static int by_range(const void *a, const void *b)
{
	const struct symbol *x = a, *y = b;

	return (x->start > y->end - 1) - (y->start > x->end - 1);
}

static int by_name(const void *a, const void *b)
{
	const struct named_fact *x = a, *y = b;

	return (int)x->type - (int)y->type ?: strcmp(x->name, y->name);
}

static struct code_line *line_at(__u64 address)
{
	struct code_line **found = tfind(&(__u64){ address & -CODE_LINE_SIZE }, &code, by_u64);

	return found ? *found : NULL;
}

/* The symbol itself is not freed, because caches may still point to it. */
static void remove_symbol(const struct symbol *symbol)
{
	__u64 first = symbol->start & -CODE_LINE_SIZE;

	for (size_t i = 0; i < MAX_CODE_LINES && i * CODE_LINE_SIZE < symbol->end - first; i++) {
		struct code_line *line = line_at(first + i * CODE_LINE_SIZE);

		if (line)
			tdelete(line, &code, by_u64);
		free(line);
	}

	tdelete(symbol, &symbols, by_range);
	has_replaced_code |= !symbol_is_bpf(symbol);
}

/* Replace what overlaps @symbol. If that has no name, only remove it, and return NULL. */
struct saved_symbol *saved_add_symbol(const struct symbol *symbol, bool is_watched)
{
	struct saved_symbol *entry;
	struct symbol **old;

	while ((old = tfind(symbol, &symbols, by_range)))
		remove_symbol(*old);
	if (!symbol->name)
		return NULL;

	entry = checked(malloc(sizeof(*entry)));
	*entry = (struct saved_symbol){ .symbol = *symbol, .is_watched = is_watched };
	checked(tsearch(entry, &symbols, by_range));
	return entry;
}

struct saved_symbol *saved_entry_at(__u64 address)
{
	struct symbol wanted = { .start = address, .end = address + 1 };
	struct saved_symbol **found = tfind(&wanted, &symbols, by_range);

	return found ? *found : NULL;
}

const struct symbol *saved_symbol_at(__u64 address)
{
	return (const struct symbol *)saved_entry_at(address);
}

/* Return true if a module's code has been replaced since the last call. */
bool saved_code_changed(void)
{
	bool has_changed = has_replaced_code;

	has_replaced_code = false;
	return has_changed;
}

/* @address is a multiple of CODE_LINE_SIZE. */
void saved_add_code(__u64 address, const __u8 *bytes)
{
	struct code_line *line = line_at(address) ?: checked(malloc(sizeof(*line)));

	line->address = address;
	memcpy(line->bytes, bytes, sizeof(line->bytes));
	checked(tsearch(line, &code, by_u64));
}

/* Return how many bytes were read, as text_read() does. */
size_t saved_read_code(void *buffer, size_t size, __u64 address)
{
	const struct code_line *line;
	size_t done = 0;

	while (done < size && (line = line_at(address + done))) {
		size_t offset = (address + done) % CODE_LINE_SIZE, part = CODE_LINE_SIZE - offset;

		part = part < size - done ? part : size - done;
		memcpy(buffer + done, line->bytes + offset, part);
		done += part;
	}

	return done;
}

/* @fact must stay valid. */
void saved_put(enum block type, const char *name, void *fact)
{
	struct named_fact *new = checked(malloc(sizeof(*new))), **entry;

	*new = (struct named_fact){ .type = type, .name = intern(name) };
	entry = checked(tsearch(new, &named, by_name));
	(*entry)->fact = fact;
	if (*entry != new)
		free(new);
}

void *saved_get(enum block type, const char *name)
{
	struct named_fact wanted = { type, name, NULL }, **found = tfind(&wanted, &named, by_name);

	return found ? (*found)->fact : NULL;
}

/* A function whose type was not saved counts as having no result. */
void saved_signature(struct signature *signature, const struct symbol *symbol)
{
	const struct saved_symbol *entry = saved_entry_at(symbol->start);

	*signature = entry ? entry->signature : (struct signature){};
}

const struct user_frame *saved_place(__u64 address)
{
	for (size_t i = 0; i < saved_legend.nr_places; i++)
		if (saved_legend.places[i].address == address)
			return &saved_legend.places[i];

	return NULL;
}

/* This stands in for bpf_line_find(). */
bool saved_bpf_line(struct frame *frame, __u64 address)
{
	for (size_t i = 0; i < saved_legend.nr_lines; i++) {
		const struct frame *saved = &saved_legend.lines[i].frame;

		if (saved_legend.lines[i].address != address)
			continue;

		*frame = (struct frame){
			.path = format("%s", saved->path),
			.text = format("%s", saved->text),
			.line = saved->line,
		};
		frame->file = frame->path;
		return true;
	}

	return false;
}
