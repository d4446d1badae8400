// SPDX-License-Identifier: GPL-2.0
/*
 * XSAVES copies all registers of the architectural LBR to memory in one instruction,
 * and XRSTORS loads them again.
 */
#include <string.h>

#include "memory.h"
#include "xsave.h"

#define STATE_OFFSET	(XSAVE_HEADER_OFFSET + sizeof(struct xsave_header))

struct state {
	uint64_t ctl, depth;
	struct lbr_record last_event;	/* the model has no such record, so it stays zero */
	struct lbr_record records[LBR_MAX_DEPTH];
};

_Static_assert(sizeof(struct state) == XSAVE_LBR_SIZE, "CPUID announces this size");

static const char *refuse_operands(uint64_t address, uint64_t mask)
{
	if (mask != BIT(XSAVE_LBR_COMPONENT))
		return "the LBR's state is modelled only on its own";

	return address % XSAVE_ALIGNMENT ? "the area is not aligned" : NULL;
}

const char *xsave_save(struct pmu *pmu, uint64_t address, uint64_t mask)
{
	const char *reason = refuse_operands(address, mask);
	const struct state initial = { .depth = pmu->lbr.depth };
	struct xsave_header header = { .layout = XSAVE_COMPACTED | mask };
	struct state state = initial;

	if (reason)
		return reason;

	pmu->stats.xsaves++;
	state.ctl = pmu->lbr.filter;
	for (unsigned int i = 0; i < state.depth; i++)
		state.records[i] = *lbr_record_at(&pmu->lbr, i);

	/* A CPU need not write registers that are in their initial state. Old values then stay. */
	if (memcmp(&state, &initial, sizeof(state)))
		header.present = mask;

	if (!memory_write(address + XSAVE_HEADER_OFFSET, &header,
			  offsetof(struct xsave_header, reserved)) ||
	    (header.present && !memory_write(address + STATE_OFFSET, &state, sizeof(state))))
		return "the area is not mapped";

	return NULL;
}

const char *xsave_restore(struct pmu *pmu, uint64_t address, uint64_t mask)
{
	const char *reason = refuse_operands(address, mask);
	struct xsave_header header, valid;
	struct state state = {};

	if (reason)
		return reason;
	if (!memory_read(address + XSAVE_HEADER_OFFSET, &header, sizeof(header)) ||
	    (header.present && !memory_read(address + STATE_OFFSET, &state, sizeof(state))))
		return "the area is not mapped";

	valid = (struct xsave_header){
		.present = header.present & mask, .layout = XSAVE_COMPACTED | mask,
	};
	if (memcmp(&header, &valid, sizeof(header)))
		return "the area's header is invalid";

	pmu->stats.xsaves++;
	/* Records that were saved with another depth are not loaded. */
	pmu_load_lbr(pmu, state.ctl, state.depth == pmu->lbr.depth ? state.records : NULL);
	return NULL;
}
