// SPDX-License-Identifier: (MIT OR GPL-2.0-only)

// Hands a finished event to the reader, or counts it as lost.
#pragma once

#include "work.h"

#define PROCESSES 4096
// The most rounds that one bpf_loop allows, and enough loops for the deadline to come first.
#define SPINS (1 << 23)
#define LOOPS 8

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 25);
} events SEC(".maps");

struct loss {
	__u64 events;
	// A wait for room timed out, and no event has fitted since.
	__u64 stalled;
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, PROCESSES);
	__type(key, __u32);
	__type(value, struct loss);
} losses SEC(".maps");

// A process with an entry here has its gate shut: a SITE_WAIT event later than
// the entry's time waits for that time to catch up.
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, PROCESSES);
	__type(key, __u32);
	__type(value, __u64);
} gates SEC(".maps");

// The reader polls, since waking it would cost more than the event does.
static __noinline long submit(struct work *work)
{
	__u64 size = work->used;

	OPAQUE(size);
	if (size > LIMIT_EVENT)
		return -1;
	return bpf_ringbuf_output(&events, &work->header, sizeof(work->header) + size,
				  work->site.flags & SITE_WAIT ? BPF_RB_FORCE_WAKEUP
							       : BPF_RB_NO_WAKEUP);
}

// The helper below needs the kernel's BTF.
const volatile __u8 can_yield;

// Reports whether a wait may go on. A kernel that does not preempt would let a few waiting
// threads keep the reader off every processor, but it reschedules while it pins a page.
static __noinline int patient(struct work *work)
{
	if (can_yield)
		bpf_copy_from_user_task(&work->word, 1, (void *)(work->stack[1] - 1),
					bpf_get_current_task_btf(), 0);
	return bpf_ktime_get_ns() <= work->deadline;
}

// Room that has been seen can be gone again by the time of the submission.
static long until_submitted(__u32 iteration __attribute__((unused)), struct work **context)
{
	struct work *work = *context;
	__u64 size = bpf_ringbuf_query(&events, BPF_RB_RING_SIZE);

	if (bpf_ringbuf_query(&events, BPF_RB_AVAIL_DATA) < size - size / 64)
		work->undelivered = submit(work);

	// A reader that is merely slow earns more time.
	__u64 position = bpf_ringbuf_query(&events, BPF_RB_CONS_POS);
	if (position != work->reader_position) {
		work->reader_position = position;
		work->deadline = bpf_ktime_get_ns() + LIMIT_PATIENCE_NS;
	}
	return !work->undelivered || !patient(work);
}

static long until_seen(__u32 iteration __attribute__((unused)), struct work **context)
{
	struct work *work = *context;
	__u64 *gate = bpf_map_lookup_elem(&gates, &work->call.process);

	return !gate || *gate >= work->header.time || !patient(work);
}

// A BPF program has no way to sleep, so it waits by spinning.
static __always_inline int spin(struct work *work, void *until)
{
	work->deadline = bpf_ktime_get_ns() + LIMIT_PATIENCE_NS;
#pragma nounroll
	for (int i = 0; i < LOOPS; i++) {
		if (bpf_loop(SPINS, until, &work, 0) < SPINS)
			break;
	}
	return 0;
}

static __noinline int keep_submitting(struct work *work)
{
	return spin(work, until_submitted);
}

static __noinline int wait_at_gate(struct work *work)
{
	return spin(work, until_seen);
}

// A slow reader slows the program down; one that has stopped costs it a single wait.
static __noinline int deliver(struct work *work, struct loss *loss)
{
	work->header.lost = loss->events;

	work->undelivered = submit(work);
	if (work->undelivered && !loss->stalled)
		keep_submitting(work);
	if (work->undelivered) {
		loss->stalled = 1;
		__sync_fetch_and_add(&loss->events, 1);
		return 0;
	}
	if (loss->stalled)
		loss->stalled = 0;
	if (work->site.flags & SITE_WAIT)
		wait_at_gate(work);
	return 0;
}
