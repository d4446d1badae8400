// SPDX-License-Identifier: GPL-2.0
/*
 * The Last Branch Record. Both generations are one ring here: the legacy
 * registers name its slots, the architectural ones count back from the newest.
 */
#include <string.h>

#include "lbr.h"

#define INFO_MISPREDICTED	BIT(63)
#define INFO_CYCLES_VALID	BIT(60)
#define INFO_TYPE_SHIFT		56
#define INFO_CYCLES_MAX		0xffff
#define FROM_ADDRESS_BITS	61

struct filter_bits {
	unsigned int kernel, user, call_stack;
	unsigned int kind[NR_BRANCH_KINDS];
};

/* A set bit suppresses, except for call_stack. */
static const struct filter_bits legacy_bits = {
	.kernel = 0, .user = 1, .call_stack = 9,
	.kind = {
		[BRANCH_JCC] = 2, [BRANCH_REL_CALL] = 3, [BRANCH_IND_CALL] = 4,
		[BRANCH_RET] = 5, [BRANCH_IND_JMP] = 6, [BRANCH_REL_JMP] = 7,
		[BRANCH_FAR] = 8,
	},
};

/* A set bit records. */
static const struct filter_bits arch_bits = {
	.kernel = 1, .user = 2, .call_stack = 3,
	.kind = {
		[BRANCH_JCC] = 16, [BRANCH_REL_JMP] = 17, [BRANCH_IND_JMP] = 18,
		[BRANCH_REL_CALL] = 19, [BRANCH_IND_CALL] = 20, [BRANCH_RET] = 21,
		[BRANCH_FAR] = 22,
	},
};

static const uint64_t arch_info_type[NR_BRANCH_KINDS] = {
	[BRANCH_JCC] = 0, [BRANCH_IND_JMP] = 1, [BRANCH_REL_JMP] = 2,
	[BRANCH_IND_CALL] = 3, [BRANCH_REL_CALL] = 4, [BRANCH_RET] = 5,
	[BRANCH_FAR] = 8,
};

static bool is_arch(const struct lbr *lbr)
{
	return lbr->profile->lbr_format == LBR_FORMAT_ARCH;
}

static const struct filter_bits *filter_bits(const struct lbr *lbr)
{
	return is_arch(lbr) ? &arch_bits : &legacy_bits;
}

static bool filter_passes(const struct lbr *lbr, unsigned int bit)
{
	return !!(lbr->filter & BIT(bit)) == is_arch(lbr);
}

static bool records_ring_of(const struct lbr *lbr, uint64_t address)
{
	const struct filter_bits *bits = filter_bits(lbr);

	return filter_passes(lbr, is_kernel_address(address) ? bits->kernel : bits->user);
}

void lbr_init(struct lbr *lbr, const struct profile *profile)
{
	*lbr = (struct lbr){ .profile = profile, .depth = profile->lbr_depth };
}

bool lbr_enabled(const struct lbr *lbr)
{
	return is_arch(lbr) ? lbr->filter & ARCH_CTL_ENABLE : lbr->debugctl & DEBUGCTL_LBR;
}

static struct lbr_record make_record(const struct lbr *lbr, const struct branch *branch,
				     bool mispredicted, uint64_t cycles)
{
	struct lbr_record record = { .from = branch->from, .to = branch->to };
	uint64_t flags = mispredicted ? INFO_MISPREDICTED : 0;

	if (lbr->profile->lbr_format == LBR_FORMAT_FROM_FLAGS) {
		record.from = (record.from & LOW_BITS(FROM_ADDRESS_BITS)) | flags;
		return record;
	}

	record.info = flags | (cycles < INFO_CYCLES_MAX ? cycles : INFO_CYCLES_MAX);

	if (is_arch(lbr)) {
		record.info |= INFO_CYCLES_VALID | arch_info_type[branch->kind] << INFO_TYPE_SHIFT;
		if (!records_ring_of(lbr, branch->from))
			record.from = ~0ULL;
	}

	return record;
}

void lbr_taken_branch(struct lbr *lbr, const struct branch *branch, bool mispredicted,
		      uint64_t clock)
{
	const struct filter_bits *bits = filter_bits(lbr);

	if (!lbr_enabled(lbr) || lbr->frozen || !records_ring_of(lbr, branch->to) ||
	    !filter_passes(lbr, bits->kind[branch->kind]))
		return;

	if (lbr->filter & BIT(bits->call_stack)) {
		if (branch->kind == BRANCH_RET) {
			lbr->ring[lbr->tos] = (struct lbr_record){};
			lbr->tos = (lbr->tos + lbr->depth - 1) % lbr->depth;
			return;
		}
		/* A call that only fetches its own address never returns. */
		if (branch->to == branch->next)
			return;
	}

	lbr->tos = (lbr->tos + 1) % lbr->depth;
	lbr->ring[lbr->tos] = make_record(lbr, branch, mispredicted, clock - lbr->last_clock);
	lbr->last_clock = clock;
}

void lbr_pmi(struct lbr *lbr)
{
	if (!(lbr->debugctl & DEBUGCTL_FREEZE_ON_PMI))
		return;

	if (lbr->profile->perfmon_version >= 4)
		lbr->frozen = true;
	else
		lbr->debugctl &= ~DEBUGCTL_LBR;
}

static struct lbr_record *record_at(struct lbr *lbr, uint32_t index)
{
	return &lbr->ring[is_arch(lbr) ? (lbr->tos + lbr->depth - index) % lbr->depth : index];
}

static uint64_t *find_register(struct lbr *lbr, uint32_t msr)
{
	bool arch = is_arch(lbr);
	uint32_t from = msr - (arch ? MSR_ARCH_LBR_FROM : MSR_LBR_FROM);
	uint32_t to = msr - (arch ? MSR_ARCH_LBR_TO : MSR_LBR_TO);
	uint32_t info = msr - (arch ? MSR_ARCH_LBR_INFO : MSR_LBR_INFO);

	if (from < lbr->depth)
		return &record_at(lbr, from)->from;
	if (to < lbr->depth)
		return &record_at(lbr, to)->to;
	if (info < lbr->depth && lbr->profile->lbr_format != LBR_FORMAT_FROM_FLAGS)
		return &record_at(lbr, info)->info;
	if (msr == MSR_DEBUGCTL)
		return &lbr->debugctl;
	if (msr == (arch ? MSR_ARCH_LBR_CTL : MSR_LBR_SELECT))
		return &lbr->filter;
	if (msr == MSR_ARCH_LBR_DEPTH && arch)
		return &lbr->depth;
	if (msr == MSR_LBR_TOS && !arch)
		return &lbr->tos;

	return NULL;
}

bool lbr_rdmsr(struct lbr *lbr, uint32_t msr, uint64_t *value)
{
	uint64_t *reg = find_register(lbr, msr);

	if (reg)
		*value = *reg;

	return reg;
}

bool lbr_wrmsr(struct lbr *lbr, uint32_t msr, uint64_t value)
{
	uint64_t *reg = find_register(lbr, msr);

	if (!reg)
		return false;

	if (reg == &lbr->depth) {
		if (value != 8 && value != 16 && value != 32)
			return true;
		memset(lbr->ring, 0, sizeof(lbr->ring));
		lbr->tos = 0;
	} else if (reg == &lbr->tos) {
		value %= lbr->depth;
	} else if (reg == &lbr->debugctl && is_arch(lbr)) {
		value &= ~DEBUGCTL_LBR;
	}

	*reg = value;
	return true;
}
