/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The addresses at which a kprobe or an fprobe makes an early stop.
 *
 * All such probes share a few handlers, and a handler's own search for the probe that was
 * hit takes branches, which would overwrite records. So the handler first asks this set,
 * whose answer "yes" takes no branch and needs no lock.
 *
 * The set is a bitmap with two bits for each address: one for a hit there, and one for the
 * return of the function that starts there. It has three levels, like a page table. Only
 * the low 31 bits of an address count, as the kernel and its modules lie within 2 GB.
 */
#ifndef _LINUX_PERF_BRANCH_SITES_H
#define _LINUX_PERF_BRANCH_SITES_H

#include <linux/bits.h>
#include <linux/perf_branch_hold.h>

#ifdef CONFIG_PERF_BRANCH_HOLD
#define BRANCH_SITES_PER_BITMAP		32768U
#define BRANCH_BITMAPS_PER_TABLE	512U
#define BRANCH_SITE_TABLES		256U

extern void *perf_branch_sites[BRANCH_SITE_TABLES];

static __always_inline u32 perf_branch_site_key(unsigned long ip, bool at_return)
{
	return ip << 1 | at_return;
}

#define branch_site_table(key)	((key) / BRANCH_SITES_PER_BITMAP / BRANCH_BITMAPS_PER_TABLE)
#define branch_site_bitmap(key)	((key) / BRANCH_SITES_PER_BITMAP % BRANCH_BITMAPS_PER_TABLE)
#define branch_site_bit(key)	((key) % BRANCH_SITES_PER_BITMAP)

static __always_inline bool perf_branch_site_wanted(unsigned long ip, bool at_return)
{
	u32 key = perf_branch_site_key(ip, at_return);
	void **table = READ_ONCE(perf_branch_sites[branch_site_table(key)]);
	unsigned long *bitmap;

	if (unlikely(!table))
		return false;

	bitmap = READ_ONCE(table[branch_site_bitmap(key)]);
	if (unlikely(!bitmap))
		return false;

	return likely(READ_ONCE(bitmap[BIT_WORD(branch_site_bit(key))]) & BIT_MASK(key));
}

void perf_branch_site_demand(unsigned long ip, bool at_return, int delta);
#else
static inline bool perf_branch_site_wanted(unsigned long ip, bool at_return) { return false; }
static inline void perf_branch_site_demand(unsigned long ip, bool at_return, int delta) { }
#endif

#endif /* _LINUX_PERF_BRANCH_SITES_H */
