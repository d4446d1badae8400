// SPDX-License-Identifier: GPL-2.0
/* Open software events and tracepoints, and read the branch stacks of their samples. */
#include <sys/mman.h>
#include <linux/ring_buffer.h>
#include "branch_snapshot_tap.h"

#define RING_PAGES	64

struct sample {
	struct perf_event_header header;
	__u64 ip;
	__u64 nr;
	__u64 hw_idx;
	struct perf_branch_entry records[MAX_RECORDS];
};

static struct perf_event_attr tap_attr(__u32 type, __u64 config, __u64 filter)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = type,
		.config = config,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | (filter ? PERF_SAMPLE_BRANCH_STACK : 0),
		.branch_sample_type = filter ? filter | BR(HW_INDEX) : 0,
	};
}

struct perf_event_attr branch_tap_software(__u64 config, __u64 filter)
{
	return tap_attr(PERF_TYPE_SOFTWARE, config, filter);
}

struct perf_event_attr branch_tap_tracepoint(const char *name, __u64 filter)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/sys/kernel/tracing/events/%s/id", name);
	return tap_attr(PERF_TYPE_TRACEPOINT, branch_read_number(path), filter);
}

struct perf_event_attr branch_tap_kprobe(const char *function, bool at_return, __u64 filter)
{
	int type = branch_read_number("/sys/bus/event_source/devices/kprobe/type");
	struct perf_event_attr attr = tap_attr(type, at_return, filter);

	attr.kprobe_func = ptr_to_u64(function);
	return attr;
}

static size_t map_size(void)
{
	return (1 + RING_PAGES) * getpagesize();
}

bool branch_tap_open_on(struct branch_tap *tap, struct perf_event_attr attr, int cpu)
{
	tap->has_stacks = attr.sample_type & PERF_SAMPLE_BRANCH_STACK;
	tap->is_counter = attr.type == PERF_TYPE_HARDWARE;
	tap->nr_empty = 0;
	tap->fd = branch_event_open_on(&attr, 0, cpu);
	if (!ASSERT_OK_FD(tap->fd, "open"))
		return false;

	tap->page = mmap(NULL, map_size(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE,
			 tap->fd, 0);
	if (ASSERT_NEQ(tap->page, MAP_FAILED, "mmap"))
		return true;

	close(tap->fd);
	return false;
}

static void copy_from_ring(const struct branch_tap *tap, __u64 offset, void *to, size_t size)
{
	const char *ring = (char *)tap->page + tap->page->data_offset;

	while (size--)
		((char *)to)[size] = ring[(offset + size) % tap->page->data_size];
}

int branch_tap_read(struct branch_tap *tap)
{
	__u64 head = ring_buffer_read_head(tap->page), tail = tap->page->data_tail;
	struct sample sample;
	int count = 0;

	for (; tail != head; tail += sample.header.size) {
		copy_from_ring(tap, tail, &sample, sizeof(sample));
		if (sample.header.type != PERF_RECORD_SAMPLE)
			continue;

		count++;
		if (!tap->has_stacks)
			continue;
		if (sample.nr > MAX_RECORDS || (sample.hw_idx != -1ULL && !tap->is_counter) ||
		    sample.header.size != offsetof(struct sample, records[sample.nr])) {
			PRINT_FAIL("a sample of %u bytes is malformed\n", sample.header.size);
			continue;
		}

		tap->nr_empty += !sample.nr;
		tap->ip = sample.ip;
		tap->shot.ret = sample.nr * RECORD_SIZE;
		memcpy(tap->shot.records, sample.records, tap->shot.ret);
	}

	ring_buffer_write_tail(tap->page, tail);
	return count;
}

void branch_tap_close(struct branch_tap *tap)
{
	munmap(tap->page, map_size());
	close(tap->fd);
}
