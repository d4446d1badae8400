// SPDX-License-Identifier: GPL-2.0
/* Test XSAVES and XRSTORS of the LBR's state, and the decoding of their operands. */
#include <string.h>

#include "decode.h"
#include "model.h"
#include "xsave.h"

#define LBR_STATE	BIT(XSAVE_LBR_COMPONENT)

/* This repeats the layout that Linux declares, so that the test does not depend on the model's. */
static struct {
	uint8_t legacy[512];
	uint64_t present, layout, reserved[6];
	uint64_t ctl, depth, last_event[3];
	struct lbr_record records[32];
} area __attribute__((aligned(64)));

static void save_two_records(void)
{
	memset(&area, 0, sizeof(area));
	record_with(0, ARCH_ALL);
	take(BRANCH_RET, KERNEL + 1, KERNEL + 2);
	take(BRANCH_RET, KERNEL + 3, KERNEL + 4);
	EXPECT(!xsave_save(&pmu, (uint64_t)&area, LBR_STATE), true);
}

static void test_save(void)
{
	save_two_records();
	EXPECT(area.present, LBR_STATE);
	EXPECT(area.layout, LBR_STATE | BIT(63));
	EXPECT(area.ctl, ARCH_ALL | ARCH_CTL_ENABLE);
	EXPECT(area.depth, 32);
	EXPECT(area.records[0].to, KERNEL + 4);
	EXPECT(area.records[0].info, rd(MSR_ARCH_LBR_INFO));
	EXPECT(area.records[1].from, KERNEL + 1);
	EXPECT(area.records[2].from, 0);
	EXPECT(pmu.stats.xsaves, 1);
}

static void test_initial_state(void)
{
	save_two_records();
	pmu_wrmsr(&pmu, MSR_ARCH_LBR_CTL, 0);
	pmu_wrmsr(&pmu, MSR_ARCH_LBR_DEPTH, 32);
	xsave_save(&pmu, (uint64_t)&area, LBR_STATE);
	EXPECT(area.present, 0);
	EXPECT(area.records[0].to, KERNEL + 4);

	record_with(0, ARCH_ALL);
	take(BRANCH_RET, KERNEL + 5, KERNEL + 6);
	EXPECT(!xsave_restore(&pmu, (uint64_t)&area, LBR_STATE), true);
	EXPECT(rd(MSR_ARCH_LBR_CTL), 0);
	EXPECT(rd(MSR_ARCH_LBR_TO), 0);
}

static void test_restore(void)
{
	save_two_records();
	take(BRANCH_RET, KERNEL + 5, KERNEL + 6);
	pmu_wrmsr(&pmu, MSR_ARCH_LBR_CTL, 0);
	EXPECT(!xsave_restore(&pmu, (uint64_t)&area, LBR_STATE), true);
	EXPECT(rd(MSR_ARCH_LBR_CTL), ARCH_ALL | ARCH_CTL_ENABLE);
	EXPECT(rd(MSR_ARCH_LBR_TO), KERNEL + 4);
	EXPECT(rd(MSR_ARCH_LBR_FROM + 1), KERNEL + 1);
	EXPECT(rd(MSR_ARCH_LBR_FROM + 2), 0);

	pmu_wrmsr(&pmu, MSR_ARCH_LBR_DEPTH, 16);
	xsave_restore(&pmu, (uint64_t)&area, LBR_STATE);
	EXPECT(rd(MSR_ARCH_LBR_TO), 0);
}

static void test_refusals(void)
{
	save_two_records();
	EXPECT(!xsave_save(&pmu, (uint64_t)&area + 8, LBR_STATE), false);
	area.reserved[0] = 1;
	EXPECT(!xsave_restore(&pmu, (uint64_t)&area, LBR_STATE), false);
}

static void test_operands(void)
{
	static const struct {
		uint8_t code[MAX_INSN_SIZE];
		enum system_insn insn;
		int base, offset, size;
	} cases[] = {
		{ "\x48\x0f\xc7\x2f", INSN_XSAVES, 7, 0, 4 },
		{ "\x48\x0f\xc7\x59\xc0", INSN_XRSTORS, 1, -64, 5 },
		{ "\x49\x0f\xae\x2c\x24", INSN_XRSTOR, 12, 0, 5 },
		{ "\x48\x0f\xc7\x1d\x00\x01", INSN_XRSTORS, OPERAND_RIP, 256 + 8, 8 },
	};
	struct operand operand;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT(decode_system_insn(cases[i].code, MAX_INSN_SIZE), cases[i].insn);
		EXPECT(decode_xsave_operand(cases[i].code, MAX_INSN_SIZE, &operand), true);
		EXPECT(operand.base, cases[i].base);
		EXPECT(operand.offset, cases[i].offset);
		EXPECT(operand.insn_size, cases[i].size);
	}

	/* LFENCE has the opcode of XRSTOR, with a register as its operand. */
	EXPECT(decode_system_insn((const uint8_t *)"\x0f\xae\xe8", 3), INSN_OTHER);
}

void run_xsave_tests(void)
{
	run("spr", "XSAVES", test_save);
	run("spr", "XSAVES of the initial state", test_initial_state);
	run("spr", "XRSTORS", test_restore);
	run("spr", "refused areas", test_refusals);
	run("spr", "operands of XSAVES", test_operands);
}
