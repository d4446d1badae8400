// SPDX-License-Identifier: GPL-2.0
/* The modelled CPUs, and how each one describes itself. */
#include <stddef.h>
#include <string.h>

#include "counters.h"
#include "profile.h"

#define CPUID1_ECX_PDCM			BIT(15)
#define CPUID7_EDX_ARCH_LBR		BIT(19)
#define CPUIDA_EDX_NO_ANYTHREAD		BIT(15)
#define CAPABILITY_FULL_WIDTH_WRITE	BIT(13)

static const struct profile profiles[] = {
	{
		.name = "hsw", .signature = 0x306c3,
		.perfmon_version = 3, .nr_general = 4, .nr_fixed = 3,
		.lbr_format = LBR_FORMAT_FROM_FLAGS, .lbr_depth = 16,
	}, {
		.name = "skl", .signature = 0x50654,
		.perfmon_version = 4, .nr_general = 4, .nr_fixed = 3,
		.lbr_format = LBR_FORMAT_INFO, .lbr_depth = 32,
	}, {
		.name = "spr", .signature = 0x806f8,
		.perfmon_version = 5, .nr_general = 8, .nr_fixed = 4,
		.lbr_format = LBR_FORMAT_ARCH, .lbr_depth = 32,
	},
};

const struct profile *profile_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(profiles); i++)
		if (!strcmp(profiles[i].name, name))
			return &profiles[i];

	return NULL;
}

uint64_t profile_perf_capabilities(const struct profile *profile)
{
	return profile->lbr_format | CAPABILITY_FULL_WIDTH_WRITE;
}

static struct cpuid_regs perfmon_leaf(const struct profile *profile)
{
	bool v5 = profile->perfmon_version >= 5;
	unsigned int nr_events = v5 ? 8 : 7;

	return (struct cpuid_regs){
		.eax = nr_events << 24 | COUNTER_WIDTH << 16 |
		       profile->nr_general << 8 | profile->perfmon_version,
		.ecx = v5 ? LOW_BITS(profile->nr_fixed) : 0,
		.edx = (v5 ? CPUIDA_EDX_NO_ANYTHREAD : 0) |
		       COUNTER_WIDTH << 5 | profile->nr_fixed,
	};
}

void profile_cpuid(const struct profile *profile, uint32_t leaf, uint32_t subleaf,
		   struct cpuid_regs *regs)
{
	bool arch_lbr = profile->lbr_format == LBR_FORMAT_ARCH;

	if (leaf == 1) {
		regs->eax = profile->signature;
		regs->ecx |= CPUID1_ECX_PDCM;
	} else if (leaf == 7 && subleaf == 0 && arch_lbr) {
		regs->edx |= CPUID7_EDX_ARCH_LBR;
	} else if (leaf == 0xa) {
		*regs = perfmon_leaf(profile);
	} else if (leaf == 0x1c && arch_lbr) {
		/* Depths 8, 16 and 32; every filter; every INFO field */
		*regs = (struct cpuid_regs){ .eax = 0x4000000b, .ebx = 7, .ecx = 7 };
	}
}
