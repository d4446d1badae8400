// SPDX-License-Identifier: GPL-2.0
/* lbrsnap report: read a capture, and show its calls as the command that saved it did. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "print.h"
#include "saved.h"

static struct stream stream;
static struct origin origin;
static const char *name;

static bool is_wanted_task(__u32 pid, const char *comm)
{
	bool has_pid = !options->nr_pids;

	for (size_t i = 0; i < options->nr_pids; i++)
		has_pid |= options->pids[i] == pid;
	return has_pid && (!options->comm || !strncasecmp(options->comm, comm, COMM_SIZE - 1));
}

static void read_warning(void)
{
	const char *text = field_text(&stream, NULL);

	if (!stream.is_bad)
		complain("during the capture: %s", text);
}

static void read_module(void)
{
	struct loading *module = checked(calloc(1, sizeof(*module)));

	schema_module(&stream, module);
	saved_put(BLOCK_MODULE, module->name, module);
}

static void read_symbol(void)
{
	struct symbol symbol = {};
	bool is_watched = false;

	schema_symbol(&stream, &symbol, &is_watched);
	if (!stream.is_bad)
		saved_add_symbol(&symbol, is_watched);
}

static void read_name(void)
{
	const char *text = field_text(&stream, NULL);

	saved_put(BLOCK_NAME, text, saved_entry_at(field_number(&stream, 0, ~0ULL)));
}

static void read_code(void)
{
	__u64 address = field_number(&stream, 0, ~0ULL);
	__u8 line[CODE_LINE_SIZE];

	stream.is_bad |= address % CODE_LINE_SIZE;
	for (; field_number(&stream, 0, 1) && !stream.is_bad; address += sizeof(line)) {
		field_bytes(&stream, line, sizeof(line));
		saved_add_code(address, line);
	}
}

static void read_signature(void)
{
	struct saved_symbol *entry = saved_entry_at(field_number(&stream, 0, ~0ULL));

	if (entry)
		schema_signature(&stream, &entry->signature);
}

static void read_syscall(void)
{
	struct strings *fields = checked(calloc(1, sizeof(*fields)));

	saved_put(BLOCK_SYSCALL, field_text(&stream, NULL), fields);
	schema_strings(&stream, fields, NR_ARGUMENTS);
	for (size_t i = 0; i < fields->nr; i++)
		stream.is_bad |= !strchr(fields->items[i], ' ');
}

static void read_object(void)
{
	struct object object = {};

	schema_object(&stream, &object);
	object_adopt(&object);
}

static void read_target(void)
{
	struct target target = { .reports = true, .is_attached = true };
	struct params params = {};

	schema_target(&stream, &target, &params);
	stream.is_bad |= nr_targets == MAX_TARGETS;
	if (stream.is_bad)
		return;

	targets = grow(targets, nr_targets, sizeof(*targets));
	targets[nr_targets] = target;
	params_adopt(&targets[nr_targets++], &params);
}

static void read_hit(void)
{
	void *events = checked(calloc(MAX_EVENTS, details_layout().size));
	struct hit hit = { .event = events };
	size_t outer;

	schema_legend(&stream, &saved_legend);
	outer = field_number(&stream, 0, nr_targets - 1);
	hit.nr_rivals = field_number(&stream, 0, MAX_RIVALS);
	schema_call(&stream, events);
	for (unsigned int i = 0; i < hit.nr_rivals; i++) {
		hit.rivals[i] = events + (i + 1) * details_layout().size;
		schema_call(&stream, (struct event *)hit.rivals[i]);
	}

	stream.is_bad |= origin.verb != TRACE;
	if (!stream.is_bad && is_wanted_task(hit.event->pid, hit.event->comm) &&
	    (!options->by_error || options->errors[hit.event->error])) {
		hit.outer = &targets[outer];
		show_hit(&hit);
	}
	free(events);
}

static void read_failure(void)
{
	struct failure failure = {};
	size_t size = 0;
	__u8 *pieces;

	schema_failure(&stream, &failure, &pieces, &size);
	stream.is_bad |= origin.verb != WHY;
	if (!stream.is_bad && is_wanted_task(failure.pid, failure.comm) &&
	    (!failure.error || options_want_error(failure.error)))
		show_failure(&failure, pieces, size);
	free(pieces);
}

static void read_crash(void)
{
	struct crash crash = {};

	schema_legend(&stream, &saved_legend);
	schema_crash(&stream, &crash);
	stream.is_bad |= origin.verb != WHY;
	if (!stream.is_bad && is_wanted_task(crash.event.pid, crash.event.comm))
		show_crash(&crash);
}

/* A later release may write kinds of block that are not here, which are skipped. */
static void (*const readers[])(void) = {
	[BLOCK_WARNING] = read_warning,
	[BLOCK_MODULE] = read_module,
	[BLOCK_SYMBOL] = read_symbol,
	[BLOCK_NAME] = read_name,
	[BLOCK_CODE] = read_code,
	[BLOCK_SIGNATURE] = read_signature,
	[BLOCK_SYSCALL] = read_syscall,
	[BLOCK_OBJECT] = read_object,
	[BLOCK_TARGET] = read_target,
	[BLOCK_HIT] = read_hit,
	[BLOCK_FAILURE] = read_failure,
	[BLOCK_CRASH] = read_crash,
};

