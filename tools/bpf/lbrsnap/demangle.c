// SPDX-License-Identifier: GPL-2.0
/* Turn the symbols of C++ into the names that people read and type. */
#include <stdlib.h>
#include <string.h>

#include "demangle.h"
#include "util.h"

/* The header that declares this function of libstdc++ is for C++ only. */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status);

/* Return the bracket in @name that opens the one at @close, or NULL. */
static char *opening(const char *name, char *close, char open)
{
	int depth = 0;

	for (char *c = close; c >= name; c--) {
		depth += (*c == *close) - (*c == open);
		if (!depth)
			return c;
	}

	return NULL;
}

static void cut(char *start, const char *end)
{
	memmove(start, end, strlen(end) + 1);
}

/* Only a template's name has its return type in front. An operator's brackets have no partners. */
static void cut_return_type(char *name)
{
	if (!ends_with(name, ">") || strstr(name, "operator"))
		return;

	for (char *c = strchr(name, '\0') - 1; c && c > name; c--) {
		if (*c == ' ') {
			cut(name, c + 1);
			return;
		}
		if (*c == '>' || *c == ')')
			c = opening(name, c, *c == '>' ? '<' : '(') ?: name + 1;
	}
}

/*
 * Return the name with its scopes and template arguments, and with a suffix such as .cold or
 * @plt. Return NULL if @symbol is not mangled. The caller must free the result.
 */
static char *demangle(const char *symbol)
{
	const char *suffix = strchrnul(symbol, '@');
	char *mangled, *name, *c;

	/* The library would take a plain name such as "f" for that of a type. */
	if (!starts_with(symbol, "_Z"))
		return NULL;

	mangled = checked(strndup(symbol, suffix - symbol));
	name = __cxa_demangle(mangled, NULL, NULL, NULL);
	free(mangled);
	if (!name)
		return NULL;

	c = strstr(name, " [clone .");
	if (c) {
		*c = '\0';
		suffix = strchrnul(symbol, '.');
	}

	c = strrchr(name, ')');
	c = c && !strchr(c, ':') ? opening(name, c, '(') : NULL;
	if (c)
		*c = '\0';
	while ((c = strstr(name, "[abi:")) && strchr(c, ']'))
		cut(c, strchr(c, ']') + 1);
	cut_return_type(name);

	c = format("%s%s", name, suffix);
	free(name);
	return c;
}

/* Return the name to show for a program's @symbol. It is valid for at least as long. */
const char *readable_name(const char *symbol)
{
	char *name = demangle(symbol);
	const char *lasting = name ? intern(name) : symbol;

	free(name);
	return lasting;
}

static void cut_template_arguments(char *name)
{
	char *close, *open;

	while ((close = strrchr(name, '>')) && (open = opening(name, close, '<')))
		cut(open, close + 1);
}

/*
 * Return true if @pattern passes the @test with @symbol or with its readable name. As in a
 * debugger, the pattern may leave out the template arguments and the outer scopes.
 */
bool symbol_matches(bool (*test)(const char *pattern, const char *name), const char *pattern,
		    const char *symbol)
{
	char *name = demangle(symbol);
	bool matches = test(pattern, symbol) || (name && test(pattern, name));

	if (name)
		cut_template_arguments(name);
	for (const char *rest = name; rest && !matches;) {
		matches = test(pattern, rest);
		rest = strstr(rest, "::");
		rest = rest ? rest + 2 : NULL;
	}

	free(name);
	return matches;
}

/* Return the colon in PATH:FUNCTION, or NULL. Two colons together belong to the function. */
const char *function_colon(const char *word)
{
	for (const char *c = strchr(word, '\0'); c-- > word;)
		if (*c == ':' && c[1] != ':' && (c == word || c[-1] != ':'))
			return c;

	return NULL;
}
