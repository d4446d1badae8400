// SPDX-License-Identifier: GPL-2.0
/* These are the unit tests of the model's logic. They run on the host, without QEMU. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "decode.h"
#include "memory.h"
#include "model.h"

#define LEGACY_STACK	0x3c4
#define ARCH_STACK	0x38000e

#define BYTES(text)			((const uint8_t *)(text))

struct pmu pmu;
static bool failed;

/* There is no guest here, so the model reads and writes this program's own memory. */
bool memory_read(uint64_t address, void *data, size_t size)
{
	return address && memcpy(data, (void *)address, size);
}

bool memory_write(uint64_t address, const void *data, size_t size)
{
	return address && memcpy((void *)address, data, size);
}

void expect(uint64_t actual, uint64_t expected, const char *text, int line)
{
	if (actual == expected)
		return;

	printf("    line %d: %s is %#lx, not %#lx\n", line, text, actual, expected);
	failed = true;
}

uint64_t rd(uint32_t msr)
{
	uint64_t value = 0;

	EXPECT(pmu_rdmsr(&pmu, msr, &value), true);
	return value;
}

static bool is_arch(void)
{
	return pmu.profile->lbr_format == LBR_FORMAT_ARCH;
}

void record_with(uint64_t legacy_filter, uint64_t arch_filter)
{
	pmu_wrmsr(&pmu, MSR_LBR_SELECT, legacy_filter);
	pmu_wrmsr(&pmu, MSR_DEBUGCTL, DEBUGCTL_LBR | DEBUGCTL_FREEZE_ON_PMI);
	pmu_wrmsr(&pmu, MSR_ARCH_LBR_CTL, arch_filter | ARCH_CTL_ENABLE);
}

void take(enum branch_kind kind, uint64_t from, uint64_t to)
{
	struct branch branch = { .kind = kind, .from = from, .to = to, .next = from + 5 };

	pmu_retire(&pmu, pmu.clock + 10, is_kernel_address(from), &branch);
}

/* Read a register of the record that has @age newer ones, finding it as a driver would. */
static uint64_t recorded(uint32_t legacy_base, uint32_t arch_base, unsigned int age)
{
	if (is_arch())
		return rd(arch_base + age);

	return rd(legacy_base + (rd(MSR_LBR_TOS) - age) % pmu.profile->lbr_depth);
}

static uint64_t target(unsigned int age)
{
	return recorded(MSR_LBR_TO, MSR_ARCH_LBR_TO, age);
}

