/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MODEL_PMU_H
#define MODEL_PMU_H

#include "counters.h"
#include "lbr.h"
#include "stats.h"

#define MSR_PERF_CAPABILITIES	0x345
#define STATUS_LBR_FROZEN	BIT(58)

#define PREDICTOR_SIZE		1024

/* Everything that one CPU adds to the emulator's */
struct pmu {
	const struct profile *profile;
	struct lbr lbr;
	struct counters counters;
	struct stats stats;
	uint64_t clock;			/* instructions retired so far */
	bool pmi_requested;		/* until delivered or acknowledged */
	uint64_t last_target[PREDICTOR_SIZE];
	uint32_t nr_logged;
	struct branch log[LOG_SIZE];
};

void pmu_init(struct pmu *pmu, const struct profile *profile);

/* While this is false, the caller need not report branches. */
bool pmu_active(const struct pmu *pmu);

/*
 * The CPU has retired @clock instructions, those since the last call in one
 * ring. If the last was a branch instruction, taken or not, it is @branch.
 */
void pmu_retire(struct pmu *pmu, uint64_t clock, bool kernel, const struct branch *branch);
void pmu_interrupt(struct pmu *pmu, uint64_t from, uint64_t to);

/* Returns false if the emulator's own result stands. */
bool pmu_rdmsr(struct pmu *pmu, uint32_t msr, uint64_t *value);
void pmu_wrmsr(struct pmu *pmu, uint32_t msr, uint64_t value);
void pmu_cpuid(struct pmu *pmu, uint32_t leaf, uint32_t subleaf, struct cpuid_regs *regs);

#endif
