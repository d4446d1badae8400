// SPDX-License-Identifier: GPL-2.0
/* --path: print every branch of a call, as a tree of its callees. */
#include <stdlib.h>
#include <string.h>

#include "print.h"

/* The caller must free the text. */
char *visit_result(const struct signature *signature, __u64 result)
{
	unsigned int unused_bits = 64 - 8 * signature->result_size;
	__s64 number = (__s64)(result << unused_bits) >> unused_bits;
	__u64 bits = result << unused_bits >> unused_bits;

	if (signature->errors && number < 0 && number >= -MAX_ERRNO && error_name(-number))
		return format("-%s", error_name(-number));
	if (signature->result_pointer)
		return format(bits ? "%#llx" : "NULL", bits);
	if (signature->result_size == sizeof(bool) && bits <= 1)
		return format("%s", bits ? "true" : "false");

	return signature->result_signed ? format("%lld", number) :
					  format(bits >> 32 ? "%#llx" : "%llu", bits);
}

/* Return NULL if the function returns nothing, or no probe saw what. */
static char *result_of(const struct visit *visit)
{
	static struct {
		const struct symbol *function;
		struct signature signature;
	} cache[1021], *entry;

	if (!visit->has_result || !visit->function)
		return NULL;

	entry = &cache[visit->function->start % ARRAY_SIZE(cache)];
	if (entry->function != visit->function)
		signature_find(&entry->signature, visit->function);
	entry->function = visit->function;

	return entry->signature.result_size && !entry->signature.result_unsure ?
	       visit_result(&entry->signature, visit->result) : NULL;
}

/* Of inlined functions, take the innermost that is not a header's helper. */
static struct frame *frame_at(__u64 address)
{
	const struct place *place = address ? lines_find(address, loaded_find_now(address)) : NULL;

	for (size_t i = 0; place && i < place->nr; i++)
		if (!ends_with(place->frames[i].file, ".h") || i + 1 == place->nr)
			return &place->frames[i];

	return NULL;
}

/* A call's own address is missing after a gap, but its return address has the same line. */
static __u64 place_of(const struct move *move)
{
	return move->from ?: move->kind == MOVE_CALL && move->to ? move->to - 1 : 0;
}

static void print_line(FILE *out, __u64 address, bool with_source)
{
	struct frame *frame = frame_at(address);
	const char *text = frame && with_source ? source_line(frame) : NULL;

	if (frame) {
		fputs("  ", out);
		print_escaped(out, frame->file);
		fprintf(out, ":%u", frame->line);
	}
	if (text) {
		fputs("  | ", out);
		print_escaped(out, text);
	}
	fputc('\n', out);
}

static __u64 offset_of(__u64 address)
{
	return address - (loaded_find_now(address) ? loaded_find_now(address)->start : 0);
}

static const char *interrupt_kind(const struct move *move)
{
	return code_is_exception(move->callee->function) ? "a fault" : "an interrupt";
}

static void print_visit(FILE *out, const struct visit *visit, __u64 site, int indent)
{
	char *result = result_of(visit);

	fprintf(out, "%*s", indent, "");
	print_escaped(out, visit->function ? visit->function->name : "?");
	fprintf(out, result ? "() = %s" : "()", result);
	print_line(out, site, false);
	free(result);

	indent += 2;
	if (visit_is_task_switch(visit)) {
		fprintf(out, "%*s... gap: a task switch\n", indent, "");
		return;
	}

	for (const struct move *move = visit->moves; move < visit->moves + visit->nr_moves;
	     move++) {
		if (move->after_gap)
			fprintf(out, "%*s... gap\n", indent, "");

		if (move->kind == MOVE_JUMP) {
			fprintf(out, "%*s+0x%llx -> +0x%llx", indent, "", offset_of(move->from),
				offset_of(move->to));
			print_line(out, move->from, true);
		} else if (move->kind == MOVE_INTERRUPT && move->from) {
			fprintf(out, "%*s... %s\n", indent, "", interrupt_kind(move));
		} else if (move->callee && move->kind != MOVE_INTERRUPT) {
			print_visit(out, move->callee, place_of(move), indent);
		}
	}
}

void print_tree(FILE *out, const struct visit *visit)
{
	fputs("  path\n", out);
	print_visit(out, visit, 0, 4);
}

static void print_address(FILE *out, const char *name, __u64 address)
{
	fprintf(out, address ? ",\"%s\":\"0x%llx\"" : ",\"%s\":null", name, address);
}

static void print_move(FILE *out, const struct move *move)
{
	static const char * const kinds[] = {
		[MOVE_JUMP] = "jump", [MOVE_CALL] = "call", [MOVE_TAIL_CALL] = "tail_call",
		[MOVE_INTERRUPT] = "interrupt", [MOVE_RETURN] = "return",
	};
	struct frame *frame = frame_at(place_of(move));

	print_json_member(out, "{", "kind", kinds[move->kind]);
	fprintf(out, ",\"after_gap\":%s", move->after_gap ? "true" : "false");
	print_address(out, "from", move->from);
	print_address(out, "to", move->kind == MOVE_JUMP ? move->to : 0);
	print_json_member(out, ",", "file", frame ? frame->file : NULL);
	fprintf(out, frame ? ",\"line\":%u" : ",\"line\":null", frame ? frame->line : 0);

	fputs(",\"callee\":", out);
	if (move->callee && move->kind != MOVE_INTERRUPT)
		print_tree_json(out, move->callee);
	else
		fputs("null", out);
	fputc('}', out);
}

void print_tree_json(FILE *out, const struct visit *visit)
{
	char *result = result_of(visit);

	print_json_member(out, "{", "function", visit->function ? visit->function->name : NULL);
	print_json_member(out, ",", "result", result);
	free(result);

	if (visit_is_task_switch(visit)) {
		fputs(",\"moves\":null}", out);
		return;
	}

	fputs(",\"moves\":[", out);
	for (size_t i = 0; i < visit->nr_moves; i++) {
		fputs(i ? "," : "", out);
		print_move(out, &visit->moves[i]);
	}
	fputs("]}", out);
}
