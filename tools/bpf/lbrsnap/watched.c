// SPDX-License-Identifier: GPL-2.0
/* Choose the functions that "lbrsnap why" watches, which are all that can safely have a probe. */
#include <stdlib.h>
#include <string.h>

#include "saved.h"
#include "bpftrace/lbr/owners.h"

/* The starts of the functions, in ascending order */
static __u64 *watched;
static size_t nr_watched;
static bool spares_modules;

/*
 * A probe runs these before it can tell that it is nested in itself, or they run where RCU
 * does not protect it. Andrii Nakryiko's retsnoop found most of them out.
 */
static const char * const unsafe[] = {
	"__rcu_read_*", "rcu_read_lock*", "rcu_read_unlock*", "migrate_disable", "migrate_enable",
	"___migrate_enable", "preempt_count_add", "preempt_count_sub", "arch_cpu_idle",
	"default_idle", "bpf_get_smp_processor_id", "__ftrace_invalid_address__*",
};

/* The probes call these, so that watching them would multiply the cost of every hit. */
static const char * const on_every_hit[] = {
	"is_endbr", "kprobe_busy_*", "fprobe_*", "fgraph_*", "rethook_*", "arch_rethook_*",
	"objpool_*", "bpf_get_current_pid_tgid", "bpf_get_current_task", "bpf_get_func_ip_*",
	"__htab_map_lookup_elem", "lookup_nulls_elem_raw", "htab_map_hash", "jhash*",
	"bpf_probe_read_kernel", "copy_from_kernel_nofault*", "perf_branch_hold_*",
	"static_key_count", "arch_branch_*", "bpf_branch_snapshot*", "intel_pmu_lbr_read_into",
	"lbr_snapshot_*", "xsaves", "amd_pmu_lbr_read_into", "amd_lbr_*", "branch_type*",
	"get_branch_type", "common_branch_type",
};

static bool is_among(const char *name, const char * const *list, size_t nr)
{
	for (size_t i = 0; i < nr; i++)
		if (*name == *list[i] && name_matches_owned(name, list[i]))
			return true;

	return false;
}

/* The tracer's own functions are left out too, or their records would pass for the kernel's. */
static bool is_suitable(const char *name)
{
	return !is_among(name, unsafe, ARRAY_SIZE(unsafe)) &&
	       !is_among(name, on_every_hit, ARRAY_SIZE(on_every_hit)) &&
	       owner_by_name(name) == KERNEL;
}

static void add(const struct symbol *symbol)
{
	if (!symbol || !symbol_is_function(symbol) || (symbol->module && spares_modules) ||
	    (nr_watched && watched[nr_watched - 1] == symbol->start))
		return;

	watched = grow(watched, nr_watched, sizeof(*watched));
	watched[nr_watched++] = symbol->start;
}

/* Before Linux 6.5 ftrace lists only names, so leave out those that several functions share. */
static void add_by_name(void)
{
	struct namesake {
		const char *name;
		const struct symbol *symbol;
	} *all = NULL;
	size_t nr = 0;

	for (const struct symbol *symbol = NULL; (symbol = symbols_next(symbol));) {
		if (symbol_is_function(symbol) && is_suitable(symbol->name)) {
			all = grow(all, nr, sizeof(*all));
			all[nr++] = (struct namesake){ symbol->name, symbol };
		}
	}

	qsort(all, nr, sizeof(*all), by_string);
	for (size_t i = 0; i < nr; i++)
		if ((!i || strcmp(all[i - 1].name, all[i].name)) &&
		    (i + 1 == nr || strcmp(all[i + 1].name, all[i].name)) &&
		    !function_is_notrace(all[i].name))
			add(all[i].symbol);
	free(all);
}

/* A module cannot be unloaded while it has a probe, and the tool must not cause a failure. */
bool command_may_unload_modules(void)
{
	for (char **command = options->command; command && *command; command++)
		if (strstr(*command, "rmmod") || strstr(*command, "modprobe"))
			return true;

	return false;
}

/* Return the starts of the functions, and set @nr, which is 0 if ftrace's list is missing. */
const __u64 *watched_choose(size_t *nr)
{
	char *text = tracefs_read("available_filter_functions_addrs");
	char *has_list = text ? NULL : tracefs_read("set_ftrace_notrace");

	spares_modules = command_may_unload_modules();
	for (char *rest = text; rest;) {
		char *line = strsep(&rest, "\n");
		__u64 site = strtoull(line, &line, 16);

		line += strspn(line, " ");
		if (site && is_suitable(strsep(&line, " ")))
			add(symbols_find(site));
	}

	if (has_list)
		add_by_name();
	if (nr_watched)
		qsort(watched, nr_watched, sizeof(*watched), by_u64);

	free(has_list);
	free(text);
	*nr = nr_watched;
	return watched;
}

/* Call this if the functions that were chosen get no probes after all. */
void watched_forget(void)
{
	nr_watched = 0;
}

bool function_is_watched(__u64 start)
{
	const struct saved_symbol *saved = is_report() ? saved_entry_at(start) : NULL;

	if (saved)
		return saved->is_watched && saved->symbol.start == start;

	return nr_watched && bsearch(&start, watched, nr_watched, sizeof(start), by_u64);
}
