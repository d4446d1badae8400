/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MODEL_COUNTERS_H
#define MODEL_COUNTERS_H

#include "profile.h"

#define MSR_PMC			0xc1
#define MSR_EVTSEL		0x186
#define MSR_FIXED_CTR		0x309
#define MSR_FIXED_CTRL		0x38d
#define MSR_GLOBAL_STATUS	0x38e
#define MSR_GLOBAL_CTRL		0x38f
#define MSR_GLOBAL_ACK		0x390
#define MSR_PMC_FULL_WIDTH	0x4c1

#define EVTSEL_USER		BIT(16)
#define EVTSEL_KERNEL		BIT(17)
#define EVTSEL_INTERRUPT	BIT(20)
#define EVTSEL_ENABLE		BIT(22)

#define COUNTER_WIDTH		48
#define MAX_GENERAL		8
#define MAX_FIXED		4
#define FIRST_FIXED_BIT		32

/* What happened in a stretch of code that ran in one ring */
struct activity {
	bool kernel;
	uint64_t instructions;
	uint64_t branches;
	uint64_t mispredictions;
};

struct counters {
	const struct profile *profile;
	uint64_t general[MAX_GENERAL];
	uint64_t select[MAX_GENERAL];
	uint64_t fixed[MAX_FIXED];
	uint64_t fixed_ctrl;
	uint64_t global_ctrl;
	uint64_t overflowed;
	uint64_t running;	/* derived: the global bits of counters that count */
};

void counters_init(struct counters *counters, const struct profile *profile);

/* Returns true if an overflow asks for a PMI. */
bool counters_count(struct counters *counters, const struct activity *activity);

uint64_t counters_rdpmc(const struct counters *counters, uint32_t index);

/* Both return false for an MSR that is not theirs. */
bool counters_rdmsr(struct counters *counters, uint32_t msr, uint64_t *value);
bool counters_wrmsr(struct counters *counters, uint32_t msr, uint64_t value);

#endif
