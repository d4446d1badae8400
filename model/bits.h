/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MODEL_BITS_H
#define MODEL_BITS_H

#define BIT(n)		(1ULL << (n))
#define LOW_BITS(n)	(BIT(n) - 1)
#define ARRAY_SIZE(a)	(sizeof(a) / sizeof((a)[0]))

#endif
