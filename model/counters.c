// SPDX-License-Identifier: GPL-2.0
/* General and fixed counters. Every instruction takes one cycle. */
#include <stddef.h>

#include "counters.h"

#define EVENT_CYCLES		0x3c
#define EVENT_INSTRUCTIONS	0xc0
#define EVENT_BRANCHES		0xc4
#define EVENT_BRANCH_MISSES	0xc5

#define FIXED_KERNEL		BIT(0)
#define FIXED_USER		BIT(1)
#define FIXED_INTERRUPT		BIT(3)

#define RDPMC_FIXED		BIT(30)

void counters_init(struct counters *counters, const struct profile *profile)
{
	*counters = (struct counters){
		.profile = profile,
		.global_ctrl = LOW_BITS(profile->nr_general),
	};
}

/* The event select of a counter, made up for the fixed ones */
static uint64_t select_of(const struct counters *counters, unsigned int bit)
{
	uint64_t ctrl;

	if (bit < FIRST_FIXED_BIT)
		return counters->select[bit];

	ctrl = counters->fixed_ctrl >> 4 * (bit - FIRST_FIXED_BIT);

	return EVENT_CYCLES |
	       (ctrl & FIXED_KERNEL ? EVTSEL_KERNEL | EVTSEL_ENABLE : 0) |
	       (ctrl & FIXED_USER ? EVTSEL_USER | EVTSEL_ENABLE : 0) |
	       (ctrl & FIXED_INTERRUPT ? EVTSEL_INTERRUPT : 0);
}

static uint64_t occurrences(uint64_t select, const struct activity *activity)
{
	if (!(select & (activity->kernel ? EVTSEL_KERNEL : EVTSEL_USER)))
		return 0;

	switch (select & 0xff) {
	case EVENT_CYCLES:
	case EVENT_INSTRUCTIONS:
		return activity->instructions;
	case EVENT_BRANCHES:
		return activity->branches;
	case EVENT_BRANCH_MISSES:
		return activity->mispredictions;
	default:
		return 0;
	}
}

bool counters_count(struct counters *counters, const struct activity *activity)
{
	bool pmi = false;

	for (uint64_t left = counters->running; left; left &= left - 1) {
		unsigned int bit = __builtin_ctzll(left);
		uint64_t select = select_of(counters, bit);
		uint64_t *value = bit < FIRST_FIXED_BIT ? &counters->general[bit] :
					&counters->fixed[bit - FIRST_FIXED_BIT];

		*value += occurrences(select, activity);
		if (*value >> COUNTER_WIDTH) {
			*value &= LOW_BITS(COUNTER_WIDTH);
			counters->overflowed |= BIT(bit);
			pmi |= !!(select & EVTSEL_INTERRUPT);
		}
	}

	return pmi;
}

static void update_running(struct counters *counters)
{
	const struct profile *profile = counters->profile;
	uint64_t present = LOW_BITS(profile->nr_general) |
			   LOW_BITS(profile->nr_fixed) << FIRST_FIXED_BIT;

	counters->running = 0;
	for (uint64_t left = counters->global_ctrl & present; left; left &= left - 1) {
		unsigned int bit = __builtin_ctzll(left);

		if (select_of(counters, bit) & EVTSEL_ENABLE)
			counters->running |= BIT(bit);
	}
}

uint64_t counters_rdpmc(const struct counters *counters, uint32_t index)
{
	if (index < counters->profile->nr_general)
		return counters->general[index];
	if (index - RDPMC_FIXED < counters->profile->nr_fixed)
		return counters->fixed[index - RDPMC_FIXED];

	return 0;
}

static uint64_t *find_counter(struct counters *counters, uint32_t msr)
{
	const struct profile *profile = counters->profile;

	if (msr - MSR_PMC < profile->nr_general)
		return &counters->general[msr - MSR_PMC];
	if (msr - MSR_PMC_FULL_WIDTH < profile->nr_general)
		return &counters->general[msr - MSR_PMC_FULL_WIDTH];
	if (msr - MSR_FIXED_CTR < profile->nr_fixed)
		return &counters->fixed[msr - MSR_FIXED_CTR];

	return NULL;
}

static uint64_t *find_control(struct counters *counters, uint32_t msr)
{
	if (msr - MSR_EVTSEL < counters->profile->nr_general)
		return &counters->select[msr - MSR_EVTSEL];
	if (msr == MSR_FIXED_CTRL)
		return &counters->fixed_ctrl;
	if (msr == MSR_GLOBAL_CTRL)
		return &counters->global_ctrl;

	return NULL;
}

bool counters_rdmsr(struct counters *counters, uint32_t msr, uint64_t *value)
{
	uint64_t *reg = find_counter(counters, msr) ?: find_control(counters, msr);

	if (reg)
		*value = *reg;

	return reg;
}

bool counters_wrmsr(struct counters *counters, uint32_t msr, uint64_t value)
{
	uint64_t *reg = find_counter(counters, msr);

	if (reg) {
		/* The oldest alias takes 32 bits and extends the sign. */
		if (msr - MSR_PMC < MAX_GENERAL)
			value = (int32_t)value;
		*reg = value & LOW_BITS(COUNTER_WIDTH);
		return true;
	}

	reg = find_control(counters, msr);
	if (reg) {
		*reg = value;
		update_running(counters);
	}

	return reg;
}
