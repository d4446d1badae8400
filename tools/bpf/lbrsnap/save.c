// SPDX-License-Identifier: GPL-2.0
/* --output: write the capture. Each call is saved after the facts that explain it. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "print.h"
#include "saved.h"

static struct stream stream;
static struct strings warnings;
static bool is_new_file, has_started, has_failed;

static int fail(void)
{
	if (!has_failed)
		complain("cannot write %s: %s. Choose another place with --output.",
			 options->output, strerror(errno));
	has_failed = true;
	return -1;
}

/* A capture has kernel addresses, so only the user who ran the tool may read it. */
static int create(void)
{
	const char *uid = getenv("SUDO_UID"), *gid = getenv("SUDO_GID");
	int fd = open(options->output, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	is_new_file = fd >= 0;
	if (is_new_file && uid && gid && fchown(fd, atoi(uid), atoi(gid)))
		complain("%s will belong to root: %s", options->output, strerror(errno));
	return fd;
}

/* An earlier capture is emptied only by save_start(), so that a mistyped command loses nothing. */
int save_open(void)
{
	struct stat info = {};
	bool is_filled;
	int fd;

	if (!options->output)
		return 0;

	is_filled = !stat(options->output, &info) && (info.st_size || S_ISBLK(info.st_mode));
	fd = info.st_mode ? open(options->output, (is_filled ? O_RDWR : O_WRONLY) | O_CLOEXEC) :
			    create();
	if (fd < 0)
		return fail();

	if (is_filled && !stream_has_magic(fd)) {
		complain("%s exists, and is not a capture. Remove it, or name another file.",
			 options->output);
		close(fd);
		return -1;
	}

	stream.file = checked(fdopen(fd, "w"));
	return 0;
}

static void keep_warning(const char *text)
{
	strings_add(&warnings, text);
}

/* Say whether the complaints from now on tell of something that the capture lacks. */
void save_warnings(bool saves)
{
	complaints_copy_to(saves && stream.file ? keep_warning : NULL);
}

static void write_warnings(void)
{
	for (size_t i = 0; i < warnings.nr; i++) {
		field_text(&stream, warnings.items[i]);
		stream_write_block(&stream, BLOCK_WARNING);
	}
	strings_free(&warnings);
}

static void write_object(struct object *object)
{
	schema_object(&stream, object);
	stream_write_block(&stream, BLOCK_OBJECT);
}

static void note_object(struct object *object)
{
	static __u32 nr_saved;

	if (object && !object->saved_as) {
		object->saved_as = ++nr_saved;
		write_object(object);
	}
}

static void write_targets(void)
{
	for (struct target *target = targets; target < targets + nr_targets; target++) {
		struct params params = {};

		if (target->is_attached)
			params = *params_of(target);
		note_object(target->program);
		schema_target(&stream, target, &params);
		stream_write_block(&stream, BLOCK_TARGET);
	}
}

/* Call this once the probes are attached. */
int save_start(void)
{
	struct origin origin = {
		options->verb, {}, options->filter, options->entry, options->by_null,
		options->by_false, options->user_targets.nr,
	};
	struct host traced;

	if (!stream.file)
		return 0;
	if (ftruncate(fileno(stream.file), 0) && errno != EINVAL)
		return fail();

	has_started = true;
	traced = *host();
	for (char **word = options->marked ? NULL : options->command; word && *word; word++)
		strings_add(&origin.command, *word);

	stream_write_header(&stream);
	schema_start(&stream, &origin, &traced);
	stream_write_block(&stream, BLOCK_START);
	strings_free(&origin.command);
	write_warnings();
	write_targets();

	facts_save_to(&stream);
	symbols_find_name(SOURCE_ANCHOR);
	return save_flush();
}

static void add_place(struct legend *legend, const struct event *event, __u64 address)
{
	struct user_frame *place = &legend->places[legend->nr_places];

	for (size_t i = 0; i < legend->nr_places; i++)
		if (legend->places[i].address == address)
			return;

	user_describe(place, event, address);
	note_object(place->object);
	legend->nr_places += !!place->file;
}

static void add_bpf_line(struct legend *legend, __u64 address, const struct symbol *symbol)
{
	const struct place *place = symbol_is_bpf(symbol) ? lines_find(address, symbol) : NULL;

	if (place && place->nr)
		legend->lines[legend->nr_lines++] = (struct bpf_line){
			address,
			{ .path = intern(place->frames->path), .text = intern(place->frames->text),
			  .line = place->frames->line },
		};
}

static void fill_legend(struct legend *legend, const struct event *event, const struct path *path,
			const struct user_stack *stack)
{
	legend->nr_places = 0;
	legend->nr_lines = 0;
	legend->bpf_has_names = loaded_bpf_has_names();

	for (unsigned int i = 0; path->is_user && i < event->nr_records; i++) {
		add_place(legend, event, event->records[i].from);
		add_place(legend, event, event->records[i].to);
	}
	for (unsigned int i = 0; i < path->nr; i++) {
		add_bpf_line(legend, path->branches[i].record.from, path->branches[i].from);
		add_bpf_line(legend, path->branches[i].record.to, path->branches[i].to);
	}
	for (unsigned int i = 0; i < MAX_USER_FRAMES && (!i || stack->frames[i]); i++)
		add_place(legend, event, stack->frames[i] - !!i);
}

static void note_call(const struct event *event, const struct path *path)
{
	const struct nested_event *nested = (const struct nested_event *)event;

	for (unsigned int i = 0; i < path->nr; i++) {
		const struct branch *branch = &path->branches[i];

		facts_note_address(branch->record.from, event, !branch->is_tracers);
		facts_note_address(branch->record.to, event, false);
	}
	for (size_t i = 0; i < MAX_FRAMES && nested->frames[i]; i++)
		facts_note_address(nested->frames[i], event, false);
	for (size_t i = 0; i < ARRAY_SIZE(nested->above); i++)
		facts_note_address(nested->above[i], event, false);
}

static void write_call(const struct event *event)
{
	void *copy = checked(malloc(details_layout().size));

	schema_call(&stream, memcpy(copy, event, details_layout().size));
	free(copy);
}

void save_hit(const struct hit *hit, const struct path *path)
{
	struct path rivals_path;

	if (!has_started)
		return;

	/* A reader may ask for --cause, so find out which facts that takes. */
	if (!path->is_user && !options->entry && (hit->event->error || zero_name(hit->event)))
		facts_note_tree(event_diagnose(hit->event, path)->tree);

	for (unsigned int i = 0; i < hit->nr_rivals; i++) {
		path_build(&rivals_path, hit->rivals[i]);
		note_call(hit->rivals[i], &rivals_path);
	}
	note_call(hit->event, path);
	fill_legend(&saved_legend, hit->event, path, details_user_stack(hit->event));

	schema_legend(&stream, &saved_legend);
	field_number(&stream, hit->outer - targets, 0);
	field_number(&stream, hit->nr_rivals, 0);
	write_call(hit->event);
	for (unsigned int i = 0; i < hit->nr_rivals; i++)
		write_call(hit->rivals[i]);
	stream_write_block(&stream, BLOCK_HIT);
}

/* @diagnosis is NULL for a write to standard error. */
void save_failure(const struct failure *failure, const void *pieces, size_t size,
		  const struct diagnosis *diagnosis)
{
	struct failure copy = *failure;

	if (!has_started)
		return;

	facts_note_tree(diagnosis ? diagnosis->tree : NULL);
	schema_failure(&stream, &copy, (__u8 **)&pieces, &size);
	stream_write_block(&stream, BLOCK_FAILURE);
}

void save_crash(const struct crash *crash)
{
	struct crash copy = *crash;

	if (!has_started)
		return;

	fill_legend(&saved_legend, &crash->event, &(struct path){ .is_user = true }, &crash->stack);
	schema_legend(&stream, &saved_legend);
	schema_crash(&stream, &copy);
	stream_write_block(&stream, BLOCK_CRASH);
}

/* The caller does this after each batch, so that a tool that is killed leaves what it had. */
int save_flush(void)
{
	return has_started && (fflush(stream.file) || ferror(stream.file)) ? fail() : 0;
}

/* @status is the command's, or negative if the tool has failed. Call this in any case. */
int save_finish(int status)
{
	if (!stream.file)
		return 0;
	if (!has_started && is_new_file)
		unlink(options->output);

	facts_save_to(NULL);
	if (has_started)
		write_warnings();
	if (has_started && status >= 0) {
		for (struct object *object = NULL; (object = objects_next(object));)
			if (object->saved_as && object->is_in_path && object_debug_package(object))
				write_object(object);

		field_number(&stream, status, 0);
		stream_write_block(&stream, BLOCK_END);
	}

	return save_flush() ?: fclose(stream.file) ? fail() : 0;
}
