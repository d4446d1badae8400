/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MODEL_PROFILE_H
#define MODEL_PROFILE_H

#include "branch.h"

/* As in bits 5:0 of IA32_PERF_CAPABILITIES */
enum lbr_format {
	LBR_FORMAT_FROM_FLAGS	= 4,
	LBR_FORMAT_INFO		= 5,
	LBR_FORMAT_ARCH		= 0x3f,
};

struct profile {
	const char *name;
	uint32_t signature;		/* CPUID 1, EAX */
	unsigned int perfmon_version;
	unsigned int nr_general;
	unsigned int nr_fixed;
	enum lbr_format lbr_format;
	unsigned int lbr_depth;
};

struct cpuid_regs {
	uint32_t eax, ebx, ecx, edx;
};

const struct profile *profile_find(const char *name);
uint64_t profile_perf_capabilities(const struct profile *profile);

/* Turn the emulator's answer to CPUID into this CPU's. */
void profile_cpuid(const struct profile *profile, uint32_t leaf, uint32_t subleaf,
		   struct cpuid_regs *regs);

#endif
