// SPDX-License-Identifier: GPL-2.0
/*
 * The fields of the blocks of a capture, for both the writer and the reader. The later stages
 * trust what they are given, so everything that they rely on is checked here.
 *
 * Every later release must read what this writes. A block may get more fields at its end, and
 * there may be new kinds of block. Any other change needs a new version.
 */
#include <assert.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "saved.h"

#define ANY		(~0ULL)
#define MAX_WORDS	65536
#define MAX_SECTIONS	65536

#define NUMBER(stream, member, max) ({				\
	typeof(member) *__member = &(member);			\
	*__member = field_number(stream, *__member, max);	\
})

static_assert(ERRORS_ANY_WIDTH == 4 && PARAM_STRING == 5 && HOOK_UPROBE_AT_RETURN == 12 &&
	      PIECE_RECORDS == 2 && SHORTFALL_UNSEEN == 3 && REPORT_COMPLAINT == 2 &&
	      CRASH_LOST_TO_KERNEL == 2, "captures have the values of these enums");

static void require(struct stream *stream, bool condition)
{
	stream->is_bad |= !condition;
}

static char *text_or_null(struct stream *stream, const char *text)
{
	char *result = field_text(stream, text);

	return result && *result ? result : NULL;
}

/* A build ID becomes part of a path and of a URL. */
static char *build_id(struct stream *stream, const char *id)
{
	char *result = field_text(stream, id);

	require(stream, !result[strspn(result, "0123456789abcdef")] && !(strlen(result) % 2));
	return result;
}

/* Leave out the zeros at the end of @words, which a reader must have cleared. */
static void words(struct stream *stream, __u64 *words, size_t nr)
{
	size_t used = nr;

	while (used && !words[used - 1])
		used--;
	NUMBER(stream, used, nr);
	for (size_t i = 0; i < used; i++)
		NUMBER(stream, words[i], ANY);
}

void schema_strings(struct stream *stream, struct strings *strings, size_t max)
{
	size_t nr = field_number(stream, strings->nr < max ? strings->nr : max, max);

	for (size_t i = 0; i < nr && !stream->is_bad; i++) {
		if (stream->is_read)
			strings_add(strings, field_text(stream, NULL));
		else
			field_text(stream, strings->items[i]);
	}
}

void schema_start(struct stream *stream, struct origin *origin, struct host *host)
{
	origin->verb = field_number(stream, origin->verb == WHY, 1) ? WHY : TRACE;
	schema_strings(stream, &origin->command, MAX_WORDS);
	NUMBER(stream, origin->filter, ANY);
	NUMBER(stream, origin->entry, 1);
	NUMBER(stream, origin->by_null, 1);
	NUMBER(stream, origin->by_false, 1);
	NUMBER(stream, origin->is_of_programs, 1);

	host->release = field_text(stream, host->release);
	host->version = field_text(stream, host->version);
	host->build_id = build_id(stream, host->build_id);
	NUMBER(stream, host->text_start, ANY);
	NUMBER(stream, host->text_end, ANY);
	NUMBER(stream, host->boot_ns, ANY);
	require(stream, host->text_start < host->text_end);

	/* The release becomes part of a path. */
	require(stream, *host->release && *host->release != '.' && !strchr(host->release, '/'));
}

void schema_module(struct stream *stream, struct loading *module)
{
	size_t nr;

	module->name = field_text(stream, module->name);
	module->build_id = build_id(stream, module->build_id);
	NUMBER(stream, module->start, ANY);
	NUMBER(stream, module->end, ANY);
	require(stream, module->start < module->end);

	nr = field_number(stream, module->nr_sections, MAX_SECTIONS);
	if (stream->is_read)
		module->sections = checked(calloc(nr + 1, sizeof(*module->sections)));
	module->nr_sections = nr;
	for (struct section *section = module->sections; section < module->sections + nr;
	     section++) {
		section->name = field_text(stream, section->name);
		NUMBER(stream, section->address, ANY);
	}
}

void schema_symbol(struct stream *stream, struct symbol *symbol, bool *is_watched)
{
	NUMBER(stream, symbol->start, ANY);
	symbol->end = symbol->start + field_number(stream, symbol->end - symbol->start, INT_MAX);
	symbol->name = text_or_null(stream, symbol->name);
	symbol->module = text_or_null(stream, symbol->module);
	NUMBER(stream, *is_watched, 1);
	require(stream, symbol->start < symbol->end);
}

