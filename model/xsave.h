/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MODEL_XSAVE_H
#define MODEL_XSAVE_H

#include "pmu.h"

#define XSAVE_ALIGNMENT		64
#define XSAVE_HEADER_OFFSET	512
#define XSAVE_COMPACTED		BIT(63)

struct xsave_header {
	uint64_t present;		/* the components whose values are in the area */
	uint64_t layout;		/* for XSAVES, the components that have room in it */
	uint64_t reserved[6];
};

/*
 * Execute XSAVES or XRSTORS on the area at @address, for the components in @mask.
 * Each returns NULL, or the reason why the instruction cannot be executed.
 */
const char *xsave_save(struct pmu *pmu, uint64_t address, uint64_t mask);
const char *xsave_restore(struct pmu *pmu, uint64_t address, uint64_t mask);

#endif
