// SPDX-License-Identifier: GPL-2.0
/*
 * Find the other checks for which a conditional jump may stand.
 *
 * The line table gives a jump one line, but the compiler merges checks in three ways:
 *
 * - It folds neighbouring checks into one test of a mask or a range. The table then still
 *   marks where the folded statement begins, but gives it no instruction.
 * - It combines several comparisons, or jumps from the end of one check into an equal one.
 * - GCC gives each part of a condition the line of the operator in front of it, which in
 *   the kernel's style is the line before.
 */
#include <stdlib.h>
#include <string.h>

#include "explain.h"
#include "instruction.h"

/* The instructions that work out a jump's condition lie at most this far before it. */
#define MAX_BLOCK	12
#define MAX_BYTES	48

/* The instructions that run straight into a jump, oldest first, and the unit that has them */
struct block {
	struct instruction insns[MAX_BLOCK];
	size_t nr;
	Dwarf_Die *unit;
	Dwarf_Lines *rows;
	size_t nr_rows;
	__u64 bias;
	Dwarf_Line *own_row;
};

static __u64 address_of(const struct instruction *insn)
{
	return insn->next - insn->decoded.length;
}

static int line_of(Dwarf_Line *row)
{
	int line = 0;

	dwarf_lineno(row, &line);
	return line;
}

static const char *file_of(Dwarf_Line *row)
{
	return dwarf_linesrc(row, NULL, NULL) ?: "";
}

static bool same_line(Dwarf_Line *one, Dwarf_Line *other)
{
	return line_of(one) == line_of(other) && !strcmp(file_of(one), file_of(other));
}

static bool begins_statement(Dwarf_Line *row)
{
	bool begins = false;

	dwarf_linebeginstatement(row, &begins);
	return begins;
}

static Dwarf_Line *row_at(const struct block *block, __u64 address)
{
	return dwarf_getsrc_die(block->unit, address - block->bias);
}

/* Return the index of the first row at or after @address. */
static size_t first_row(const struct block *block, __u64 address)
{
	size_t low = 0, high = block->nr_rows;

	while (low < high) {
		size_t middle = (low + high) / 2;
		Dwarf_Addr found;

		dwarf_lineaddr(dwarf_onesrcline(block->rows, middle), &found);
		if (found + block->bias < address)
			low = middle + 1;
		else
			high = middle;
	}

	return low;
}

static void drop_last(struct place *place)
{
	struct place last = { grow(NULL, 0, sizeof(struct frame)), 1 };

	*last.frames = place->frames[--place->nr];
	place_clear(&last);
}

/* Return the new frame, or NULL if the line is the jump's own or is listed already. */
static struct frame *add(struct place *place, const struct block *block, const char *file, int line)
{
	if (!line || (line == line_of(block->own_row) && !strcmp(file, file_of(block->own_row))))
		return NULL;

	place_add(place, block->unit, NULL, file, line);
	for (size_t i = 0; i + 1 < place->nr; i++) {
		if (place->frames[i].line == (unsigned int)line &&
		    !strcmp(place->frames[i].path, place->frames[place->nr - 1].path)) {
			drop_last(place);
			return NULL;
		}
	}

	return &place->frames[place->nr - 1];
}

/* Add @row's line if its text is that of a check. Without the source, any in this file may be. */
static void add_if_check(struct place *place, const struct block *block, Dwarf_Line *row)
{
	static const char * const signs[] = { "if (", "case ", "while (", "&&", "||", "==", "!=" };
	struct frame *frame = add(place, block, file_of(row), line_of(row));
	char *text = frame ? source_read_line(frame) : NULL;
	bool is_check = text ? strstr(text, "return ") && strchr(text, '&') :
			       !strcmp(file_of(row), file_of(block->own_row));

	if (!frame)
		return;

	for (size_t i = 0; text && !is_check && i < ARRAY_SIZE(signs); i++)
		is_check = strstr(text, signs[i]);
	if (!is_check)
		drop_last(place);
	free(text);
}

/* Decode from @start, where an instruction begins. Return true if @end is a conditional jump. */
static bool read_block(struct block *block, __u64 start, __u64 end)
{
	struct instruction insn;

	instruction_decode(&insn, end);
	if (insn.flow != FLOW_BRANCH)
		return false;

	for (block->nr = 0; start < end; start = insn.next) {
		instruction_decode(&insn, start);
		if (!insn.next)
			return false;

		if (insn.flow != FLOW_NEXT || block->nr == MAX_BLOCK || end - start > MAX_BYTES)
			block->nr = 0;
		if (insn.flow == FLOW_NEXT)
			block->insns[block->nr++] = insn;
	}

	return start == end;
}

