/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The model's own totals and branch log for one CPU, for benchmarks. A guest
 * reads them with CPUID, which needs no privilege and no help from its kernel.
 */
#ifndef MODEL_STATS_H
#define MODEL_STATS_H

#include <stdint.h>

#define STATS_CPUID_LEAF	0x4c425230

/* In EAX, EBX, ECX and EDX. They wrap, so only differences mean anything. */
struct stats {
	uint32_t instructions;
	uint32_t msr_reads;
	uint32_t msr_writes;
	uint32_t interrupts;	/* without traps and faults */
};

/*
 * The log has every taken branch into kernel code while the PMU is active,
 * whatever the LBR's state. Its entries are numbered from boot, and ECX selects
 * one of the last LOG_SIZE.
 */
#define LOG_SIZE		65536

/* EAX: the entry's enum branch_kind. EBX: the number of the next entry. */
#define LOG_KIND_CPUID_LEAF	(STATS_CPUID_LEAF + 1)

/* EBX:EAX is the source and EDX:ECX the target. */
#define LOG_ADDRESS_CPUID_LEAF	(STATS_CPUID_LEAF + 2)

#endif
