// SPDX-License-Identifier: GPL-2.0
/*
 * Save each fact about the kernel as the tool first uses it.
 *
 * A reader that has debug info looks at more instructions than a writer that has none. So a
 * function's code is always saved whole, with the names of all that it jumps to or calls.
 */
#include <stdlib.h>
#include <string.h>

#include "instruction.h"
#include "saved.h"

/* why follows the code of callees that no probe saw, so save those to this depth. */
#define CALLEE_DEPTH	2

/* This is NULL while nothing is to be saved. */
static struct stream *stream;

/* Return the destination that there was before. */
struct stream *facts_save_to(struct stream *destination)
{
	struct stream *before = stream;

	stream = destination;
	return before;
}

static void note_module(const char *name)
{
	struct loading *module = checked(calloc(1, sizeof(*module)));
	struct loading *old = saved_get(BLOCK_MODULE, name);

	host_describe_module(module, name);
	if (!module->start || (old && loading_is_same(old, module))) {
		free(module);
		return;
	}

	host_read_sections(module);
	schema_module(stream, module);
	stream_write_block(stream, BLOCK_MODULE);
	saved_put(BLOCK_MODULE, name, module);
}

static bool is_in_module(const struct symbol *symbol)
{
	return symbol->module && !symbol_is_bpf(symbol) && !symbol_is_probe_page(symbol);
}

static struct saved_symbol *write_symbol(struct symbol symbol)
{
	bool is_watched = function_is_watched(symbol.start);

	schema_symbol(stream, &symbol, &is_watched);
	stream_write_block(stream, BLOCK_SYMBOL);
	return saved_add_symbol(&symbol, is_watched);
}

/* A module may be rebuilt and loaded again, with the same names at the same addresses. */
static struct saved_symbol *entry_for(const struct symbol *symbol)
{
	struct saved_symbol *entry = saved_entry_at(symbol->start);

	if (entry && entry->symbol.start == symbol->start &&
	    !strcmp(entry->symbol.name, symbol->name) &&
	    !strcmp(entry->symbol.module ?: "", symbol->module ?: "") &&
	    (!is_in_module(symbol) || entry->generation == code_generation()))
		return entry;

	if (is_in_module(symbol))
		note_module(symbol->module);
	entry = write_symbol(*symbol);
	entry->generation = code_generation();
	return entry;
}

const struct symbol *facts_note_symbol(const struct symbol *symbol)
{
	if (stream && symbol)
		entry_for(symbol);
	return symbol;
}

/* @symbol may be an alias, so the name leads only to an address. */
const struct symbol *facts_note_name(const char *name, const struct symbol *symbol)
{
	if (!stream || !symbol || saved_get(BLOCK_NAME, name))
		return symbol;

	loaded_find_now(symbol->start);
	field_text(stream, name);
	field_number(stream, symbol->start, 0);
	stream_write_block(stream, BLOCK_NAME);
	saved_put(BLOCK_NAME, name, (void *)symbol);
	return symbol;
}

static void note_lines(__u64 start, size_t size)
{
	__u64 first = start & -CODE_LINE_SIZE;
	size_t nr = (start - first + size + CODE_LINE_SIZE - 1) / CODE_LINE_SIZE;
	bool is_in_block = false;

	for (size_t i = 0; i < nr && i < MAX_CODE_LINES; i++) {
		__u64 address = first + i * CODE_LINE_SIZE;
		__u8 line[CODE_LINE_SIZE];
		bool is_new = !saved_read_code(line, 1, address) &&
			      text_read_live(line, sizeof(line), address) == sizeof(line);

		if (is_in_block && !is_new) {
			field_number(stream, false, 0);
			stream_write_block(stream, BLOCK_CODE);
		}
		if (is_new && !is_in_block)
			field_number(stream, address, 0);
		if (is_new) {
			field_number(stream, true, 0);
			field_bytes(stream, line, sizeof(line));
			saved_add_code(address, line);
		}
		is_in_block = is_new;
	}

	if (is_in_block) {
		field_number(stream, false, 0);
		stream_write_block(stream, BLOCK_CODE);
	}
}

/* A @depth of 1 saves only the function, and each further one a level of its callees. */
static void note_function(const struct symbol *symbol, unsigned int depth)
{
	struct saved_symbol *entry = entry_for(symbol);
	struct instruction insn;

	if (entry->depth >= depth || symbol_is_probe_page(symbol))
		return;

	entry->depth = depth;
	note_lines(symbol->start, symbol->end - symbol->start);
	loaded_find_now(symbol->end);

	for (__u64 at = symbol->start; at && at < symbol->end; at = insn.next) {
		const struct symbol *other;

		instruction_decode(&insn, at);
		other = insn.target ? loaded_find_now(insn.target) : NULL;
		if (other && strstr(other->name, ".cold"))
			note_function(other, depth);
		else if (other && depth > 1 && !function_is_watched(other->start))
			note_function(other, depth - 1);
	}
}

/* The tool has just read this code. */
void facts_note_code(__u64 address, size_t size)
{
	const struct saved_symbol *entry = stream ? saved_entry_at(address) : NULL;

	if (!stream)
		return;

	note_lines(address, size);
	if (entry && !entry->depth && !symbol_is_bpf(&entry->symbol))
		note_function(&entry->symbol, 1);
}

/* Make a reader find the name that @address had at @event, or none if it had none. */
void facts_note_address(__u64 address, const struct event *event, bool with_code)
{
	const struct symbol *symbol = loaded_find(address, event);

	if (!symbol && saved_entry_at(address))
		write_symbol((struct symbol){ .start = address, .end = address + 1 });
	else if (symbol && with_code && !symbol_is_bpf(symbol) && loaded_is_live(symbol))
		note_function(symbol, 1);
	else
		facts_note_symbol(symbol);
}

void facts_note_signature(const struct symbol *function, const struct signature *signature)
{
	struct saved_symbol *entry = stream ? entry_for(function) : NULL;

	if (!entry || entry->has_signature)
		return;

	entry->signature = *signature;
	entry->has_signature = true;
	field_number(stream, function->start, 0);
	schema_signature(stream, &entry->signature);
	stream_write_block(stream, BLOCK_SIGNATURE);
}

void facts_note_tree(const struct visit *visit)
{
	struct signature signature;

	if (!stream || !visit)
		return;

	if (visit->function && !symbol_is_bpf(visit->function))
		note_function(visit->function, visit->is_watched ? 1 + CALLEE_DEPTH : 1);
	if (visit->function && visit->has_result && !entry_for(visit->function)->has_signature)
		signature_find(&signature, visit->function);

	for (size_t i = 0; i < visit->nr_moves; i++)
		facts_note_tree(visit->moves[i].callee);
}

void facts_note_syscall(const char *name, struct strings *fields)
{
	if (!stream || saved_get(BLOCK_SYSCALL, name))
		return;

	field_text(stream, name);
	schema_strings(stream, fields, NR_ARGUMENTS);
	stream_write_block(stream, BLOCK_SYSCALL);
	saved_put(BLOCK_SYSCALL, name, intern(name));
}