static bool compares(const struct instruction *insn)
{
	return insn->decoded.mnemonic == ZYDIS_MNEMONIC_CMP ||
	       insn->decoded.mnemonic == ZYDIS_MNEMONIC_TEST;
}

/* Return true if @insn can do the work of several checks. */
static bool can_fold(const struct instruction *insn)
{
	const ZydisDecodedOperand *mask = &insn->operands[1];

	switch (insn->decoded.mnemonic) {
	case ZYDIS_MNEMONIC_AND:
	case ZYDIS_MNEMONIC_TEST:
		if (mask->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
			return mask->imm.value.u & (mask->imm.value.u - 1);
		return mask->reg.value != insn->operands[0].reg.value;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_BT:
	case ZYDIS_MNEMONIC_LEA:
	case ZYDIS_MNEMONIC_OR:
	case ZYDIS_MNEMONIC_SUB:
		return true;
	default:
		return false;
	}
}

/* Return true if @insn has a later line of a condition that begins on the jump's line. */
static bool continues_condition(const struct block *block, Dwarf_Line *row)
{
	return line_of(row) == line_of(block->own_row) + 1 && !begins_statement(row) &&
	       !strcmp(file_of(row), file_of(block->own_row));
}

/*
 * Go back through the instructions on which the jump depends, and add the lines of their
 * comparisons. Return true if one of them can fold checks.
 */
static bool add_comparisons(struct place *place, const struct block *block)
{
	bool needs_flags = true, may_be_folded = false;
	unsigned int needed = 0;

	for (const struct instruction *insn = block->insns + block->nr; insn-- > block->insns;) {
		bool gives_flags = needs_flags && instruction_sets_flags(insn);
		Dwarf_Line *row = row_at(block, address_of(insn));

		if (!gives_flags && !(instruction_writes(insn) & needed))
			continue;

		needed = (needed & ~instruction_writes(insn)) | instruction_reads(insn, 0);
		needs_flags = (needs_flags && !gives_flags) ||
			      insn->decoded.meta.category == ZYDIS_CATEGORY_SETCC;
		may_be_folded |= can_fold(insn);
		if (row && (compares(insn) || continues_condition(block, row)))
			add_if_check(place, block, row);
	}

	return may_be_folded;
}

static bool has_instruction(const struct block *block, Dwarf_Line *row)
{
	for (size_t i = 0; i < block->nr; i++)
		if (same_line(row, row_at(block, address_of(&block->insns[i])) ?: block->own_row))
			return true;

	return false;
}

static void add_folded(struct place *place, const struct block *block, __u64 jump)
{
	size_t end = first_row(block, jump + 1);

	for (size_t i = first_row(block, address_of(block->insns)); i < end; i++) {
		Dwarf_Line *row = dwarf_onesrcline(block->rows, i);

		if (begins_statement(row) && !has_instruction(block, row))
			add_if_check(place, block, row);
	}
}

/* The path came into the middle of this check from @from, so the check began over there. */
static void add_joined(struct place *place, const struct block *block, __u64 from, __u64 to,
		       __u64 jump)
{
	size_t i, end = first_row(block, jump + 1);
	struct instruction insn;

	instruction_decode(&insn, from);
	if (insn.flow != FLOW_JUMP || (block->nr && address_of(block->insns) > to))
		return;

	for (i = first_row(block, to); i < end; i++)
		if (begins_statement(dwarf_onesrcline(block->rows, i)))
			return;

	for (i = first_row(block, from + 1); i--;) {
		if (begins_statement(dwarf_onesrcline(block->rows, i))) {
			add_if_check(place, block, dwarf_onesrcline(block->rows, i));
			return;
		}
	}
}

static void add_after_operator(struct place *place, const struct block *block)
{
	struct place own = {};
	int column = 0;
	char *text;

	place_add(&own, block->unit, NULL, file_of(block->own_row), line_of(block->own_row));
	text = source_read_line(own.frames);
	dwarf_linecol(block->own_row, &column);

	if (text && column > 0 && (size_t)column < strlen(text) &&
	    (!strcmp(text + column - 1, "||") || !strcmp(text + column - 1, "&&")))
		add(place, block, file_of(block->own_row), line_of(block->own_row) + 1);

	free(text);
	place_clear(&own);
}

static void find_merged(struct place *place, const struct branch *branch, const struct branch *join)
{
	__u64 jump = branch->record.from, address = jump;
	static struct block block;

	block.unit = debuginfo_unit(branch->from, &address);
	block.bias = jump - address;
	block.own_row = block.unit ? row_at(&block, jump) : NULL;
	if (!block.own_row || dwarf_getsrclines(block.unit, &block.rows, &block.nr_rows) ||
	    !read_block(&block, join ? join->record.to : branch->from->start, jump))
		return;

	if (add_comparisons(place, &block))
		add_folded(place, &block, jump);
	if (join)
		add_joined(place, &block, join->record.from, join->record.to, jump);
	add_after_operator(place, &block);

	if (place->nr && !loaded_is_live(branch->from))
		place_clear(place);
}

static const struct place *find_cached(const struct branch *branch, const struct branch *join)
{
	static struct {
		__u64 jump, join;
		const struct symbol *symbol;
		struct place place;
	} cache[4093], *entry;
	__u64 jump = branch->record.from;

	if (join && (join->to != branch->from || join->from != branch->from ||
		     jump - join->record.to > MAX_BYTES))
		join = NULL;

	entry = &cache[(jump + (join ? join->record.from * 31 : 0)) % ARRAY_SIZE(cache)];
	if (entry->jump == jump && entry->symbol == branch->from &&
	    entry->join == (join ? join->record.from : 0))
		return &entry->place;

	place_clear(&entry->place);
	entry->jump = jump;
	entry->join = join ? join->record.from : 0;
	entry->symbol = branch->from;
	if (branch->from)
		find_merged(&entry->place, branch, join);
	return &entry->place;
}

/* Return the other checks of the jump in branch @i. The result is valid until the next call. */
const struct place *merged_find(const struct path *path, unsigned int i)
{
	return find_cached(&path->branches[i], i ? &path->branches[i - 1] : NULL);
}

/* Do the same for a jump that need not have been taken. @join_from is the jump before, or 0. */
const struct place *merged_find_at(__u64 jump, __u64 join_from, __u64 join_to)
{
	struct branch branch = { .record.from = jump, .from = loaded_find_now(jump) };
	struct branch join = {
		.record = { .from = join_from, .to = join_to },
		.from = loaded_find_now(join_from),
		.to = loaded_find_now(join_to),
	};

	return find_cached(&branch, join_from ? &join : NULL);
}

/*
 * GCC also joins two checks that have the same body, and then splits them into two jumps that
 * both get the second one's line. Count the conditional jumps of the statement with the lines
 * from @first to @last that has @jump. Set @earliest to the first line that begins at the same
 * address as that statement, and so has no instruction of its own.
 */
unsigned int merged_count_jumps(__u64 jump, unsigned int first, unsigned int last,
				unsigned int *earliest)
{
	const struct symbol *symbol = loaded_find_now(jump);
	unsigned int nr_jumps = 0;
	struct instruction insn;
	static struct block block;
	Dwarf_Addr start = 0, other;
	__u64 address = jump;
	size_t i;

	block.unit = symbol ? debuginfo_unit(symbol, &address) : NULL;
	block.bias = jump - address;
	block.own_row = block.unit ? row_at(&block, jump) : NULL;
	if (!block.own_row || dwarf_getsrclines(block.unit, &block.rows, &block.nr_rows))
		return 0;

	*earliest = first;
	for (i = first_row(&block, jump + 1); i-- > first_row(&block, jump - MAX_BYTES);) {
		Dwarf_Line *row = dwarf_onesrcline(block.rows, i);

		dwarf_lineaddr(row, &other);
		if (!begins_statement(row) || strcmp(file_of(row), file_of(block.own_row)))
			continue;
		if (!start && line_of(row) == (int)first)
			start = other;
		if (start == other && line_of(row) < (int)*earliest)
			*earliest = line_of(row);
	}

	for (address = start + block.bias; start && address && address <= jump + MAX_BYTES;
	     address = insn.next) {
		Dwarf_Line *row = row_at(&block, address);

		instruction_decode(&insn, address);
		nr_jumps += insn.flow == FLOW_BRANCH && row &&
			    line_of(row) - first <= last - first &&
			    !strcmp(file_of(row), file_of(block.own_row));
	}

	return nr_jumps;
}
