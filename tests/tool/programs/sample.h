/* SPDX-License-Identifier: GPL-2.0 */
/* The tests find lines of these programs by the comments at their ends. */
#define FUNCTION	__attribute__((noipa))

/* The compiler cannot merge two checks, or drop their jumps, if each has one of these. */
#define KEEP(number)	asm volatile("nop # " #number)

int library_check(int number);
void library_store(int *place, int value);
