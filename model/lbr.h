/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MODEL_LBR_H
#define MODEL_LBR_H

#include "msr.h"
#include "profile.h"

#define LBR_MAX_DEPTH		32

struct lbr_record {
	uint64_t from, to, info;
};

struct lbr {
	const struct profile *profile;
	uint64_t debugctl;
	uint64_t amd_config;
	uint64_t filter;		/* LBR_SELECT, or the architectural LBR_CTL */
	uint64_t depth;
	uint64_t tos;			/* top of stack: the index of the newest record */
	uint64_t last_clock;
	bool frozen;			/* stopped by a PMI; bit 58 of the global status */
	struct lbr_record ring[LBR_MAX_DEPTH];
};

void lbr_init(struct lbr *lbr, const struct profile *profile);
bool lbr_enabled(const struct lbr *lbr);
bool lbr_recording(const struct lbr *lbr);

/*
 * Returns true if a record of @branch would have all ones as its source.
 * Architectural LBR hides the source in this way when the branch comes from a
 * privilege level that the filter excludes.
 */
bool lbr_hides_source(const struct lbr *lbr, const struct branch *branch);

/* Show a taken branch to the LBR. Returns true if the LBR has added a record for it. */
bool lbr_taken_branch(struct lbr *lbr, const struct branch *branch, bool mispredicted,
		      uint64_t clock);
void lbr_pmi(struct lbr *lbr);
void lbr_debug_exception(struct lbr *lbr);
void lbr_clear(struct lbr *lbr);

/* Return the record that the registers with the number @index show. */
struct lbr_record *lbr_record_at(struct lbr *lbr, uint32_t index);

/*
 * AMD's LBR can contain phantoms, which are records of no executed branch. A
 * phantom is either a branch on a path that the CPU only speculated on, or a hole,
 * which is a record that erratum 1452 has made invalid.
 */
enum lbr_phantom {
	LBR_WRONG_PATH,
	LBR_HOLE,
};

/*
 * Add a phantom with the addresses of @branch, provided that the LBR would record a
 * real branch like it. Returns true if the phantom was added.
 */
bool lbr_phantom_branch(struct lbr *lbr, const struct branch *branch, enum lbr_phantom kind);

/* Returns true if a write to @msr overwrites a record or wipes the ring. */
bool lbr_msr_is_ring(struct lbr *lbr, uint32_t msr);

/* These two functions return false if @msr is not a register of the LBR. */
bool lbr_rdmsr(struct lbr *lbr, uint32_t msr, uint64_t *value);
bool lbr_wrmsr(struct lbr *lbr, uint32_t msr, uint64_t value);

#endif
