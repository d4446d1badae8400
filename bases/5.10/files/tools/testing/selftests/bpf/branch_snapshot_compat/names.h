/* SPDX-License-Identifier: GPL-2.0 */
/* Later names and arguments for what libbpf, test_progs and the UAPI have here */
#ifndef __BRANCH_SNAPSHOT_COMPAT_NAMES_H
#define __BRANCH_SNAPSHOT_COMPAT_NAMES_H

#include <test_progs.h>

#define LIBBPF_OPTS		DECLARE_LIBBPF_OPTS
#define bpf_prog_get_info_by_fd	bpf_obj_get_info_by_fd
#define bpf_program__type	bpf_program__get_type

/* Here the return from an interrupt has no type, and the counters' bit is refused. */
#define PERF_BR_ERET			PERF_BR_UNKNOWN
#define PERF_SAMPLE_BRANCH_COUNTERS	0x80000

struct later_raw_opts {
	size_t sz;
	int cpu_cnt;
	int *cpus;
	int *map_keys;
};

static inline struct perf_buffer *
later_new_raw(int map_fd, size_t pages, struct perf_event_attr *attr, perf_buffer_event_fn callback,
	      void *ctx, const struct later_raw_opts *later)
{
	struct perf_buffer_raw_opts opts = {
		attr, callback, ctx, later->cpu_cnt, later->cpus, later->map_keys,
	};

	return perf_buffer__new_raw(map_fd, pages, &opts);
}

#define perf_buffer_raw_opts	later_raw_opts
#define perf_buffer__new_raw	later_new_raw

/* There is one table of symbols, and each load replaces it. */
struct ksyms;

static inline struct ksyms *load_kallsyms_local(void)
{
	return load_kallsyms() ? NULL : (struct ksyms *)ksym_search(0);
}

static inline struct ksym *ksym_search_local(struct ksyms *table, long address)
{
	return ksym_search(address);
}

static inline long ksym_get_addr_local(struct ksyms *table, const char *name)
{
	return ksym_get_addr(name);
}

static inline void free_kallsyms_local(struct ksyms *table) { }

#endif
