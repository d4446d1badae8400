// SPDX-License-Identifier: GPL-2.0
/*
 * The Last Branch Record (LBR) keeps the most recent taken branches in a ring of
 * registers. The model uses the same array for every kind of LBR, but the registers
 * map to it in two ways. On Intel's legacy LBR, each register is a fixed slot, and
 * a top-of-stack register says which slot is the newest. On Intel's architectural
 * LBR and on AMD, register 0 is always the newest record and the others count back
 * from it.
 */
#include <string.h>

#include "lbr.h"

#define INFO_MISPREDICTED	BIT(63)
#define INFO_CYCLES_VALID	BIT(60)
#define INFO_TYPE_SHIFT		56
#define INFO_CYCLES_MAX		0xffff
#define AMD_ADDRESS_BITS	57
#define AMD_TO_VALID		BIT(63)
#define AMD_TO_SPECULATIVE	BIT(62)
#define AMD_TO_ERRONEOUS	BIT(61)

struct filter_bits {
	unsigned int kernel, user, call_stack;
	unsigned int kind[NR_BRANCH_KINDS];
};

/*
 * The bit numbers in the filter register of Intel's legacy LBR and of AMD. Setting
 * a bit excludes those branches, except that setting call_stack turns call-stack
 * mode on.
 */
static const struct filter_bits legacy_bits = {
	.kernel = 0, .user = 1, .call_stack = 9,
	.kind = {
		[BRANCH_JCC] = 2, [BRANCH_REL_CALL] = 3, [BRANCH_IND_CALL] = 4,
		[BRANCH_RET] = 5, [BRANCH_IND_JMP] = 6, [BRANCH_REL_JMP] = 7,
		[BRANCH_FAR] = 8,
	},
};

/* The bit numbers for architectural LBR, where setting a bit includes those branches. */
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
	if (is_amd(lbr->profile))
		return lbr->amd_config & DBG_EXTN_CFG_LBR;

	return is_arch(lbr) ? lbr->filter & ARCH_CTL_ENABLE : lbr->debugctl & DEBUGCTL_LBR;
}

bool lbr_recording(const struct lbr *lbr)
{
	return lbr_enabled(lbr) && !lbr->frozen;
}

bool lbr_hides_source(const struct lbr *lbr, const struct branch *branch)
{
	return is_arch(lbr) && !records_ring_of(lbr, branch->from);
}

static struct lbr_record make_record(const struct lbr *lbr, const struct branch *branch,
				     bool mispredicted, uint64_t cycles)
{
	struct lbr_record record = { .from = branch->from, .to = branch->to };
	uint64_t flags = mispredicted ? INFO_MISPREDICTED : 0;

	switch (lbr->profile->lbr_format) {
	case LBR_FORMAT_PLAIN:
		return record;
	case LBR_FORMAT_FROM_FLAG:
		record.from = (record.from & LOW_BITS(63)) | flags;
		return record;
	case LBR_FORMAT_FROM_FLAGS:
		record.from = (record.from & LOW_BITS(61)) | flags;
		return record;
	case LBR_FORMAT_AMD:
		record.from = ((record.from - branch->fused) & LOW_BITS(AMD_ADDRESS_BITS)) | flags;
		record.to = (record.to & LOW_BITS(AMD_ADDRESS_BITS)) | AMD_TO_VALID;
		return record;
	default:
		break;
	}

	record.info = flags | (cycles < INFO_CYCLES_MAX ? cycles : INFO_CYCLES_MAX);

	if (is_arch(lbr))
		record.info |= INFO_CYCLES_VALID | arch_info_type[branch->kind] << INFO_TYPE_SHIFT;
	if (lbr_hides_source(lbr, branch))
		record.from = ~0ULL;

	return record;
}

bool lbr_taken_branch(struct lbr *lbr, const struct branch *branch, bool mispredicted,
		      uint64_t clock)
{
	const struct filter_bits *bits = filter_bits(lbr);

	if (!lbr_recording(lbr) || !records_ring_of(lbr, branch->to) ||
	    !filter_passes(lbr, bits->kind[branch->kind]))
		return false;

	if (lbr->filter & BIT(bits->call_stack)) {
		if (branch->kind == BRANCH_RET) {
			lbr->ring[lbr->tos] = (struct lbr_record){};
			lbr->tos = (lbr->tos + lbr->depth - 1) % lbr->depth;
			return false;
		}
		/*
		 * A call to the next instruction only serves to fetch its address.
		 * It has no matching return, so call-stack mode does not record it.
		 */
		if (branch->to == branch->next)
			return false;
	}

	lbr->tos = lbr->tos + 1 < lbr->depth ? lbr->tos + 1 : 0;
	lbr->ring[lbr->tos] = make_record(lbr, branch, mispredicted, clock - lbr->last_clock);
	lbr->last_clock = clock;
	return true;
}

