// SPDX-License-Identifier: GPL-2.0
/* A 32-bit program whose rmdir("/dev/null") fails. It needs no 32-bit C library. */
#define NR_EXIT		1
#define NR_RMDIR	40

static void call(int number, const void *argument)
{
	asm volatile("int $0x80" : "+a"(number) : "b"(argument) : "memory");
}

void _start(void)
{
	call(NR_RMDIR, "/dev/null");
	call(NR_EXIT, 0);
}
