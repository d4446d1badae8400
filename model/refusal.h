/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MODEL_REFUSAL_H
#define MODEL_REFUSAL_H

#include "profile.h"

/* Why this write would raise #GP, or NULL */
const char *refusal(const struct profile *profile, uint32_t msr, uint64_t value);

#endif
