/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MODEL_TRAPS_H
#define MODEL_TRAPS_H

#include <stdbool.h>
#include <stdint.h>

#include "queries.h"

struct traps {
	unsigned int nr_set;
	struct trap at[NR_TRAP_LEVELS];
	uint64_t set_at[NR_TRAP_LEVELS];
};

/* Both take @trap's level, and leave it alone if that is not the next or the last. */
void traps_set(struct traps *traps, const struct trap *trap, uint64_t clock);
void traps_clear(struct traps *traps, struct trap *trap, uint64_t clock);

/* The trap, if any, that the caller must now deliver after the coming instruction */
struct trap *traps_due(struct traps *traps, uint64_t clock);

void traps_note_interrupt(struct traps *traps, uint64_t clock);

#endif
