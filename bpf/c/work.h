// SPDX-License-Identifier: (MIT OR GPL-2.0-only)

// The working memory of one probe hit.
//
// Uprobe programs can be preempted, so nothing per CPU is theirs alone, and
// that includes the stack which Linux 6.13 and later give to a function that
// needs 64 bytes. Each hit therefore claims a work area with an atomic exchange
// and keeps its variables there.
#pragma once

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include "plan.h"

#define WORK_AREAS 256
#define JOBS 128

// A job is `count` values of one shape that are still to be read.
struct job {
	// An address in the process or, if `in_place`, an offset in the event.
	__u64 address;
	__u32 shape;
	__u16 count;
	__u8 depth;
	__u8 in_place;
};

struct call {
	__u64 goroutine;
	__u32 process;
	__u32 depth;
};

struct work {
	__u64 claimed;
	struct site site;
	struct call call;
	__u64 stack[2];
	__u64 word;
	__u64 link[2];
	__u64 deadline;
	__u64 reader_position;
	long undelivered;
	__u32 key;
	__u32 used;

	// The job in hand, the value that it has reached, and that value's next edge.
	struct job job;
	struct shape shape;
	__u32 value;
	__u32 edge;

	__u32 taken;
	__u32 queued;
	struct job jobs[JOBS];

	// The event. The slack lets the verifier see that any block fits at any offset.
	struct header header;
	__u8 data[LIMIT_EVENT + sizeof(struct block) + LIMIT_BLOCK];
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, WORK_AREAS);
	__type(key, __u32);
	__type(value, struct work);
} work_areas SEC(".maps");

// Hides from the compiler what it knows of a value, so that the bound which
// follows survives for the verifier.
#define OPAQUE(value) asm volatile("" : "+r"(value))

static __always_inline void *at(struct work *work, __u64 offset)
{
	OPAQUE(offset);
	return work->data + (offset & (LIMIT_EVENT - 1));
}

// Returns a free work area, or NULL if every one is in use.
static __noinline struct work *claim(void)
{
	__u32 first = bpf_get_smp_processor_id() * 4;

	for (__u32 i = 0; i < WORK_AREAS; i++) {
		__u32 index = (first + i) % WORK_AREAS;
		struct work *work = bpf_map_lookup_elem(&work_areas, &index);

		if (work && __sync_val_compare_and_swap(&work->claimed, 0, 1) == 0)
			return work;
	}
	return NULL;
}

static __always_inline void release(struct work *work)
{
	__sync_lock_test_and_set(&work->claimed, 0);
}

// Adds a block of the process's memory to the event and returns the offset of
// its bytes, or zero if they do not fit or cannot be read.
static __noinline __u32 append(struct work *work, __u64 address, __u64 size)
{
	__u32 start = work->used + sizeof(struct block);
	struct block *block = at(work, work->used);

	OPAQUE(size);
	if (size > LIMIT_BLOCK || start + size > work->site.max_bytes)
		return 0;
	block->address = address;
	block->size = size;
	work->used = start;
	if (bpf_copy_from_user(block + 1, size, (void *)address)) {
		block->size = 0;
		return 0;
	}
	work->used += (size + 7) & ~7;
	return start;
}

// Reads one word of the process's memory, or gives zero.
static __always_inline __u64 peek(struct work *work, __u64 address)
{
	bpf_copy_from_user(&work->word, sizeof(work->word), (void *)address);
	return work->word;
}
