// SPDX-License-Identifier: GPL-2.0
/* Output that may contain text from users or traced processes. */
#include <ctype.h>
#include <stdarg.h>

#include "lbrsnap.h"

void print_escaped(FILE *out, const char *text)
{
	for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
		if (isprint(*c) && *c != '\\')
			fputc(*c, out);
		else
			fprintf(out, "\\x%02x", *c);
	}
}

void complain(const char *fmt, ...)
{
	char text[1024];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);

	fputs("lbrsnap: ", stderr);
	print_escaped(stderr, text);
	fputc('\n', stderr);
}
