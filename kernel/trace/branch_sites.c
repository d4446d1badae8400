// SPDX-License-Identifier: GPL-2.0
/* Change the set of addresses that linux/perf_branch_sites.h describes. */
#include <linux/bitops.h>
#include <linux/ftrace.h>
#include <linux/hashtable.h>
#include <linux/mutex.h>
#include <linux/perf_branch_sites.h>
#include <linux/slab.h>

/* The callers have attached their probes already, and ask for at most one page at a time. */
#define SITE_GFP	(GFP_KERNEL | __GFP_NOFAIL)

/*
 * Probes read this from any context, also where RCU is not watching. So a table or bitmap
 * is kept for the next user once it exists. A bitmap takes 4 kB for 16 kB of probed text.
 */
void *perf_branch_sites[BRANCH_SITE_TABLES] __read_mostly;

/* A key's bit stands for its first demand, and one of these for each further one. */
struct further_demand {
	struct hlist_node	node;
	u32			key;
};

static DEFINE_HASHTABLE(further_demands, 10);
static unsigned long nr_demands;
static DEFINE_MUTEX(sites_mutex);

static void *allocate_once(void **slot, size_t size)
{
	if (*slot)
		return *slot;

	/* This pairs with the dependent loads in perf_branch_site_wanted(). */
	smp_store_release(slot, kzalloc(size, SITE_GFP));
	return *slot;
}

static unsigned long *bitmap_of(u32 key)
{
	void **table = allocate_once(&perf_branch_sites[branch_site_table(key)],
				     BRANCH_BITMAPS_PER_TABLE * sizeof(*table));

	return allocate_once(&table[branch_site_bitmap(key)],
			     BRANCH_SITES_PER_BITMAP / BITS_PER_BYTE);
}

static void add_demand(u32 key)
{
	struct further_demand *demand = NULL;

	if (!test_and_set_bit(branch_site_bit(key), bitmap_of(key)))
		return;

	allocate_once((void **)&demand, sizeof(*demand));
	demand->key = key;
	hash_add(further_demands, &demand->node, key);
}

static void drop_demand(u32 key)
{
	struct further_demand *demand;

	hash_for_each_possible(further_demands, demand, node, key) {
		if (demand->key == key) {
			hash_del(&demand->node);
			kfree(demand);
			return;
		}
	}

	clear_bit(branch_site_bit(key), bitmap_of(key));
}

/**
 * perf_branch_site_demand - make the probes at an address stop the recorder, or undo that
 * @ip: the address of the kprobe, or of the function's call to ftrace
 * @at_return: the demand is for the return of that function. Its entry then stops the
 *	recorder too, or the code that hooks the return would overwrite the caller's records.
 * @delta: 1, or -1 with the same arguments as before
 *
 * The caller must have a reference from perf_branch_hook_get(). This may patch text.
 */
void perf_branch_site_demand(unsigned long ip, bool at_return, int delta)
{
	void (*change)(u32 key) = delta > 0 ? add_demand : drop_demand;

	mutex_lock(&sites_mutex);

	change(perf_branch_site_key(ip, false));
	if (at_return)
		change(perf_branch_site_key(ip, true));

	nr_demands += delta;
	if (!nr_demands || nr_demands == delta)
		ftrace_use_holding_funcs(nr_demands);

	mutex_unlock(&sites_mutex);
}
