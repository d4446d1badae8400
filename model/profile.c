// SPDX-License-Identifier: GPL-2.0
/* The modelled CPUs, and how each one describes itself through CPUID and MSRs. */
#include <stddef.h>
#include <string.h>

#include "msr.h"
#include "profile.h"

#define CPUID1_ECX_DTES64		BIT(2)
#define CPUID1_ECX_PDCM			BIT(15)
#define CPUID1_ECX_HYPERVISOR		BIT(31)
#define CPUID1_EDX_DS			BIT(21)
#define CPUID7_EBX_MPX			BIT(14)
#define CPUID7_ECX_PKU			(BIT(3) | BIT(4))
#define CPUID7_EDX_HYBRID		BIT(15)
#define CPUID7_EDX_ARCH_LBR		BIT(19)
#define CPUIDA_EDX_NO_ANYTHREAD		BIT(15)
#define CPUIDD_EAX_XSAVES		BIT(3)
#define CPUID81_ECX_CORE_COUNTERS	BIT(23)

/*
 * These bits say that PEBS samples after the instruction has run, that it saves the
 * registers, and that its records have format 1.
 */
#define CAPABILITIES_PEBS		0x1c0
#define CAPABILITY_FULL_WIDTH_WRITE	BIT(13)

#define MISC_FAST_STRINGS		BIT(0)
#define MISC_NO_BTS			BIT(11)

/* The driver disables PEBS on Sandy Bridge if the microcode is older than this. */
#define PEBS_MICROCODE			0x28ULL

static const struct profile adl_small_core = {
	.name = "adl", .signature = 0x90672, .core_type = CORE_SMALL,
	.perfmon_version = 5, .nr_general = 6, .nr_fixed = 3, .counter_width = 48,
	.lbr_format = LBR_FORMAT_ARCH, .lbr_depth = 32, .xsaves = true,
};

static const struct profile profiles[] = {
	{
		/*
		 * This Core 2 claims perfmon version 1. It has an LBR, but the
		 * kernel takes no snapshots on that version.
		 */
		.name = "v1", .signature = 0x10676,
		.perfmon_version = 1, .nr_general = 2, .counter_width = 40,
		.lbr_format = LBR_FORMAT_PLAIN, .lbr_depth = 4,
	}, {
		.name = "snb", .signature = 0x206a7, .pebs = true,
		.perfmon_version = 3, .nr_general = 4, .nr_fixed = 3, .counter_width = 48,
		.lbr_format = LBR_FORMAT_FROM_FLAG, .lbr_depth = 16,
	}, {
		.name = "hsw", .signature = 0x306c3,
		.perfmon_version = 3, .nr_general = 4, .nr_fixed = 3, .counter_width = 48,
		.lbr_format = LBR_FORMAT_FROM_FLAGS, .lbr_depth = 16,
	}, {
		.name = "skl", .signature = 0x50654,
		.perfmon_version = 4, .nr_general = 4, .nr_fixed = 3, .counter_width = 48,
		.lbr_format = LBR_FORMAT_INFO, .lbr_depth = 32,
	}, {
		.name = "spr", .signature = 0x806f8,
		.perfmon_version = 5, .nr_general = 8, .nr_fixed = 4, .counter_width = 48,
		.lbr_format = LBR_FORMAT_ARCH, .lbr_depth = 32, .xsaves = true,
	}, {
		/* This is spr as the kernel sees it when it is booted with noxsaves. */
		.name = "spr-msr", .signature = 0x806f8,
		.perfmon_version = 5, .nr_general = 8, .nr_fixed = 4, .counter_width = 48,
		.lbr_format = LBR_FORMAT_ARCH, .lbr_depth = 32,
	}, {
		.name = "adl", .signature = 0x90672, .core_type = CORE_BIG,
		.small_core = &adl_small_core,
		.perfmon_version = 5, .nr_general = 8, .nr_fixed = 4, .counter_width = 48,
		.lbr_format = LBR_FORMAT_ARCH, .lbr_depth = 32, .xsaves = true,
	}, {
		/* This is Skylake as a KVM guest sees it. KVM offers perfmon v2 at most. */
		.name = "kvm", .signature = 0x50654, .lent = true,
		.perfmon_version = 2, .nr_general = 4, .nr_fixed = 3, .counter_width = 48,
		.lbr_format = LBR_FORMAT_INFO, .lbr_depth = 32,
	}, {
		.name = "zen4", .signature = 0xa10f11,
		.perfmon_version = 2, .nr_general = 6, .counter_width = 48,
		.lbr_format = LBR_FORMAT_AMD, .lbr_depth = 16,
	},
};

const struct profile *profile_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(profiles); i++)
		if (!strcmp(profiles[i].name, name))
			return &profiles[i];

	return NULL;
}

