/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MODEL_LBR_H
#define MODEL_LBR_H

#include "profile.h"

#define MSR_LBR_SELECT		0x1c8
#define MSR_LBR_TOS		0x1c9
#define MSR_DEBUGCTL		0x1d9
#define MSR_LBR_FROM		0x680
#define MSR_LBR_TO		0x6c0
#define MSR_LBR_INFO		0xdc0
#define MSR_ARCH_LBR_INFO	0x1200
#define MSR_ARCH_LBR_CTL	0x14ce
#define MSR_ARCH_LBR_DEPTH	0x14cf
#define MSR_ARCH_LBR_FROM	0x1500
#define MSR_ARCH_LBR_TO		0x1600

#define DEBUGCTL_LBR		BIT(0)
#define DEBUGCTL_FREEZE_ON_PMI	BIT(11)
#define ARCH_CTL_ENABLE		BIT(0)

#define LBR_MAX_DEPTH		32

struct lbr_record {
	uint64_t from, to, info;
};

struct lbr {
	const struct profile *profile;
	uint64_t debugctl;
	uint64_t filter;		/* LBR_SELECT, or the architectural LBR_CTL */
	uint64_t depth;
	uint64_t tos;			/* the newest slot of @ring */
	uint64_t last_clock;
	bool frozen;			/* bit 58 of the global status */
	struct lbr_record ring[LBR_MAX_DEPTH];
};

void lbr_init(struct lbr *lbr, const struct profile *profile);
bool lbr_enabled(const struct lbr *lbr);
void lbr_taken_branch(struct lbr *lbr, const struct branch *branch, bool mispredicted,
		      uint64_t clock);
void lbr_pmi(struct lbr *lbr);

/* Both return false for an MSR that is not theirs. */
bool lbr_rdmsr(struct lbr *lbr, uint32_t msr, uint64_t *value);
bool lbr_wrmsr(struct lbr *lbr, uint32_t msr, uint64_t value);

#endif