bool lbr_phantom_branch(struct lbr *lbr, const struct branch *branch, enum lbr_phantom kind)
{
	if (!lbr_taken_branch(lbr, branch, false, lbr->last_clock))
		return false;

	lbr->ring[lbr->tos].to ^= kind == LBR_HOLE ? AMD_TO_ERRONEOUS :
						     AMD_TO_VALID | AMD_TO_SPECULATIVE;
	return true;
}

void lbr_debug_exception(struct lbr *lbr)
{
	lbr->debugctl &= ~DEBUGCTL_LBR;
	if (is_arch(lbr))
		lbr->filter &= ~ARCH_CTL_ENABLE;
}

void lbr_clear(struct lbr *lbr)
{
	memset(lbr->ring, 0, sizeof(lbr->ring));
	lbr->tos = 0;
}

void lbr_pmi(struct lbr *lbr)
{
	if (!(lbr->debugctl & DEBUGCTL_FREEZE_ON_PMI))
		return;

	if (lbr->profile->perfmon_version >= 4 || is_amd(lbr->profile))
		lbr->frozen = true;
	else
		lbr->debugctl &= ~DEBUGCTL_LBR;
}

struct lbr_record *lbr_record_at(struct lbr *lbr, uint32_t index)
{
	if (is_arch(lbr) || is_amd(lbr->profile))
		index = (lbr->tos + lbr->depth - index) % lbr->depth;

	return &lbr->ring[index];
}

static uint64_t *find_amd_record(struct lbr *lbr, uint32_t offset)
{
	struct lbr_record *record;

	if (offset / 2 >= lbr->depth)
		return NULL;

	record = lbr_record_at(lbr, offset / 2);
	return offset % 2 ? &record->to : &record->from;
}

static uint64_t *find_record(struct lbr *lbr, uint32_t msr)
{
	uint32_t from = msr - MSR_LBR_FROM, to = msr - MSR_LBR_TO, info = ~0U;

	switch (lbr->profile->lbr_format) {
	case LBR_FORMAT_AMD:
		return find_amd_record(lbr, msr - MSR_AMD_LBR_FROM);
	case LBR_FORMAT_PLAIN:
		from = msr - MSR_CORE2_LBR_FROM;
		to = msr - MSR_CORE2_LBR_TO;
		break;
	case LBR_FORMAT_ARCH:
		from = msr - MSR_ARCH_LBR_FROM;
		to = msr - MSR_ARCH_LBR_TO;
		info = msr - MSR_ARCH_LBR_INFO;
		break;
	case LBR_FORMAT_INFO:
		info = msr - MSR_LBR_INFO;
		break;
	default:
		break;
	}

	if (from < lbr->depth)
		return &lbr_record_at(lbr, from)->from;
	if (to < lbr->depth)
		return &lbr_record_at(lbr, to)->to;

	return info < lbr->depth ? &lbr_record_at(lbr, info)->info : NULL;
}

static uint64_t *find_register(struct lbr *lbr, uint32_t msr)
{
	bool arch = is_arch(lbr), amd = is_amd(lbr->profile);

	if (msr == MSR_DEBUGCTL)
		return &lbr->debugctl;
	if (msr == (amd ? MSR_AMD_LBR_SELECT : arch ? MSR_ARCH_LBR_CTL : MSR_LBR_SELECT))
		return &lbr->filter;
	if (msr == MSR_AMD_DBG_EXTN_CFG && amd)
		return &lbr->amd_config;
	if (msr == MSR_ARCH_LBR_DEPTH && arch)
		return &lbr->depth;
	if (msr == MSR_LBR_TOS && !arch && !amd)
		return &lbr->tos;

	return find_record(lbr, msr);
}

bool lbr_msr_is_ring(struct lbr *lbr, uint32_t msr)
{
	return find_record(lbr, msr) || (msr == MSR_ARCH_LBR_DEPTH && is_arch(lbr));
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

	if (reg == &lbr->depth)
		lbr_clear(lbr);
	else if (reg == &lbr->tos)
		value %= lbr->depth;
	else if (reg == &lbr->debugctl && is_arch(lbr))
		value &= ~DEBUGCTL_LBR;
	else if (reg == &lbr->filter && is_amd(lbr->profile))
		value &= LOW_BITS(legacy_bits.call_stack);

	*reg = value;
	return true;
}
