/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MODEL_COUNTERS_H
#define MODEL_COUNTERS_H

#include "msr.h"
#include "profile.h"

#define MAX_GENERAL		8
#define MAX_FIXED		4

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

/* Overflow a counter that asks for a PMI. Returns false if there is none. */
bool counters_force_overflow(struct counters *counters);

uint64_t counters_rdpmc(const struct counters *counters, uint32_t index);

/* Both return false for an MSR that is not theirs. */
bool counters_rdmsr(struct counters *counters, uint32_t msr, uint64_t *value);
bool counters_wrmsr(struct counters *counters, uint32_t msr, uint64_t value);

#endif