/* Return STREAM_BLOCK if the capture has ended as it should, and then set @status. */
static enum stream_result read_blocks(int *status)
{
	enum stream_result result;

	while ((result = stream_read_block(&stream)) == STREAM_BLOCK && !ferror(stdout)) {
		if (stream.type == BLOCK_END)
			*status = field_number(&stream, 0, UCHAR_MAX);
		else if (stream.type < ARRAY_SIZE(readers) && readers[stream.type])
			readers[stream.type]();

		if (stream.is_bad)
			return STREAM_DAMAGED;
		if (stream.type == BLOCK_END)
			break;
	}

	return result;
}

/* Return 0, or -1 if the user did not get all that the file holds. */
static int explain_end(enum stream_result result, bool has_started)
{
	if (ferror(stream.file))
		complain("cannot read %s: %s", name, strerror(errno));
	else if (result == STREAM_DAMAGED)
		complain("%s is damaged in the block at byte %llu%s. Copy it again.", name,
			 stream.block_start, has_started ? ", and was read only up to there" : "");
	else if (result == STREAM_CUT)
		complain("%s was cut short at byte %llu, %s", name, stream.offset,
			 has_started ? "so later calls are missing" : "and holds nothing");
	else if (fgetc(stream.file) != EOF)
		complain("%s is damaged: it goes on after its end, at byte %llu", name,
			 stream.offset);
	else
		return 0;

	return result == STREAM_CUT && has_started && !ferror(stream.file) ? 0 : -1;
}

static int read_start(void)
{
	enum stream_result result = stream_read_block(&stream);
	struct host traced = {};

	if (result == STREAM_BLOCK)
		schema_start(&stream, &origin, &traced);
	if (result == STREAM_BLOCK && (stream.is_bad || stream.type != BLOCK_START))
		result = STREAM_DAMAGED;
	if (result != STREAM_BLOCK)
		return explain_end(result, false);

	host_adopt(&traced);
	options_adopt(&origin);
	return debuginfo_check();
}

int report(void)
{
	enum stream_result result;
	int status = 0;

	name = options->capture;
	stream.file = strcmp(name, "-") ? fopen(name, "re") : stdin;
	if (!stream.file) {
		complain("cannot read %s: %s", name, strerror(errno));
		return EXIT_TOOL_FAILED;
	}
	if (stream_read_header(&stream, name) || read_start())
		return EXIT_TOOL_FAILED;

	result = read_blocks(&status);
	show_end(origin.verb, status);
	if (flush_output() || explain_end(result, true))
		return EXIT_TOOL_FAILED;

	if (!shown()->nr_calls && !shown()->nr_crashes)
		complain("%s has no call to show", name);
	return 0;
}
