// SPDX-License-Identifier: GPL-2.0
/* Read the text of a source line, for --source and for merged.c. */
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "debuginfo.h"
#include "options.h"

static char *read_source(const struct frame *frame)
{
	struct utsname kernel;
	char *text = NULL;

	if (options->source_dir)
		text = read_file(NULL, "%s/%s", options->source_dir, frame->file);

	uname(&kernel);
	return text ?: read_file(NULL, "%s", frame->path) ?:
	       read_file(NULL, "/lib/modules/%s/source/%s", kernel.release, frame->file);
}

/* Return @frame's line as it stands in the file, or NULL. The caller must free it. */
char *source_read_line(const struct frame *frame)
{
	char *text = read_source(frame), *rest = text, *line = NULL;

	if (!text)
		return NULL;

	for (unsigned int i = 0; i < frame->line; i++)
		line = strsep(&rest, "\n");

	line = format("%s", line ?: "");
	free(text);
	return line;
}

/* Return the text of @frame's line without its indentation, or NULL. @frame owns the text. */
const char *source_line(struct frame *frame)
{
	static bool warned;
	char *text;

	frame->text = frame->text ?: source_read_line(frame);
	if (!frame->text) {
		if (!warned)
			complain("cannot read %s. Give the top of the source with --source-dir.",
				 frame->path);
		warned = true;
		frame->text = format("%s", "");
	}

	text = frame->text + strspn(frame->text, " \t");
	text[strcspn(text, "\r")] = '\0';
	for (char *tab = text; (tab = strchr(tab, '\t'));)
		*tab = ' ';

	return *text ? text : NULL;
}
