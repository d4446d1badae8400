/* SPDX-License-Identifier: GPL-2.0 */
/* Keep the pieces of the system calls that are under way, and send or drop them at the end. */
#ifndef LBRSNAP_PIECES_BPF_H
#define LBRSNAP_PIECES_BPF_H

#include "pieces.h"

/* Most pieces are shorter than this, so the other records are read only if need be. */
#define FIRST_READ	16

/* The newest records of a hit are the same for all, but the third tells it from the others. */
#define ANCHOR_SIZE	3

#define RING_SIZE	(32 << 20)

/*
 * A system call that is being recorded.
 *
 * @skipped_function: a running function whose callees are not recorded, or 0.
 * @skipped_stack: the stack pointer at its entry.
 * @anchor: the sources of the newest records of the last piece.
 * @oldest, @newest: the ends of the list of its @nr_chunks.
 * @is_interrupted: whether the last hit was on another stack.
 */
struct syscall {
	__u64 registers;
	__u64 skipped_function, skipped_stack;
	__u32 anchor[ANCHOR_SIZE];
	__u32 bucket;
	__u32 oldest, newest, nr_chunks;
	__u8 is_recording;
	__u8 is_interrupted;
	__u8 shortfall;
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_UNDER_WAY);
	__type(key, __u64);
	__type(value, struct syscall);
} syscalls SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, NR_CHUNKS);
	__type(key, __u32);
	__type(value, struct chunk);
} chunks SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_STACK);
	__uint(max_entries, NR_CHUNKS);
	__type(value, __u32);
} free_chunks SEC(".maps");

struct snapshot {
	struct perf_branch_entry records[MAX_RECORDS];
};

/* Only one of the two hooks reads, and the early stop keeps it from being preempted. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct snapshot);
} snapshots SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, RING_SIZE);
} reports SEC(".maps");

static __always_inline struct chunk *chunk_at(__u32 index)
{
	return bpf_map_lookup_elem(&chunks, &index);
}

/* Append an empty chunk to @call's list. Return NULL if it has none and none is free. */
static __noinline struct chunk *add_chunk(struct syscall *call)
{
	struct chunk *chunk, *newest = chunk_at(call->newest), *oldest = chunk_at(call->oldest);
	__u32 index;

	if (!newest || !oldest)
		return NULL;

	if (call->nr_chunks < MAX_CHUNKS && !bpf_map_pop_elem(&free_chunks, &index)) {
		if (call->nr_chunks++)
			newest->next = index;
		else
			call->oldest = index;
	} else if (call->nr_chunks) {
		index = call->oldest;
		newest->next = index;
		call->oldest = oldest->next;
		call->shortfall = SHORTFALL_START;
	} else {
		call->shortfall = SHORTFALL_ALL;
		return NULL;
	}

	call->newest = index;
	chunk = chunk_at(index);
	if (chunk)
		chunk->used = 0;
	return chunk;
}

static __always_inline __u32 shorten(__u64 address)
{
	return address & (__s64)address >> 63;
}

/*
 * Read up to @nr records, and return how many are newer than those that start with the three
 * anchors. The functions with loops are global, so that the verifier checks each only once.
 */
__noinline int read_new_records(__u32 nr, __u32 first, __u32 second, __u32 third)
{
	struct snapshot *snapshot = bpf_map_lookup_elem(&snapshots, &(__u32){ 0 });
	const struct perf_branch_entry *records = snapshot->records;
	long size;

	if (!snapshot)
		return 0;

	size = bpf_get_branch_snapshot(snapshot, nr < MAX_RECORDS ? FIRST_READ * sizeof(*records) :
								    sizeof(*snapshot),
				       LBRSNAP_F_EARLY);
	nr = size > 0 ? size / sizeof(*records) : 0;

	for (__u32 i = 1; i + ANCHOR_SIZE <= MAX_RECORDS && i + ANCHOR_SIZE <= nr; i++)
		if (!(((__u32)records[i].from ^ first) | ((__u32)records[i + 1].from ^ second) |
		      ((__u32)records[i + 2].from ^ third)))
			return i;

	return nr;
}

