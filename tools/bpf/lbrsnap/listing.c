// SPDX-License-Identifier: GPL-2.0
/* Disassemble the instructions that lead up to a check, for users who have no source lines. */
#include "instruction.h"
#include "print.h"

#define NR_LISTED	3
#define TEXT_SIZE	96

static void add_instruction(struct strings *texts, const struct symbol *symbol, __u64 address)
{
	char text[TEXT_SIZE], line[2 * TEXT_SIZE];
	ZydisFormatter formatter;
	struct instruction insn;

	instruction_decode(&insn, address);
	if (!insn.next)
		return;

	ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, false);
	ZydisFormatterFormatInstruction(&formatter, &insn.decoded, insn.operands,
					insn.decoded.operand_count_visible, text, sizeof(text),
					address, NULL);

	/* Addresses change with each boot, so give a branch's target by its symbol. */
	if (insn.target && loaded_find_now(insn.target))
		snprintf(text, sizeof(text), "%s %s+0x%llx",
			 ZydisMnemonicGetString(insn.decoded.mnemonic),
			 loaded_find_now(insn.target)->name,
			 insn.target - loaded_find_now(insn.target)->start);

	snprintf(line, sizeof(line), "+0x%llx  %s", address - symbol->start, text);
	strings_add(texts, line);
}

/* Add the instruction at @address to @texts, after those that run straight into it. */
void list_instructions(struct strings *texts, __u64 address)
{
	const struct symbol *symbol = loaded_find_now(address);
	__u64 recent[NR_LISTED];
	struct instruction insn;
	size_t nr = 0;

	for (__u64 at = symbol ? symbol->start : 0; at && at <= address; at = insn.next) {
		instruction_decode(&insn, at);
		recent[nr++ % NR_LISTED] = at;
		if (at < address && insn.flow != FLOW_NEXT && insn.flow != FLOW_CALL)
			nr = 0;
	}

	for (size_t i = nr > NR_LISTED ? nr - NR_LISTED : 0; i < nr; i++)
		add_instruction(texts, symbol, recent[i % NR_LISTED]);
}
