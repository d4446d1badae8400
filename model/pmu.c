// SPDX-License-Identifier: GPL-2.0
/*
 * The performance monitoring unit (PMU) of one CPU. It joins the LBR and the
 * counters, and raises the counter-overflow interrupt (PMI), which can freeze the
 * LBR.
 */
#include <stdlib.h>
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
	return lbr_enabled(&pmu->lbr) || pmu->counters.running || pmu->pmi_requested ||
	       pmu->traps.nr_set;
}

/* A branch is predicted to go where it went last time. */
static bool mispredicts(struct pmu *pmu, const struct branch *branch)
{
	uint64_t *last = &pmu->last_target[branch->from % PREDICTOR_SIZE];
	bool wrong = *last != branch->to;

	*last = branch->to;
	return wrong && branch->kind != BRANCH_REL_JMP && branch->kind != BRANCH_REL_CALL;
}

static bool mishap(struct pmu *pmu)
{
	return pmu->mishap_odds && rand_r(&pmu->mishap_seed) % pmu->mishap_odds == 0;
}

/*
 * Add a phantom record (see lbr.h) ahead of the branch @real. The phantom has the
 * same source, and its target is the instruction that follows @real in memory.
 */
static void add_phantom(struct pmu *pmu, const struct branch *real)
{
	enum lbr_phantom kind = rand_r(&pmu->mishap_seed) % 2 ? LBR_HOLE : LBR_WRONG_PATH;
	struct log_entry entry = {
		.branch = *real, .filter = pmu->lbr.filter,
		.event = kind == LBR_HOLE ? LOG_HIDDEN : LOG_SPECULATED,
	};

	entry.branch.to = real->next;
	if (lbr_phantom_branch(&pmu->lbr, &entry.branch, kind))
		log_add(&pmu->log, entry);
}

static void taken_branch(struct pmu *pmu, const struct branch *branch, bool mispredicted)
{
	struct log_entry entry = { .branch = *branch, .filter = pmu->lbr.filter };

	if (is_amd(pmu->profile) && branch->kind != BRANCH_FAR && mishap(pmu))
		add_phantom(pmu, branch);
	if (lbr_taken_branch(&pmu->lbr, branch, mispredicted, pmu->clock))
		entry.event = lbr_hides_source(&pmu->lbr, branch) ? LOG_HIDDEN : LOG_RECORDED;
	log_add(&pmu->log, entry);
}

static void log_if_stopped(struct pmu *pmu, bool was_recording)
{
	if (was_recording && !lbr_recording(&pmu->lbr))
		log_add(&pmu->log, (struct log_entry){ .event = LOG_STOP });
}

static void request_pmi(struct pmu *pmu, unsigned int skid)
{
	bool was_recording = lbr_recording(&pmu->lbr);

	if (!pmu->pmi_requested) {
		pmu->pmi_clock = pmu->clock + skid;
		pmu->pmi_position = pmu->log.next;
	}
	pmu->pmi_requested = true;

	lbr_pmi(&pmu->lbr);
	log_if_stopped(pmu, was_recording);
}

void pmu_force_overflow(struct pmu *pmu, unsigned int skid)
{
	if (counters_force_overflow(&pmu->counters))
		request_pmi(pmu, skid);
}

void pmu_retire(struct pmu *pmu, uint64_t clock, bool kernel, const struct branch *last)
{
	struct activity activity = { .kernel = kernel, .instructions = clock - pmu->clock };
	bool pmi;

	pmu->clock = clock;

	if (last && last->kind) {
		activity.branches = 1;
		activity.mispredictions = mispredicts(pmu, last);
		if (last->kind != BRANCH_JCC || last->to != last->next)
			taken_branch(pmu, last, activity.mispredictions);
	}

	pmi = counters_count(&pmu->counters, &activity);
	if (last && pmu->pebs.enabled)
		pmi |= pebs_retire(&pmu->pebs, &pmu->counters, last->from, last->to);
	if (pmi)
		request_pmi(pmu, rand_r(&pmu->skid_seed) % (pmu->max_skid + 1));
}

void pmu_interrupt(struct pmu *pmu, uint64_t from, uint64_t to)
{
	struct branch branch = { .kind = BRANCH_FAR, .from = from, .to = to };

	taken_branch(pmu, &branch, false);
}

