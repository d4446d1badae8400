// SPDX-License-Identifier: GPL-2.0
/* Clang builds this program. One of its functions is named as Go names a method. */
static volatile int seen;

/* Clang drops the first parameter, so the second arrives in the register of the first. */
static __attribute__((noinline)) int reshaped(int unused __attribute__((unused)), int number)
{
	return seen = number;
}

int close_file(int number) asm("main.(*File).Close");

__attribute__((noinline)) int close_file(int number)
{
	return seen = number + 1;
}

int main(int argc, char **argv __attribute__((unused)))
{
	reshaped(40, argc + 6);
	return !close_file(argc);
}