void schema_signature(struct stream *stream, struct signature *signature)
{
	NUMBER(stream, signature->result_size, sizeof(__u64));
	NUMBER(stream, signature->errors, ERRORS_ANY_WIDTH);
	NUMBER(stream, signature->result_signed, 1);
	NUMBER(stream, signature->result_pointer, 1);
	NUMBER(stream, signature->result_bool, 1);
	NUMBER(stream, signature->result_unsure, 1);
	if (signature->errors || signature->result_pointer || signature->result_bool)
		require(stream, signature->result_size);
}

void schema_object(struct stream *stream, struct object *object)
{
	NUMBER(stream, object->saved_as, INT_MAX);
	object->path = field_text(stream, object->path);
	object->build_id = build_id(stream, object->build_id);
	object->debug_package = text_or_null(stream, object->debug_package);
}

static struct object *object_or_null(struct stream *stream, struct object *object)
{
	__u32 number = field_number(stream, object ? object->saved_as : 0, INT_MAX);

	if (!stream->is_read || !number)
		return object;

	object = object_saved_as(number);
	require(stream, object);
	return object;
}

static size_t count_strings(const struct params *params)
{
	size_t nr = 0;

	for (unsigned int i = 0; i < params->nr; i++)
		nr += params->list[i].kind == PARAM_STRING;
	return nr;
}

void schema_target(struct stream *stream, struct target *target, struct params *params)
{
	target->name = field_text(stream, target->name);
	NUMBER(stream, target->address, ANY);
	target->program = object_or_null(stream, target->program);
	NUMBER(stream, target->hook, HOOK_UPROBE_AT_RETURN);
	schema_signature(stream, &target->signature);

	params->why_none = text_or_null(stream, params->why_none);
	NUMBER(stream, params->is_syscall, 1);
	NUMBER(stream, params->nr, MAX_ARGS);
	for (struct param *param = params->list; param < params->list + params->nr; param++) {
		param->name = field_text(stream, param->name);
		NUMBER(stream, param->kind, PARAM_STRING);
		NUMBER(stream, param->size, UINT_MAX);
		require(stream, param->kind == PARAM_UNKNOWN || param->size - 1 < sizeof(__u64));
	}
	require(stream, count_strings(params) <= MAX_STRINGS);
}

void schema_legend(struct stream *stream, struct legend *legend)
{
	NUMBER(stream, legend->bpf_has_names, 1);

	NUMBER(stream, legend->nr_places, ARRAY_SIZE(legend->places));
	for (struct user_frame *place = legend->places; place < legend->places + legend->nr_places;
	     place++) {
		NUMBER(stream, place->address, ANY);
		place->object = object_or_null(stream, stream->is_read ? NULL : place->object);
		place->file = field_text(stream, place->object ? NULL : place->file);
		place->file = place->object ? place->object->path : place->file;
		NUMBER(stream, place->file_offset, ANY);
		NUMBER(stream, place->linked, ANY);
		place->symbol = text_or_null(stream, place->symbol);
		NUMBER(stream, place->offset, ANY);
	}

	NUMBER(stream, legend->nr_lines, ARRAY_SIZE(legend->lines));
	for (struct bpf_line *line = legend->lines; line < legend->lines + legend->nr_lines;
	     line++) {
		NUMBER(stream, line->address, ANY);
		line->frame.path = field_text(stream, line->frame.path);
		NUMBER(stream, line->frame.line, UINT_MAX);
		line->frame.text = field_text(stream, line->frame.text);
	}
}

static void snapshot(struct stream *stream, struct event *event)
{
	NUMBER(stream, event->time, ANY);
	NUMBER(stream, event->pid, UINT_MAX);
	NUMBER(stream, event->tid, UINT_MAX);
	field_chars(stream, event->comm, sizeof(event->comm));
	NUMBER(stream, event->status.reason, ANY);
	NUMBER(stream, event->status.filter, ANY);

	NUMBER(stream, event->nr_records, MAX_RECORDS);
	for (unsigned int i = 0; i < event->nr_records; i++) {
		/* The third word has the bit-fields of the kernel's struct, which are its ABI. */
		__u64 record[3];

		memcpy(record, &event->records[i], sizeof(record));
		for (size_t j = 0; j < ARRAY_SIZE(record); j++)
			NUMBER(stream, record[j], ANY);
		memcpy(&event->records[i], record, sizeof(record));
	}
}

