/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MODEL_PMU_H
#define MODEL_PMU_H

#include "counters.h"
#include "lbr.h"
#include "log.h"
#include "pebs.h"
#include "traps.h"

#define PREDICTOR_SIZE		1024

/* All the state that the model keeps for one CPU's PMU, which QEMU does not emulate. */
struct pmu {
	const struct profile *profile;
	struct lbr lbr;
	struct counters counters;
	struct pebs pebs;
	struct traps traps;
	struct stats stats;
	uint64_t clock;			/* instructions retired so far */
	bool pmi_requested;		/* set until the PMI is delivered or acknowledged */
	uint64_t pmi_clock;		/* the PMI must wait until @clock reaches this */
	uint32_t pmi_position;		/* the log's position when the counter overflowed */
	unsigned int max_skid, skid_seed;
	unsigned int mishap_odds, mishap_seed;
	uint64_t last_target[PREDICTOR_SIZE];
	struct log log;
};

void pmu_init(struct pmu *pmu, const struct profile *profile);

/* Returns false while the PMU is idle. The caller need not report branches then. */
bool pmu_active(const struct pmu *pmu);

/*
 * Report that the CPU has now retired @clock instructions in total. All those since
 * the previous call must have run at one privilege level, which @kernel gives.
 *
 * If the last of them ended its translated block, @last describes it. Otherwise
 * @last is NULL. Its kind is BRANCH_NONE unless it is a branch instruction, whether
 * taken or not.
 */
void pmu_retire(struct pmu *pmu, uint64_t clock, bool kernel, const struct branch *last);
void pmu_interrupt(struct pmu *pmu, uint64_t from, uint64_t to);

/*
 * Call this before pmu_interrupt() for the same exception. On Intel, the LBR stops
 * before it can record the entry to the handler.
 */
void pmu_debug_exception(struct pmu *pmu);
void pmu_sleep(struct pmu *pmu);
/* Replace the architectural LBR's control register and its records, which may be NULL. */
void pmu_load_lbr(struct pmu *pmu, uint64_t ctl, const struct lbr_record *records);
/* Act as if the hypervisor had scheduled this vCPU out and back in. */
void pmu_schedule_out(struct pmu *pmu);

static inline bool pmu_pmi_due(const struct pmu *pmu)
{
	return pmu->pmi_requested && pmu->clock >= pmu->pmi_clock;
}

/* Make a sampling counter overflow now. Its PMI is due @skid instructions later. */
void pmu_force_overflow(struct pmu *pmu, unsigned int skid);

/* Returns false if the model does not know @msr, so that QEMU's own result stands. */
bool pmu_rdmsr(struct pmu *pmu, uint32_t msr, uint64_t *value);
void pmu_wrmsr(struct pmu *pmu, uint32_t msr, uint64_t value);

/*
 * Answer a CPUID instruction; see queries.c. @regs has QEMU's answer on entry.
 * @address is the guest's RBX, in which some queries pass a pointer.
 */
void pmu_cpuid(struct pmu *pmu, uint32_t leaf, uint32_t subleaf, uint64_t address,
	       struct cpuid_regs *regs);

#endif
