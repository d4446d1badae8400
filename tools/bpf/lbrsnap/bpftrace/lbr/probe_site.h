/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A function starts with an optional 4-byte ENDBR, followed by the 5-byte call to its
 * probes. These are the largest offsets of that call and of the instruction after it.
 */
#ifndef LBRSNAP_PROBE_SITE_H
#define LBRSNAP_PROBE_SITE_H

#define PROBE_SITE	4
#define PAST_PROBE_SITE	9

#endif