void pmu_debug_exception(struct pmu *pmu)
{
	bool was_recording = lbr_recording(&pmu->lbr);

	lbr_debug_exception(&pmu->lbr);
	log_if_stopped(pmu, was_recording);
}

static void lose_records(struct pmu *pmu)
{
	lbr_clear(&pmu->lbr);
	log_add(&pmu->log, (struct log_entry){ .event = LOG_WIPE });
}

void pmu_load_lbr(struct pmu *pmu, uint64_t ctl, const struct lbr_record *records)
{
	bool was_recording = lbr_recording(&pmu->lbr);

	lose_records(pmu);
	for (unsigned int i = 0; records && i < pmu->lbr.depth; i++)
		*lbr_record_at(&pmu->lbr, i) = records[i];

	pmu->lbr.filter = ctl;
	log_if_stopped(pmu, was_recording);
}

/*
 * Intel's deep sleep states may wipe the ring. The model assumes the worst case and
 * wipes it at every HLT, unless the LBR is AMD's or is lent by KVM.
 */
void pmu_sleep(struct pmu *pmu)
{
	if (!is_amd(pmu->profile) && !pmu->profile->lent)
		lose_records(pmu);
}

/*
 * KVM preserves the LBR of a vCPU that is scheduled out only if the LBR is enabled.
 * Otherwise the vCPU loses both the records and the filter.
 */
void pmu_schedule_out(struct pmu *pmu)
{
	if (!pmu->profile->lent || lbr_enabled(&pmu->lbr))
		return;

	pmu->log.last_loss = pmu->log.next;
	pmu->log.has_loss = true;
	pmu->lbr.filter = 0;
	lose_records(pmu);
}

static uint64_t *find_pebs_register(struct pmu *pmu, uint32_t msr)
{
	if (!pmu->profile->pebs)
		return NULL;
	if (msr == MSR_DS_AREA)
		return &pmu->pebs.ds_area;

	return msr == MSR_PEBS_ENABLE ? &pmu->pebs.enabled : NULL;
}

bool pmu_rdmsr(struct pmu *pmu, uint32_t msr, uint64_t *value)
{
	const uint64_t *pebs_register = find_pebs_register(pmu, msr);

	pmu->stats.msr_reads++;

	if (pmu->profile->lent && lbr_msr_is_ring(&pmu->lbr, msr) && mishap(pmu))
		pmu_schedule_out(pmu);

	if (msr == (is_amd(pmu->profile) ? MSR_AMD_GLOBAL_STATUS : MSR_GLOBAL_STATUS))
		*value = pmu->counters.overflowed | (pmu->lbr.frozen ? STATUS_LBR_FROZEN : 0) |
			 (pmu->pebs.buffer_full ? STATUS_PEBS : 0);
	else if (pebs_register)
		*value = *pebs_register;
	else
		return lbr_rdmsr(&pmu->lbr, msr, value) ||
		       counters_rdmsr(&pmu->counters, msr, value) ||
		       profile_rdmsr(pmu->profile, msr, value);

	return true;
}

static void acknowledge(struct pmu *pmu, uint64_t bits)
{
	pmu->counters.overflowed &= ~bits;
	if (bits & STATUS_PEBS)
		pmu->pebs.buffer_full = false;
	if (bits & STATUS_LBR_FROZEN)
		pmu->lbr.frozen = false;
	if (!pmu->counters.overflowed && !pmu->pebs.buffer_full)
		pmu->pmi_requested = false;
}

void pmu_wrmsr(struct pmu *pmu, uint32_t msr, uint64_t value)
{
	uint64_t *pebs_register = find_pebs_register(pmu, msr);
	bool was_recording = lbr_recording(&pmu->lbr);

	pmu->stats.msr_writes++;

	if (lbr_msr_is_ring(&pmu->lbr, msr))
		log_add(&pmu->log, (struct log_entry){ .event = LOG_WIPE });

	if (msr == (is_amd(pmu->profile) ? MSR_AMD_GLOBAL_ACK : MSR_GLOBAL_ACK))
		acknowledge(pmu, value);
	else if (pebs_register)
		*pebs_register = value;
	else if (!lbr_wrmsr(&pmu->lbr, msr, value))
		counters_wrmsr(&pmu->counters, msr, value);

	log_if_stopped(pmu, was_recording);
}