static void test_decoding(void)
{
	static const struct {
		const char *code;
		size_t size;
		enum branch_kind kind;
	} cases[] = {
		{ "\x74\x01", 2, BRANCH_JCC },
		{ "\x2e\x0f\x85\0\0\0\0", 7, BRANCH_JCC },
		{ "\xe3\x01", 2, BRANCH_JCC },
		{ "\xeb\x01", 2, BRANCH_REL_JMP },
		{ "\x3e\x41\xff\xe3", 4, BRANCH_IND_JMP },
		{ "\x2e\xe8\0\0\0\0", 6, BRANCH_REL_CALL },
		{ "\xff\x15\0\0\0\0", 6, BRANCH_IND_CALL },
		{ "\xf3\xc3", 2, BRANCH_RET },
		{ "\x48\xcf", 2, BRANCH_FAR },
		{ "\x48\x0f\x07", 3, BRANCH_FAR },
		{ "\xff\x2d\0\0\0\0", 6, BRANCH_FAR },
		{ "\xff\xc0", 2, BRANCH_NONE },
		{ "\xf3\x0f\x1e\xfa", 4, BRANCH_NONE },
		{ "\x48\xc3", 1, BRANCH_NONE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		EXPECT(decode_branch(BYTES(cases[i].code), cases[i].size), cases[i].kind);

	EXPECT(decode_is_compare(BYTES("\x48\x83\xf8\x01"), 4), true);
	EXPECT(decode_is_compare(BYTES("\x48\x83\xc0\x01"), 4), false);
	EXPECT(decode_system_insn(BYTES("\x3e\x0f\x30"), 3), INSN_WRMSR);
	EXPECT(decode_system_insn(BYTES("\x0f\x31"), 2), INSN_OTHER);
	EXPECT(decode_system_insn(BYTES("\x0f\x32"), 2), INSN_RDMSR);
}

/* After any mix of branches, stops and starts, the ring must have the newest recorded branches. */
static void test_ring_against_a_log(void)
{
	unsigned int seed = 1, logged = 0;
	uint64_t log[5000];
	bool on = true;

	record_with(0, ARCH_ALL);

	for (size_t i = 0; i < ARRAY_SIZE(log); i++) {
		enum branch_kind kind = 1 + rand_r(&seed) % (NR_BRANCH_KINDS - 1);
		uint64_t to = KERNEL + (rand_r(&seed) % 4 ? 16 + i : 5);
		unsigned int age = rand_r(&seed) % pmu.profile->lbr_depth;

		if (rand_r(&seed) % 16 == 0) {
			on = !on;
			pmu_wrmsr(&pmu, MSR_DEBUGCTL, on);
			pmu_wrmsr(&pmu, MSR_ARCH_LBR_CTL, ARCH_ALL | on);
		}

		take(kind, KERNEL, to);
		if (on && (kind != BRANCH_JCC || to != KERNEL + 5))
			log[logged++] = to;
		EXPECT(target(age), age < logged ? log[logged - 1 - age] : 0);
	}
}

static void test_filter_by_kind(void)
{
	static const enum branch_kind legacy_order[] = {
		BRANCH_JCC, BRANCH_REL_CALL, BRANCH_IND_CALL, BRANCH_RET,
		BRANCH_IND_JMP, BRANCH_REL_JMP, BRANCH_FAR,
	}, arch_order[] = {
		BRANCH_JCC, BRANCH_REL_JMP, BRANCH_IND_JMP, BRANCH_REL_CALL,
		BRANCH_IND_CALL, BRANCH_RET, BRANCH_FAR,
	};

	for (int bit = 0; bit < NR_BRANCH_KINDS - 1; bit++) {
		pmu_init(&pmu, pmu.profile);
		record_with(0x1fc & ~BIT(2 + bit), 6 | BIT(16 + bit));
		for (int kind = 1; kind < NR_BRANCH_KINDS; kind++)
			take(kind, KERNEL, KERNEL + 0x100 + kind);

		EXPECT(target(0), KERNEL + 0x100 + (is_arch() ? arch_order : legacy_order)[bit]);
		EXPECT(target(1), 0);
	}
}

static void test_filter_by_target_ring(void)
{
	record_with(BIT(1), ARCH_ALL & ~BIT(2));
	pmu_interrupt(&pmu, USER, KERNEL);
	take(BRANCH_FAR, KERNEL + 8, USER);

	EXPECT(target(0), KERNEL);
	EXPECT(recorded(MSR_LBR_FROM, MSR_ARCH_LBR_FROM, 0), is_arch() ? ~0ULL : USER);
}

static void test_record_format(void)
{
	record_with(0, ARCH_ALL);
	take(BRANCH_RET, KERNEL, KERNEL + 64);
	take(BRANCH_RET, KERNEL, KERNEL + 64);

	if (pmu.profile->lbr_format == LBR_FORMAT_FROM_FLAGS) {
		EXPECT(recorded(MSR_LBR_FROM, 0, 1), 0x9fffffff81000000);
		EXPECT(recorded(MSR_LBR_FROM, 0, 0), 0x1fffffff81000000);
		return;
	}

	EXPECT(recorded(MSR_LBR_FROM, MSR_ARCH_LBR_FROM, 0), KERNEL);
	EXPECT(recorded(MSR_LBR_INFO, MSR_ARCH_LBR_INFO, 1) >> 63, 1);
	EXPECT(recorded(MSR_LBR_INFO, MSR_ARCH_LBR_INFO, 0), is_arch() ? 0x150000000000000a : 10);

	pmu_retire(&pmu, 100000, true, NULL);
	take(BRANCH_RET, KERNEL, KERNEL + 64);
	EXPECT(recorded(MSR_LBR_INFO, MSR_ARCH_LBR_INFO, 0) & 0xfffff, 0xffff);

	pmu_wrmsr(&pmu, MSR_ARCH_LBR_DEPTH, 32);
	EXPECT(target(0), is_arch() ? 0 : KERNEL + 64);
}

static void test_call_stack(void)
{
	record_with(LEGACY_STACK, ARCH_STACK);
	take(BRANCH_REL_CALL, KERNEL, KERNEL + 0x100);
	take(BRANCH_IND_CALL, KERNEL, KERNEL + 0x200);
	take(BRANCH_RET, KERNEL + 0x200, KERNEL + 5);
	take(BRANCH_REL_CALL, KERNEL, KERNEL + 5);

	EXPECT(target(0), KERNEL + 0x100);
	EXPECT(target(1), 0);
	EXPECT(target(pmu.profile->lbr_depth - 1), 0);
}

static void test_counting(void)
{
	pmu_wrmsr(&pmu, MSR_EVTSEL, EVTSEL_ENABLE | EVTSEL_USER | 0xc0);
	pmu_wrmsr(&pmu, MSR_EVTSEL + 1, EVTSEL_ENABLE | EVTSEL_USER | EVTSEL_KERNEL | 0xc4);
	pmu_wrmsr(&pmu, MSR_FIXED_CTRL, 0x10);
	pmu_wrmsr(&pmu, MSR_GLOBAL_CTRL, BIT(33) | 3);
	take(BRANCH_JCC, USER, USER + 5);
	take(BRANCH_RET, KERNEL, KERNEL + 64);
	take(BRANCH_RET, KERNEL, KERNEL + 64);
	pmu_wrmsr(&pmu, MSR_GLOBAL_CTRL, 0);
	take(BRANCH_RET, USER, USER + 64);

	EXPECT(rd(MSR_PMC), 10);
	EXPECT(counters_rdpmc(&pmu.counters, 1), 3);
	EXPECT(counters_rdpmc(&pmu.counters, BIT(30) | 1), 20);
	EXPECT(pmu_active(&pmu), false);

	pmu_wrmsr(&pmu, MSR_PMC, 0x180000000);
	EXPECT(rd(MSR_PMC), 0xffff80000000);
	pmu_wrmsr(&pmu, MSR_PMC_FULL_WIDTH, 0x180000000);
	EXPECT(rd(MSR_PMC), 0x180000000);
}

static void test_pmi_freezes(void)
{
	bool by_status = pmu.profile->perfmon_version >= 4;

	record_with(0, ARCH_ALL);
	pmu_wrmsr(&pmu, MSR_PMC, -15);
	pmu_wrmsr(&pmu, MSR_EVTSEL, EVTSEL_ENABLE | EVTSEL_KERNEL | EVTSEL_INTERRUPT | 0x3c);
	take(BRANCH_RET, KERNEL, KERNEL + 1);
	EXPECT(pmu.pmi_requested, false);
	take(BRANCH_RET, KERNEL, KERNEL + 2);
	EXPECT(pmu.pmi_requested, true);
	pmu_interrupt(&pmu, KERNEL + 2, KERNEL + 3);

	EXPECT(target(0), KERNEL + 2);
	EXPECT(rd(MSR_GLOBAL_STATUS), by_status ? STATUS_LBR_FROZEN | 1 : 1);
	EXPECT(lbr_enabled(&pmu.lbr), by_status);

	pmu_wrmsr(&pmu, MSR_GLOBAL_ACK, rd(MSR_GLOBAL_STATUS));
	take(BRANCH_RET, KERNEL, KERNEL + 4);
	EXPECT(pmu.pmi_requested, false);
	EXPECT(target(0), by_status ? KERNEL + 4 : KERNEL + 2);
}

static void test_cpuid(void)
{
	static const uint32_t eax_by_version[] = { [3] = 0x07300403, 0x07300404, 0x08300805 };
	struct cpuid_regs regs = {};
	uint64_t value;

	pmu_cpuid(&pmu, 0xa, 0, 0, &regs);
	EXPECT(regs.eax, eax_by_version[pmu.profile->perfmon_version]);
	EXPECT(regs.edx, is_arch() ? 0x8604 : 0x603);

	take(BRANCH_RET, KERNEL, KERNEL + 64);
	EXPECT(pmu_rdmsr(&pmu, 0x10, &value), false);
	pmu_wrmsr(&pmu, 0x10, 0);
	pmu_wrmsr(&pmu, MSR_DEBUGCTL, 0);
	pmu_cpuid(&pmu, QUERY_STATS, 0, 0, &regs);
	EXPECT(regs.eax, 10);
	EXPECT(regs.ebx, 1);
	EXPECT(regs.ecx, 2);
	EXPECT(regs.edx, 0);
}

static void test_log(void)
{
	struct cpuid_regs regs;

	take(BRANCH_RET, KERNEL, KERNEL + 64);
	take(BRANCH_JCC, KERNEL, KERNEL + 5);
	take(BRANCH_FAR, KERNEL, USER);
	pmu_interrupt(&pmu, USER, KERNEL + 8);

	pmu_cpuid(&pmu, QUERY_LOG_KIND, 0, 0, &regs);
	EXPECT(regs.eax, BRANCH_RET);
	EXPECT(regs.ebx, 3);
	pmu_cpuid(&pmu, QUERY_LOG_ADDRESSES, 2, 0, &regs);
	EXPECT((uint64_t)regs.ebx << 32 | regs.eax, USER);
	EXPECT((uint64_t)regs.edx << 32 | regs.ecx, KERNEL + 8);
}

void run(const char *cpu, const char *name, void (*test)(void))
{
	failed = false;
	pmu_init(&pmu, profile_find(cpu));
	test();
	printf("%s %s: %s\n", failed ? "not ok" : "ok", cpu, name);
}

int main(void)
{
	static const char * const cpus[] = { "hsw", "skl", "spr" };

	run("skl", "decoding", test_decoding);
	run("skl", "log", test_log);

	for (size_t i = 0; i < ARRAY_SIZE(cpus); i++) {
		run(cpus[i], "ring against a log", test_ring_against_a_log);
		run(cpus[i], "filter by kind", test_filter_by_kind);
		run(cpus[i], "filter by target ring", test_filter_by_target_ring);
		run(cpus[i], "record format", test_record_format);
		run(cpus[i], "call stack", test_call_stack);
		run(cpus[i], "counting", test_counting);
		run(cpus[i], "a PMI freezes", test_pmi_freezes);
		run(cpus[i], "CPUID", test_cpuid);
	}

	run_other_cpu_tests();
	run_query_tests();
	run_xsave_tests();
	return 0;
}
