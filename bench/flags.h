/* SPDX-License-Identifier: GPL-2.0 */
/* The series' UAPI, which the stock kernel and the toolchain's headers lack */
#ifndef BENCH_FLAGS_H
#define BENCH_FLAGS_H

#define F_STATUS	1
#define F_EARLY		2
#define REASON_OK	0

#endif
