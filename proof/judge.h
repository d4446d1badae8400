/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PROOF_JUDGE_H
#define PROOF_JUDGE_H

#include "proof.h"

/*
 * What went wrong at one point of the sweep, or NULL. @last is the newest record
 * of the hook's snapshot when nothing interrupts it.
 */
const char *judge(const struct shot *shots, const struct trap *traps,
		  const struct perf_branch_entry *last, bool early);

#endif
