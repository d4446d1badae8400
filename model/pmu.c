// SPDX-License-Identifier: GPL-2.0
/* One CPU's PMU: the LBR, the counters and the PMI that ties them together. */
#include <string.h>

#include "pmu.h"

void pmu_init(struct pmu *pmu, const struct profile *profile)
{
	memset(pmu, 0, sizeof(*pmu));
	pmu->profile = profile;
	lbr_init(&pmu->lbr, profile);
	counters_init(&pmu->counters, profile);
}

bool pmu_active(const struct pmu *pmu)
{
	return lbr_enabled(&pmu->lbr) || pmu->counters.running || pmu->pmi_requested;
}

/* A branch is predicted to go where it went last time. */
static bool mispredicts(struct pmu *pmu, const struct branch *branch)
{
	uint64_t *last = &pmu->last_target[branch->from % PREDICTOR_SIZE];
	bool wrong = *last != branch->to;

	*last = branch->to;
	return wrong && branch->kind != BRANCH_REL_JMP && branch->kind != BRANCH_REL_CALL;
}

static void taken_branch(struct pmu *pmu, const struct branch *branch, bool mispredicted)
{
	if (is_kernel_address(branch->to))
		pmu->log[pmu->nr_logged++ % LOG_SIZE] = *branch;
	lbr_taken_branch(&pmu->lbr, branch, mispredicted, pmu->clock);
}

void pmu_retire(struct pmu *pmu, uint64_t clock, bool kernel, const struct branch *branch)
{
	struct activity activity = { .kernel = kernel, .instructions = clock - pmu->clock };

	pmu->clock = clock;

	if (branch) {
		activity.branches = 1;
		activity.mispredictions = mispredicts(pmu, branch);
		if (branch->kind != BRANCH_JCC || branch->to != branch->next)
			taken_branch(pmu, branch, activity.mispredictions);
	}

	if (counters_count(&pmu->counters, &activity)) {
		lbr_pmi(&pmu->lbr);
		pmu->pmi_requested = true;
	}
}

void pmu_interrupt(struct pmu *pmu, uint64_t from, uint64_t to)
{
	struct branch branch = { .kind = BRANCH_FAR, .from = from, .to = to };

	taken_branch(pmu, &branch, false);
}

bool pmu_rdmsr(struct pmu *pmu, uint32_t msr, uint64_t *value)
{
	pmu->stats.msr_reads++;

	switch (msr) {
	case MSR_PERF_CAPABILITIES:
		*value = profile_perf_capabilities(pmu->profile);
		return true;
	case MSR_GLOBAL_STATUS:
		*value = pmu->counters.overflowed | (pmu->lbr.frozen ? STATUS_LBR_FROZEN : 0);
		return true;
	default:
		return lbr_rdmsr(&pmu->lbr, msr, value) ||
		       counters_rdmsr(&pmu->counters, msr, value);
	}
}

static void acknowledge(struct pmu *pmu, uint64_t bits)
{
	pmu->counters.overflowed &= ~bits;
	if (!pmu->counters.overflowed)
		pmu->pmi_requested = false;
	if (bits & STATUS_LBR_FROZEN)
		pmu->lbr.frozen = false;
}

void pmu_wrmsr(struct pmu *pmu, uint32_t msr, uint64_t value)
{
	pmu->stats.msr_writes++;

	if (msr == MSR_GLOBAL_ACK)
		acknowledge(pmu, value);
	else if (!lbr_wrmsr(&pmu->lbr, msr, value))
		counters_wrmsr(&pmu->counters, msr, value);
}

void pmu_cpuid(struct pmu *pmu, uint32_t leaf, uint32_t subleaf, struct cpuid_regs *regs)
{
	const struct branch *logged = &pmu->log[subleaf % LOG_SIZE];

	switch (leaf) {
	case STATS_CPUID_LEAF:
		*regs = (struct cpuid_regs){
			.eax = pmu->clock,
			.ebx = pmu->stats.msr_reads,
			.ecx = pmu->stats.msr_writes,
			.edx = pmu->stats.interrupts,
		};
		break;
	case LOG_KIND_CPUID_LEAF:
		*regs = (struct cpuid_regs){ .eax = logged->kind, .ebx = pmu->nr_logged };
		break;
	case LOG_ADDRESS_CPUID_LEAF:
		*regs = (struct cpuid_regs){
			.eax = logged->from, .ebx = logged->from >> 32,
			.ecx = logged->to, .edx = logged->to >> 32,
		};
		break;
	default:
		profile_cpuid(pmu->profile, leaf, subleaf, regs);
	}
}
