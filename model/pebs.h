/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MODEL_PEBS_H
#define MODEL_PEBS_H

#include "counters.h"

#define PEBS_COUNTERS	4

/* The start of the debug store area */
struct debug_store {
	uint64_t bts[4];
	uint64_t base, index, maximum, threshold;
	uint64_t reload[PEBS_COUNTERS];
};

/* Format 1 */
struct pebs_record {
	uint64_t flags, next_ip, registers[16];
	uint64_t status, data_address, source, latency;
};

struct pebs {
	uint64_t ds_area;
	uint64_t enabled;
	uint64_t armed;		/* counters that overflowed before the last instruction */
	bool buffer_full;	/* bit 62 of the global status */
};

/*
 * The instruction at @ip has retired, and the one at @next_ip follows. Returns
 * true if a record for it has filled the buffer to its threshold.
 */
bool pebs_retire(struct pebs *pebs, struct counters *counters, uint64_t ip, uint64_t next_ip);

#endif
