/* SPDX-License-Identifier: GPL-2.0 */
/* For a handler whose caller may have opened the branch hold already */
#ifndef _LINUX_PERF_BRANCH_SITE_H
#define _LINUX_PERF_BRANCH_SITE_H

#include <linux/perf_branch_hold.h>

/* Is the recorder stopped for the hit that @site stands for? */
static __always_inline bool perf_branch_held_at(const void *site)
{
#ifdef CONFIG_PERF_BRANCH_HOLD
	return unlikely(this_cpu_read(perf_branch_holds.stopped)) &&
	       this_cpu_read(perf_branch_holds.site) == site;
#else
	return false;
#endif
}

#endif /* _LINUX_PERF_BRANCH_SITE_H */