const struct profile *profile_of_cpu(const struct profile *machine, unsigned int index)
{
	return machine->small_core && index % 2 ? machine->small_core : machine;
}

bool profile_rdmsr(const struct profile *profile, uint32_t msr, uint64_t *value)
{
	if (msr == MSR_PERF_CAPABILITIES && !is_amd(profile))
		*value = profile->lbr_format | (profile->pebs ? CAPABILITIES_PEBS : 0) |
			 (profile->perfmon_version > 1 ? CAPABILITY_FULL_WIDTH_WRITE : 0);
	else if (msr == MSR_MISC_ENABLE && profile->pebs)
		*value = MISC_FAST_STRINGS | MISC_NO_BTS;
	else if (msr == MSR_MICROCODE && profile->pebs)
		*value = PEBS_MICROCODE << 32;
	else
		return false;

	return true;
}

static struct cpuid_regs perfmon_leaf(const struct profile *profile)
{
	bool v5 = profile->perfmon_version >= 5;
	unsigned int nr_events = v5 ? 8 : 7;

	return (struct cpuid_regs){
		.eax = nr_events << 24 | profile->counter_width << 16 |
		       profile->nr_general << 8 | profile->perfmon_version,
		.ecx = v5 ? LOW_BITS(profile->nr_fixed) : 0,
		.edx = (v5 ? CPUIDA_EDX_NO_ANYTHREAD : 0) |
		       (profile->nr_fixed ? profile->counter_width << 5 : 0) | profile->nr_fixed,
	};
}

static void amd_cpuid(const struct profile *profile, uint32_t leaf, struct cpuid_regs *regs)
{
	if (leaf == 1 || leaf == 0x80000001)
		regs->eax = profile->signature;
	if (leaf == 0x80000001)
		regs->ecx |= CPUID81_ECX_CORE_COUNTERS;

	/* The three bits in EAX announce PerfMonV2, the LBR, and freezing it at a PMI. */
	if (leaf == 0x80000022)
		*regs = (struct cpuid_regs){
			.eax = 7, .ebx = profile->lbr_depth << 4 | profile->nr_general,
		};
}

/* The FPU's state ends with AVX, for the reason that fpu.c gives. */
static void announce_xsaves(uint32_t leaf, uint32_t subleaf, struct cpuid_regs *regs)
{
	if (leaf == 7 && subleaf == 0) {
		regs->ebx &= ~CPUID7_EBX_MPX;
		regs->ecx &= ~CPUID7_ECX_PKU;
	} else if (leaf == 0xd && subleaf == 0) {
		regs->eax &= XSAVE_FPU_COMPONENTS;
		regs->ecx = XSAVE_FPU_SIZE;
	} else if (leaf == 0xd && subleaf == 1) {
		regs->eax |= CPUIDD_EAX_XSAVES;
		regs->ebx = XSAVE_FPU_SIZE;
		regs->ecx = BIT(XSAVE_LBR_COMPONENT);
	} else if (leaf == 0xd && subleaf == XSAVE_LBR_COMPONENT) {
		/* The bit in ECX says that only the kernel can save this component. */
		*regs = (struct cpuid_regs){ .eax = XSAVE_LBR_SIZE, .ecx = 1 };
	}
}

void profile_cpuid(const struct profile *profile, uint32_t leaf, uint32_t subleaf,
		   struct cpuid_regs *regs)
{
	bool arch_lbr = profile->lbr_format == LBR_FORMAT_ARCH;

	if (profile->xsaves)
		announce_xsaves(leaf, subleaf, regs);

	if (is_amd(profile)) {
		amd_cpuid(profile, leaf, regs);
	} else if (leaf == 1) {
		regs->eax = profile->signature;
		regs->ecx |= CPUID1_ECX_PDCM | (profile->pebs ? CPUID1_ECX_DTES64 : 0);
		regs->ecx |= profile->lent ? CPUID1_ECX_HYPERVISOR : 0;
		regs->edx |= profile->pebs ? CPUID1_EDX_DS : 0;
	} else if (leaf == 7 && subleaf == 0 && arch_lbr) {
		regs->edx |= CPUID7_EDX_ARCH_LBR | (profile->core_type ? CPUID7_EDX_HYBRID : 0);
	} else if (leaf == 0xa) {
		/* On a hybrid CPU, a big core lists only the counters that small cores have. */
		*regs = perfmon_leaf(profile->small_core ?: profile);
	} else if (leaf == 0x1a && profile->core_type) {
		*regs = (struct cpuid_regs){ .eax = profile->core_type << 24 | 1 };
	} else if (leaf == 0x1c && arch_lbr) {
		/* Announce depths of 8, 16 and 32, every filter and every LBR_INFO field. */
		*regs = (struct cpuid_regs){ .eax = 0x4000000b, .ebx = 7, .ecx = 7 };
	}
}
