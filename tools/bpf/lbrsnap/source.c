// SPDX-License-Identifier: GPL-2.0
/* Read source files. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "debuginfo.h"
#include "options.h"

/* The path may come from a traced program's debug info, and lead to a device or a FIFO. */
static char *read_regular(const char *top, const char *file)
{
	char *path = format("%s%s%s", top, *top ? "/" : "", file), *text = NULL;
	struct stat info;

	if (!stat(path, &info) && S_ISREG(info.st_mode))
		text = read_file(NULL, "%s", path);
	free(path);
	return text;
}

static char *read_source(const struct frame *frame)
{
	char *installed = format("/lib/modules/%s/source", host()->release);
	char *text = options->source_dir ? read_regular(options->source_dir, frame->file) : NULL;

	text = text ?: read_regular("", frame->path);
	if (!text && !frame->is_user)
		text = read_regular(installed, frame->file);
	free(installed);
	return text ?: debuginfod_read_source(frame->build_id, frame->path);
}

static void split(struct source *source)
{
	source->code = format("%s", source->text);
	source->lines = grow(NULL, 0, sizeof(*source->lines));
	for (char *rest = source->text; rest;) {
		source->lines = grow(source->lines, ++source->nr_lines, sizeof(*source->lines));
		source->lines[source->nr_lines] =
			(struct source_line){ .text = strsep(&rest, "\n") };
	}
	statements_mark(source, source->code);
}

/* Return @frame's file, or NULL. It stays valid while no more than a few others are asked for. */
const struct source *source_find(const struct frame *frame)
{
	static struct source cache[32];
	static __u64 clock;
	struct source *source = cache;

	for (struct source *other = cache; other < cache + ARRAY_SIZE(cache); other++) {
		if (other->path && !strcmp(other->path, frame->path)) {
			other->last_use = ++clock;
			return other->text ? other : NULL;
		}
		source = other->last_use < source->last_use ? other : source;
	}

	free(source->path);
	free(source->text);
	free(source->code);
	free(source->lines);
	*source = (struct source){
		.path = format("%s", frame->path), .text = read_source(frame), .last_use = ++clock,
	};

	if (source->text)
		split(source);
	return source->text ? source : NULL;
}

/* Return @frame's line as it stands in the file, or NULL. The caller must free it. */
char *source_read_line(const struct frame *frame)
{
	const struct source *source = source_find(frame);

	if (!source)
		return NULL;

	return format("%s",
		      frame->line - 1 < source->nr_lines ? source->lines[frame->line].text : "");
}

void source_warn_missing(const struct frame *frame)
{
	static bool warned;

	if (!warned)
		complain("cannot read %s. Give the top of the source with --source-dir.",
			 frame->path);
	warned = true;
}

/* Return the text of @frame's line without its indentation, or NULL. @frame owns the text. */
const char *source_line(struct frame *frame)
{
	char *text;

	frame->text = frame->text ?: source_read_line(frame);
	if (!frame->text) {
		source_warn_missing(frame);
		frame->text = format("%s", "");
	}

	text = frame->text + strspn(frame->text, " \t");
	text[strcspn(text, "\r")] = '\0';
	for (char *tab = text; (tab = strchr(tab, '\t'));)
		*tab = ' ';

	return *text ? text : NULL;
}