/* Copy the records that are new since @call's last piece to @piece. */
static __always_inline void add_records(struct syscall *call, struct piece *piece)
{
	struct snapshot *snapshot = bpf_map_lookup_elem(&snapshots, &(__u32){ 0 });
	const __u32 *anchor = call->anchor;
	__u32 nr;

	if (!snapshot)
		return;

	nr = read_new_records(FIRST_READ, anchor[0], anchor[1], anchor[2]);
	if (nr == FIRST_READ)
		nr = read_new_records(MAX_RECORDS, anchor[0], anchor[1], anchor[2]);

	/* Going through memory makes the verifier forget the number, and check the rest once. */
	piece->nr_records = nr;
	for (int i = 0; nr && i < ANCHOR_SIZE; i++)
		call->anchor[i] = snapshot->records[i].from;

	for (__u32 i = 0; i < MAX_RECORDS && i < *(volatile __u8 *)&piece->nr_records; i++) {
		piece->records[i].from = shorten(snapshot->records[i].from);
		piece->records[i].to = shorten(snapshot->records[i].to);
	}
}

/* @head has all but the records of the piece, and @words is as long as it says. */
static __always_inline void add_piece(struct syscall *call, const struct piece *head,
				      const __u64 words[NR_ARGUMENTS], bool reads)
{
	struct chunk *chunk = call->nr_chunks ? chunk_at(call->newest) : NULL;
	struct piece *piece;
	__u64 used, nr;

	if (call->shortfall == SHORTFALL_ALL)
		return;
	if (!chunk || chunk->used > CHUNK_ROOM - MAX_PIECE_SIZE)
		chunk = add_chunk(call);
	if (!chunk)
		return;

	used = chunk->used;
	barrier_var(used);
	if (used > CHUNK_ROOM - MAX_PIECE_SIZE)
		return;

	piece = (struct piece *)&chunk->pieces[used];
	*piece = *head;
	if (reads)
		add_records(call, piece);

	nr = *(volatile __u8 *)&piece->nr_records;
	barrier_var(nr);
	if (nr > MAX_RECORDS)
		return;

	for (int i = 0; i < NR_ARGUMENTS; i++)
		((__u64 *)&piece->records[nr])[i] = words[i];
	chunk->used = used + sizeof(*piece) + (nr + head->nr_words) * sizeof(__u64);
}

/* Free the chunk @index, after sending it if @task is not 0. Return the index of the next. */
__noinline int release_chunk(__u32 index, __u32 number, __u64 task)
{
	struct chunk *chunk = chunk_at(index);
	__u64 size;
	__u32 next;

	if (!chunk)
		return 0;

	size = __builtin_offsetof(struct chunk, pieces) + chunk->used;
	barrier_var(size);
	if (task && size <= sizeof(*chunk)) {
		chunk->report = REPORT_CHUNK;
		chunk->task = task;
		chunk->number = number;
		bpf_ringbuf_output(&reports, chunk, size, BPF_RB_NO_WAKEUP);
	}

	next = chunk->next;
	bpf_map_push_elem(&free_chunks, &index, 0);
	return next;
}

__noinline int release_chunks(__u32 index, __u32 nr, __u64 task)
{
	for (__u32 i = 0; i < MAX_CHUNKS && i < nr; i++)
		index = release_chunk(index, i, task);
	return 0;
}

/* Free @call, after sending its chunks if @sends. Return how many were sent. */
static __always_inline __u32 release(struct syscall *call, __u64 task, bool sends)
{
	__u32 nr = call->nr_chunks;

	release_chunks(call->oldest, nr, sends ? task : 0);
	bpf_map_delete_elem(&syscalls, &task);
	return sends ? nr : 0;
}

#endif
