/* SPDX-License-Identifier: GPL-2.0 */
/* Each row of fused_rows.S has an instruction's length, its bytes and a jump, and then its text. */
struct row {
	u8 length, code[15];
	char name[48];
};

extern const struct row known[], others[], last[];
