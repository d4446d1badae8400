// SPDX-License-Identifier: GPL-2.0
/*
 * Keep the LBR running for events that have no counter.
 *
 * They count in cpuc->lbr_users but take no part in scheduling. The filter is
 * the hardware events' if there are any, and otherwise that of the oldest user.
 */
#include <linux/cpu.h>
#include <linux/perf_branch_user.h>

#include "perf_event.h"

struct lbr_users {
	struct list_head	list;	/* valid while nr is not zero */
	int			nr;
};

static DEFINE_PER_CPU(struct lbr_users, lbr_users);

/* Types are a bonus, and not worth an empty stack. */
static u64 records_selected_by(u64 br_sel)
{
	return br_sel & ~X86_BR_TYPE_SAVE;
}

/* Before Sandy Bridge, only scheduling can share the filter among siblings. */
static bool filter_is_shared(void)
{
	return x86_pmu.lbr_sel_map && !(x86_pmu.flags & PMU_FL_NO_HT_SHARING) && cpu_smt_possible();
}

int arch_perf_branch_user_init(struct perf_branch_user *user)
{
	struct perf_event *event = user->event;
	int err;

	/* A call stack is state that goes with a hardware event. */
	if (event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
		return -EOPNOTSUPP;
	if (!x86_pmu.lbr_setup_filter || filter_is_shared())
		return -EOPNOTSUPP;

	err = x86_pmu.lbr_setup_filter(event->attr.branch_sample_type, &user->reg);
	if (err)
		return err;

	user->filter = records_selected_by(user->reg.reg);
	return x86_add_exclusive(x86_lbr_exclusive_lbr);
}

void arch_perf_branch_user_destroy(struct perf_branch_user *user)
{
	x86_del_exclusive(x86_lbr_exclusive_lbr);
}

/*
 * A task's events can fire before the task switch has wiped the ring. A call stack
 * is never theirs to read, and must be left alone.
 */
static bool could_see_other_task(struct cpu_hw_events *cpuc, struct perf_branch_user *user)
{
	return user->event->hw.target && cpuc->lbr_ring_task != current &&
	       !(cpuc->br_sel & X86_BR_CALL_STACK);
}

/* A task may have hundreds of events, so most of them must not touch the PMU. */
void arch_perf_branch_user_add(struct perf_branch_user *user)
{
	struct cpu_hw_events *cpuc = this_cpu_ptr(&cpu_hw_events);
	struct lbr_users *users = this_cpu_ptr(&lbr_users);
	bool wipe = could_see_other_task(cpuc, user);
	bool restart = wipe || !cpuc->lbr_users;
	struct pmu *pmu = cpuc->pmu;

	/* A hybrid CPU whose PMU did not come up has none, and gives empty stacks. */
	if (!pmu)
		return;
	if (restart)
		perf_pmu_disable(pmu);

	if (!users->nr++)
		INIT_LIST_HEAD(&users->list);
	list_add_tail(&user->node, &users->list);
	cpuc->lbr_users++;
	cpuc->lbr_stale |= wipe;
	perf_sched_cb_inc(pmu);

	if (restart)
		perf_pmu_enable(pmu);
}

/* Does the LBR stop, or get another filter, when @user leaves? */
static bool decides(struct cpu_hw_events *cpuc, struct lbr_users *users,
		    struct perf_branch_user *user)
{
	if (cpuc->lbr_users != users->nr || !list_is_first(&user->node, &users->list))
		return false;

	return users->nr == 1 || list_next_entry(user, node)->event->attr.branch_sample_type !=
				 user->event->attr.branch_sample_type;
}

void arch_perf_branch_user_del(struct perf_branch_user *user)
{
	struct cpu_hw_events *cpuc = this_cpu_ptr(&cpu_hw_events);
	struct lbr_users *users = this_cpu_ptr(&lbr_users);
	struct pmu *pmu = cpuc->pmu;
	bool restart;

	if (!pmu)
		return;

	restart = decides(cpuc, users, user);
	if (restart)
		perf_pmu_disable(pmu);

	list_del(&user->node);
	users->nr--;
	cpuc->lbr_users--;
	perf_sched_cb_dec(pmu);

	if (restart)
		perf_pmu_enable(pmu);
}

u64 arch_perf_branch_filter(void)
{
	return records_selected_by(this_cpu_read(cpu_hw_events.br_sel));
}

/* The driver is about to start the LBR, which has users. */
void x86_lbr_user_choose_filter(struct cpu_hw_events *cpuc)
{
	struct lbr_users *users = this_cpu_ptr(&lbr_users);
	struct perf_branch_user *user;

	if (cpuc->lbr_users != users->nr)
		return;

	user = list_first_entry(&users->list, struct perf_branch_user, node);
	cpuc->br_sel = user->reg.reg;
	cpuc->branch_sample_type = user->event->attr.branch_sample_type;
	if (cpuc->lbr_sel)
		cpuc->lbr_sel->config = user->reg.config;
}
