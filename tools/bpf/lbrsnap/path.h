/* SPDX-License-Identifier: GPL-2.0 */
/* The third stage: turn the records into the kernel's path. */
#ifndef LBRSNAP_PATH_H
#define LBRSNAP_PATH_H

#include "targets.h"

/* path.c */
struct branch {
	struct perf_branch_entry record;
	const struct symbol *from, *to;	/* NULL for an address without a name */
	bool is_tracers;
};

/*
 * A path is a snapshot in which each record is marked as the kernel's or the tracer's.
 *
 * @branches: the records, oldest first.
 * @nr_tracers: how many of the records are the tracer's.
 * @nr_newest_tracers: how many of those are newer than all of the kernel's records.
 *   They were wasted on the way from the hook to the snapshot.
 * @start: the index of the branch into the traced function, or -1 if none was found.
 * @start_is_known: whether this hook and filter can show that branch at all. If they
 *   cannot, a @start of -1 does not mean that the records end too soon.
 * @interrupted: whether an interrupt or a page fault shows in the records.
 * @filter: the kinds of branches that the LBR was recording.
 */
struct path {
	struct branch branches[MAX_RECORDS];
	unsigned int nr;
	unsigned int nr_tracers;
	unsigned int nr_newest_tracers;
	int start;
	bool start_is_known;
	bool interrupted;
	__u64 filter;
};

void path_build(struct path *path, const struct event *event);
bool path_is_probes_call(__u64 frame, const struct event *event);
bool path_is_tracers_frame(__u64 frame, const struct event *event);

#endif
