// SPDX-License-Identifier: GPL-2.0
/*
 * Answer the guest's CPUID instructions. The leaves in queries.h are queries to the
 * model, and all other leaves describe the CPU.
 */
#include "memory.h"
#include "pmu.h"

#define FNV_PRIME	0x100000001b3

static uint64_t digest_controls(const struct pmu *pmu)
{
	const uint64_t controls[] = {
		pmu->lbr.debugctl, pmu->lbr.filter, pmu->lbr.amd_config, pmu->lbr.frozen,
		pmu->counters.global_ctrl, pmu->counters.fixed_ctrl, pmu->counters.running,
		pmu->counters.overflowed,
	};
	uint64_t digest = 0;

	for (size_t i = 0; i < ARRAY_SIZE(controls); i++)
		digest = (digest ^ controls[i]) * FNV_PRIME;

	return digest;
}

static void answer_mark(const struct pmu *pmu, uint64_t address)
{
	bool in_flight = pmu->pmi_requested || pmu->lbr.frozen;
	struct mark mark = {
		.controls = digest_controls(pmu),
		.position = pmu->log.next,
		.current = in_flight ? pmu->pmi_position : pmu->log.next,
	};

	memory_write(address, &mark, sizeof(mark));
}

static void answer_audit(const struct pmu *pmu, uint64_t address)
{
	struct claimed_record records[LBR_MAX_DEPTH];
	struct audit audit;

	if (!memory_read(address, &audit, sizeof(audit)))
		return;

	audit.verdict = VERDICT_WRONG;
	if (audit.nr && audit.nr <= ARRAY_SIZE(records) &&
	    memory_read(audit.records, records, audit.nr * sizeof(records[0])))
		log_audit(&pmu->log, pmu->lbr.depth, records, &audit);

	memory_write(address, &audit, sizeof(audit));
}

static void answer_trap(struct pmu *pmu, uint64_t address, bool set)
{
	struct trap trap;

	if (!memory_read(address, &trap, sizeof(trap)))
		return;

	if (set) {
		/*
		 * Restart the random sequence, so that every run gets the same
		 * phantom records and hence executes the same instructions up to
		 * the trap.
		 */
		pmu->mishap_seed = 0;
		traps_set(&pmu->traps, &trap, pmu->clock);
		return;
	}

	/* The guest will check the PMU's state next, so stop delaying a pending PMI. */
	pmu->pmi_clock = pmu->clock;
	traps_clear(&pmu->traps, &trap, pmu->clock);
	memory_write(address, &trap, sizeof(trap));
}

void pmu_cpuid(struct pmu *pmu, uint32_t leaf, uint32_t subleaf, uint64_t address,
	       struct cpuid_regs *regs)
{
	const struct branch *logged = &log_at(&pmu->log, subleaf)->branch;

	switch (leaf) {
	case QUERY_STATS:
		*regs = (struct cpuid_regs){
			.eax = pmu->clock,
			.ebx = pmu->stats.msr_reads,
			.ecx = pmu->stats.msr_writes,
			.edx = pmu->stats.interrupts,
		};
		break;
	case QUERY_XSAVES:
		*regs = (struct cpuid_regs){ .eax = pmu->stats.xsaves };
		break;
	case QUERY_LOG_KIND:
		*regs = (struct cpuid_regs){ .eax = logged->kind, .ebx = pmu->log.next };
		break;
	case QUERY_LOG_ADDRESSES:
		*regs = (struct cpuid_regs){
			.eax = logged->from, .ebx = logged->from >> 32,
			.ecx = logged->to, .edx = logged->to >> 32,
		};
		break;
	case QUERY_SKID:
		pmu->max_skid = (uint16_t)subleaf;
		break;
	case QUERY_MISHAPS:
		pmu->mishap_odds = subleaf;
		break;
	case QUERY_MARK:
		answer_mark(pmu, address);
		break;
	case QUERY_AUDIT:
		answer_audit(pmu, address);
		break;
	case QUERY_SET_TRAP:
	case QUERY_CLEAR_TRAP:
		answer_trap(pmu, address, leaf == QUERY_SET_TRAP);
		break;
	default:
		profile_cpuid(pmu->profile, leaf, subleaf, regs);
	}
}
