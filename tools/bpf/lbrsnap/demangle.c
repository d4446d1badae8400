// SPDX-License-Identifier: GPL-2.0
/* Turn the symbols of C++ into the names that people read and type. */
#include <ctype.h>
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

/* Return the place after the character at @c, or after all that its bracket encloses. */
static char *skip(char *c)
{
	char open = *c, close = *c == '<' ? '>' : ')';
	int depth = 0;

	if (open != '<' && open != '(')
		return c + 1;

	do {
		depth += (*c == open) - (*c == close);
	} while (*++c && depth);
	return c;
}

/* Return the word "operator", after which brackets may have no partners, or the end of @name. */
static char *find_operator(char *name)
{
	char *c = name;

	while (*c && !(starts_with(c, "operator") && (c == name || strchr(": ", c[-1])) &&
		       !isalnum((unsigned char)c[8]) && c[8] != '_'))
		c = skip(c);
	return c;
}

/* Only a template's name has its return type in front. */
static void cut_return_type(char *name)
{
	char *start = name, *end = find_operator(name);

	for (char *c = name; ends_with(name, ">") && c < end; c = skip(c))
		if (*c == ' ' && !starts_with(c, " const::"))
			start = c + 1;
	cut(name, start);
}

/* Such code has a description for a name, as in "non-virtual thunk to Box::name". */
static bool is_compilers_own(const char *symbol)
{
	return starts_with(symbol, "_ZT") || starts_with(symbol, "_ZG");
}

/* Rust's older symbols pass for those of C++, but have escapes of their own. They end in a hash. */
static bool is_rust(const char *symbol)
{
	for (const char *c = symbol; (c = strstr(c, "17h")); c++)
		if (strspn(c + 3, "0123456789abcdef") == 16 && c[19] == 'E')
			return true;

	return false;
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
	if (!starts_with(symbol, "_Z") || is_rust(symbol))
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
	if (!is_compilers_own(symbol))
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
	char *operator = find_operator(name), *c = strrchr(operator, '>');
	char *open = c ? opening(operator + strlen("operator<"), c, '<') : NULL;

	if (open)
		cut(open - (open[-1] == ' '), c + 1);

	for (c = name; c < find_operator(name);)
		if (*c == '<')
			cut(c, skip(c));
		else
			c = skip(c);
}

/*
 * Return true if @pattern passes the @test with @symbol or with its readable name. As in a
 * debugger, the pattern may leave out the template arguments and the outer scopes.
 */
bool symbol_matches(bool (*test)(const char *pattern, const char *name), const char *pattern,
		    const char *symbol)
{
	char *name = is_compilers_own(symbol) ? NULL : demangle(symbol);
	bool matches = test(pattern, symbol) ||
		       (name && strpbrk(pattern, ":<") && test(pattern, name));

	if (name)
		cut_template_arguments(name);
	for (const char *rest = name, *next; rest && !matches; rest = next ? next + 2 : NULL) {
		next = strstr(rest, "::");
		/* A glob without a scope is not meant for the name of a class. */
		matches = (!next || strstr(pattern, "::")) && test(pattern, rest);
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
