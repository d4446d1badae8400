// SPDX-License-Identifier: GPL-2.0
/* Print text safely. It may come from users or traced processes, and contain any byte. */
#include <ctype.h>
#include <stdarg.h>
#include <string.h>

#include "util.h"

/* Print @text with unprintable bytes and backslashes as \xNN. Return the columns used. */
int print_escaped(FILE *out, const char *text)
{
	int width = 0;

	for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
		if (isprint(*c) && *c != '\\') {
			fputc(*c, out);
			width++;
		} else {
			width += fprintf(out, "\\x%02x", *c);
		}
	}

	return width;
}

/* Decode one UTF-8 character and advance @text past it. Each invalid byte yields U+FFFD. */
static unsigned int take_utf8(const unsigned char **text)
{
	static const unsigned int smallest[] = { 0, 0x80, 0x800, 0x10000 };
	unsigned int code = *(*text)++, more = (code >= 0xc0) + (code >= 0xe0) + (code >= 0xf0);

	if (code < 0x80)
		return code;
	if (!more || code >= 0xf8)
		return 0xfffd;

	code &= 0x3f >> more;
	for (unsigned int i = 0; i < more; i++) {
		if (((*text)[i] & 0xc0) != 0x80)
			return 0xfffd;
		code = code << 6 | ((*text)[i] & 0x3f);
	}

	if (code < smallest[more] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
		return 0xfffd;

	*text += more;
	return code;
}

/* Print @text as a JSON string, or null if it is NULL. Only ASCII is used, to be safe on a tty. */
void print_json_string(FILE *out, const char *text)
{
	const unsigned char *rest = (const unsigned char *)text;

	if (!text) {
		fputs("null", out);
		return;
	}

	fputc('"', out);
	while (*rest) {
		unsigned int code = take_utf8(&rest);

		if (code == '"' || code == '\\')
			fprintf(out, "\\%c", code);
		else if (code >= ' ' && code <= '~')
			fputc(code, out);
		else if (code <= 0xffff)
			fprintf(out, "\\u%04x", code);
		else
			fprintf(out, "\\u%04x\\u%04x", 0xd7c0 + (code >> 10),
				0xdc00 + (code & 0x3ff));
	}
	fputc('"', out);
}

/* Print a member of a JSON object whose value is a string or null, after @before. */
void print_json_member(FILE *out, const char *before, const char *name, const char *text)
{
	fprintf(out, "%s\"%s\":", before, name);
	print_json_string(out, text);
}

/* Print @text, quoted if necessary, so that bash reads it back as the same single word. */
void print_shell_word(FILE *out, const char *text)
{
	bool is_plain = *text, is_printable = true;

	for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
		is_plain &= isalnum(*c) || strchr("%+,-./:=@_", *c);
		is_printable &= isprint(*c) && *c != '\'';
	}

	if (is_plain || is_printable) {
		fprintf(out, is_plain ? "%s" : "'%s'", text);
		return;
	}

	fputs("$'", out);
	for (const unsigned char *c = (const unsigned char *)text; *c; c++)
		fprintf(out, isprint(*c) && !strchr("\\'", *c) ? "%c" : "\\x%02x", *c);
	fputc('\'', out);
}

static void (*copy_complaint)(const char *text);

/* Pass NULL to stop the copying. */
void complaints_copy_to(void (*listener)(const char *text))
{
	copy_complaint = listener;
}

void complain(const char *fmt, ...)
{
	char text[1024];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);

	fflush(stdout);
	fputs("lbrsnap: ", stderr);
	print_escaped(stderr, text);
	fputc('\n', stderr);
	if (copy_complaint)
		copy_complaint(text);
}
