// SPDX-License-Identifier: GPL-2.0
/*
 * QEMU has no FRED, the new way of delivering interrupts, so no guest can test how AMD's records
 * are classified with it. This program calls the driver's function directly, in user space.
 */
#include "amd_mock.h"

static void expect(const char *name, u64 from, u64 to, int type, int offset)
{
	int got_offset, got = amd_lbr_snapshot_type(from, to, X86_BR_ANY, &got_offset);

	printf("%s %s\n", got == (type | X86_BR_KERNEL) && got_offset == offset ? "ok" : "not ok",
	       name);
}

int main(void)
{
	expect("a fused jump gets its own address", ELSEWHERE, AT(900), X86_BR_JCC, 3);
	expect("so does one within the entry code", IN_ENTRY, AT(700), X86_BR_JCC, 3);
	expect("an interrupt through the IDT keeps its source", ELSEWHERE, IN_ENTRY, 0, 0);
	expect("so does FRED's from user space", ELSEWHERE, AT(0), 0, 0);
	expect("so does FRED's from the kernel", ELSEWHERE, AT(256), 0, 0);
	expect("so does FRED's from the entry code", IN_ENTRY, AT(256), 0, 0);

	memcpy(text + 300, "\xf2\x0f\x01\xca", 4);
	expect("ERETS is a return from an interrupt", AT(300), ELSEWHERE, X86_BR_IRET, 0);
	text[300] = 0xf3;
	expect("so is ERETU", AT(300), ELSEWHERE, X86_BR_IRET, 0);
	return 0;
}