static void arguments(struct stream *stream, struct args *args, const struct params *params)
{
	for (unsigned int i = 0; i < params->nr; i++)
		NUMBER(stream, args->values[i], ANY);

	for (size_t i = 0; i < count_strings(params); i++) {
		args->sizes[i] = field_number(stream, args->sizes[i] > 0 ? args->sizes[i] : 0,
					      STRING_SIZE);
		field_bytes(stream, args->strings[i], args->sizes[i] ? args->sizes[i] - 1 : 0);
	}
}

/* @event has all the optional parts. */
void schema_call(struct stream *stream, struct event *event)
{
	struct nested_event *nested = (struct nested_event *)event;

	NUMBER(stream, event->target, nr_targets - 1);
	NUMBER(stream, event->result, ANY);
	NUMBER(stream, event->error, MAX_ERRNO);
	require(stream, nr_targets);
	if (stream->is_bad)
		return;

	require(stream, !event->error || targets[event->target].signature.errors);
	snapshot(stream, event);
	words(stream, nested->frames, ARRAY_SIZE(nested->frames));
	words(stream, nested->above, ARRAY_SIZE(nested->above));
	arguments(stream, (struct args *)details_args(event), params_of(&targets[event->target]));
	words(stream, (__u64 *)details_user_stack(event)->frames, MAX_USER_FRAMES);
}

static void short_address(struct stream *stream, __u32 *address)
{
	*address = field_number(stream, code_address(*address), ANY);
}

/* Return the piece's size in memory. */
static size_t piece(struct stream *stream, struct piece *piece)
{
	static const __u8 nr_words[] = { [PIECE_ENTRY] = NR_ARGUMENTS, [PIECE_EXIT] = 1, 0 };
	__u64 *words;

	NUMBER(stream, piece->kind, PIECE_RECORDS);
	short_address(stream, &piece->function);
	NUMBER(stream, piece->return_address, ANY);
	NUMBER(stream, piece->nr_records, MAX_RECORDS);
	for (unsigned int i = 0; i < piece->nr_records; i++) {
		short_address(stream, &piece->records[i].from);
		short_address(stream, &piece->records[i].to);
	}

	piece->nr_words = nr_words[piece->kind];
	words = (__u64 *)&piece->records[piece->nr_records];
	for (unsigned int i = 0; i < piece->nr_words; i++)
		NUMBER(stream, words[i], ANY);
	return (__u8 *)&words[piece->nr_words] - (__u8 *)piece;
}

/* A reader must free @pieces. */
void schema_failure(struct stream *stream, struct failure *failure, __u8 **pieces, size_t *size)
{
	const size_t max_size = MAX_CHUNKS * CHUNK_ROOM;
	size_t at = 0;

	NUMBER(stream, failure->error, MAX_ERRNO);
	failure->report = failure->error ? REPORT_FAILURE : REPORT_COMPLAINT;
	NUMBER(stream, failure->pid, UINT_MAX);
	NUMBER(stream, failure->tid, UINT_MAX);
	field_chars(stream, failure->comm, sizeof(failure->comm));
	NUMBER(stream, failure->number, UINT_MAX);
	NUMBER(stream, failure->is_32_bit, 1);
	NUMBER(stream, failure->registers, ANY);
	NUMBER(stream, failure->shortfall, SHORTFALL_UNSEEN);
	NUMBER(stream, failure->has_string, (1 << NR_ARGUMENTS) - 1);
	for (int i = 0; i < NR_ARGUMENTS; i++) {
		NUMBER(stream, failure->arguments[i], ANY);
		if (failure->has_string & 1 << i)
			field_chars(stream, failure->strings[i], STRING_SIZE);
	}

	if (stream->is_read)
		*pieces = checked(calloc(1, max_size + MAX_PIECE_SIZE));
	while (field_number(stream, at < *size, 1) && !stream->is_bad) {
		at += piece(stream, (struct piece *)(*pieces + at));
		require(stream, at <= max_size);
	}
	*size = at;
}

void schema_crash(struct stream *stream, struct crash *crash)
{
	NUMBER(stream, crash->signal, SIGSYS);
	NUMBER(stream, crash->code, ANY);
	NUMBER(stream, crash->sender, UINT_MAX);
	NUMBER(stream, crash->address, ANY);
	NUMBER(stream, crash->stack_pointer, ANY);
	NUMBER(stream, crash->is_at_return, 1);
	NUMBER(stream, crash->history, CRASH_LOST_TO_KERNEL);
	NUMBER(stream, crash->fatal_signal, SIGSYS);
	require(stream, crash->signal);
	snapshot(stream, &crash->event);
	words(stream, crash->stack.frames, MAX_USER_FRAMES);
}
