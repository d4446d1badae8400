// SPDX-License-Identifier: GPL-2.0
/*
 * A snapshot on AMD measures a fused instruction itself, because the kernel's decoder would double
 * its cost. This program compares those lengths with the assembler's.
 */
#include "amd_mock.h"
#include "fused_rows.h"

static void expect(const char *name, const struct row *row, const struct row *end, bool may_decline)
{
	bool ok = row != end;

	for (; row != end; row++) {
		int length = amd_lbr_peek_offset((u64)row->code, ELSEWHERE);

		if (length == row->length || (length == -1 && may_decline))
			continue;

		printf("# %s has %d bytes, not %d\n", row->name, row->length, length);
		ok = false;
	}
	printf("%s %s\n", ok ? "ok" : "not ok", name);
}

int main(void)
{
	expect("common fused instructions of each width need no decoder", known, others, false);
	expect("no other instruction gets a wrong length", others, last, true);
	return 0;
}
