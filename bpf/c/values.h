// SPDX-License-Identifier: (MIT OR GPL-2.0-only)

// Copies the memory that a frame refers to, breadth first, as the plan directs.
#pragma once

#include "work.h"

#define STEPS 2048

// The loader sizes and fills these for each executable.
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct shape);
} shapes SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct edge);
} edges SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u64);
	__type(value, struct dynamic);
} dynamics SEC(".maps");

static __always_inline __u64 word_at(struct work *work, __u32 offset)
{
	return *(__u64 *)at(work, work->value + offset);
}

static __always_inline __u64 at_most(__u64 value, __u64 limit)
{
	return value < limit ? value : limit;
}

// Returns the slot behind the last job. It becomes a job through enqueue.
static __always_inline struct job *draft(struct work *work)
{
	__u64 index = work->queued;

	OPAQUE(index);
	return &work->jobs[index % JOBS];
}

static __always_inline void enqueue(struct work *work, struct job *job)
{
	if (job->address && job->count && job->depth <= work->site.max_depth &&
	    work->queued < JOBS - 1)
		work->queued++;
}

// Reads the type address at `address` into the event, where the decoder needs it too.
static __always_inline __u64 type_at(struct work *work, __u64 address)
{
	__u32 start = append(work, address, sizeof(__u64));

	return start ? *(__u64 *)at(work, start) : 0;
}

static __always_inline struct dynamic *find_dynamic(struct work *work, __u64 type)
{
	work->word = type - work->header.bias;
	return bpf_map_lookup_elem(&dynamics, &work->word);
}

static __noinline int follow_interface(struct work *work, const struct edge *edge, struct job *job)
{
	__u64 type = word_at(work, edge->offset);

	if (type && edge->kind == EDGE_INTERFACE)
		type = type_at(work, type + sizeof(__u64));
	if (!type)
		return 0;

	struct dynamic *dynamic = find_dynamic(work, type);
	if (!dynamic)
		return 0;
	job->shape = dynamic->shape;
	job->in_place = dynamic->direct;
	if (dynamic->direct)
		job->address = work->value + edge->offset + sizeof(__u64);
	else
		job->address = word_at(work, edge->offset + sizeof(__u64));
	return 1;
}

static __noinline int follow_generic(struct work *work, const struct edge *edge, struct job *job)
{
	__u64 type = type_at(work, word_at(work, edge->other) + edge->index * sizeof(__u64));
	struct dynamic *dynamic = find_dynamic(work, type);

	if (dynamic)
		job->shape = dynamic->shape;
	job->in_place = 1;
	job->address = work->value + edge->offset;
	return 1;
}

// Queues what one edge of the value in hand refers to.
static __noinline int follow(struct work *work, const struct edge *edge)
{
	struct job *job = draft(work);
	__u64 other = word_at(work, edge->other);

	job->address = word_at(work, edge->offset);
	job->shape = edge->shape;
	job->count = 1;
	job->depth = work->job.depth + edge->cost;
	job->in_place = 0;

	switch (edge->kind) {
	case EDGE_TEXT:
		job->count = at_most(other, work->site.max_text);
		break;
	case EDGE_SLICE:
		job->count = at_most(other, work->site.max_items);
		break;
	case EDGE_GROUPS:
		job->count = at_most(other + 1, work->site.max_items / 4);
		break;
	case EDGE_IF_ZERO:
		job->count = other == 0;
		break;
	case EDGE_IF_SET:
		job->count = other != 0;
		break;
	case EDGE_ANY:
	case EDGE_INTERFACE:
		job->count = follow_interface(work, edge, job);
		break;
	case EDGE_GENERIC:
		job->count = follow_generic(work, edge, job);
		break;
	default:
		break;
	}
	enqueue(work, job);
	return 0;
}

// Takes the next job in hand and copies its values. It leaves a count of zero
// if they have no edges to follow.
static __noinline int take(struct work *work)
{
	__u64 index = work->taken++;

	OPAQUE(index);
	work->job = work->jobs[index % JOBS];
	work->edge = 0;

	struct shape *shape = bpf_map_lookup_elem(&shapes, &work->job.shape);
	if (!shape || !shape->size) {
		work->job.count = 0;
		return 0;
	}
	work->shape = *shape;
	if (work->job.in_place) {
		work->value = work->job.address;
	} else {
		// One run of values may take half of the room that is left, and no more.
		__u64 room = at_most((work->site.max_bytes - work->used) / 2, LIMIT_BLOCK);
		__u64 more = room > shape->size ? (room - shape->size) / shape->stride : 0;

		more = at_most(more, work->job.count - 1);
		work->job.count = more + 1;
		work->value = append(work, work->job.address, more * shape->stride + shape->size);
	}
	if (!work->value || !work->shape.edges)
		work->job.count = 0;
	return 0;
}

// One step of the walk, for bpf_loop: a job taken or an edge followed.
static long step(__u32 iteration __attribute__((unused)), struct work **context)
{
	struct work *work = *context;

	if (!work->job.count) {
		if (work->taken >= work->queued)
			return 1;
		take(work);
		return 0;
	}

	work->key = work->shape.first_edge + work->edge;
	struct edge *edge = bpf_map_lookup_elem(&edges, &work->key);
	if (edge)
		follow(work, edge);
	if (++work->edge >= work->shape.edges) {
		work->edge = 0;
		work->value += work->shape.stride;
		work->job.count--;
	}
	return 0;
}

static __noinline int copy_values(struct work *work)
{
	work->job.count = 0;
	work->taken = 0;
	work->queued = 1;
	work->jobs[0] = (struct job){
		.address = sizeof(struct block),
		.shape = work->site.shape,
		.count = 1,
		.in_place = 1,
	};
	bpf_loop(STEPS, step, &work, 0);
	return 0;
}
