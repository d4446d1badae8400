// SPDX-License-Identifier: GPL-2.0
/* This is the shared library of sample.c. */
#include "sample.h"

int library_check(int number)
{
	if (__builtin_expect(number > 9, 0)) {		/* too big */
		KEEP(1);
		return -1;
	}
	return number;
}

void library_store(int *place, int value)
{
	*place = value;					/* the store */
}
