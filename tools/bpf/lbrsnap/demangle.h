/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRSNAP_DEMANGLE_H
#define LBRSNAP_DEMANGLE_H

#include <stdbool.h>

const char *readable_name(const char *symbol);
bool symbol_matches(bool (*test)(const char *pattern, const char *name), const char *pattern,
		    const char *symbol);
const char *function_colon(const char *word);

#endif
