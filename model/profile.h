/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MODEL_PROFILE_H
#define MODEL_PROFILE_H

#include "branch.h"

/*
 * The layout of a record. Intel's formats have the values that the CPU reports in
 * bits 5:0 of IA32_PERF_CAPABILITIES. AMD has no such register.
 */
enum lbr_format {
	LBR_FORMAT_PLAIN	= 2,
	LBR_FORMAT_FROM_FLAG	= 3,
	LBR_FORMAT_FROM_FLAGS	= 4,
	LBR_FORMAT_INFO		= 5,
	LBR_FORMAT_ARCH		= 0x3f,
	LBR_FORMAT_AMD,
};

/* The kinds of core in a hybrid CPU, with the values that CPUID leaf 0x1a reports. */
enum core_type {
	CORE_NOT_HYBRID	= 0,
	CORE_SMALL	= 0x20,
	CORE_BIG	= 0x40,
};

struct profile {
	const char *name;
	uint32_t signature;		/* family, model and stepping, as in CPUID leaf 1 */
	unsigned int perfmon_version;
	unsigned int nr_general;
	unsigned int nr_fixed;
	unsigned int counter_width;
	enum lbr_format lbr_format;
	unsigned int lbr_depth;
	bool pebs;
	bool xsaves;			/* XSAVES can read the LBR */
	bool lent;			/* the kernel is a KVM guest, and KVM lends it the LBR */
	enum core_type core_type;
	/* On a hybrid machine, the odd-numbered CPUs use this profile instead. */
	const struct profile *small_core;
};

/* XSAVES stores the state of the FPU (x87, SSE and AVX) and of the LBR in areas of these sizes. */
#define XSAVE_FPU_COMPONENTS	7
#define XSAVE_FPU_SIZE		832
#define XSAVE_LBR_COMPONENT	15
#define XSAVE_LBR_SIZE		808

static inline bool is_amd(const struct profile *profile)
{
	return profile->lbr_format == LBR_FORMAT_AMD;
}

struct cpuid_regs {
	uint32_t eax, ebx, ecx, edx;
};

const struct profile *profile_find(const char *name);
const struct profile *profile_of_cpu(const struct profile *machine, unsigned int index);

/* Read one of the MSRs that only describe the CPU. Returns false for any other MSR. */
bool profile_rdmsr(const struct profile *profile, uint32_t msr, uint64_t *value);

/* Change QEMU's answer to CPUID, in @regs, into the answer of the modelled CPU. */
void profile_cpuid(const struct profile *profile, uint32_t leaf, uint32_t subleaf,
		   struct cpuid_regs *regs);

#endif
