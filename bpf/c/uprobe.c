// SPDX-License-Identifier: (MIT OR GPL-2.0-only)

// The program behind every uprobe in a Go process. The cookie names the process
// and the site, and the site says what to read.

#include "deliver.h"
#include "values.h"

#include "amd64.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

#define COOKIE_PROCESS(cookie) ((cookie) >> 40)
#define COOKIE_SITE(cookie) ((cookie) & ((1 << 24) - 1))

const volatile struct layout runtime_layout;

// bpf2go mirrors only the types that something refers to.
const struct block *use_block __attribute__((unused));
const enum limit *use_limit __attribute__((unused));
const enum frame *use_frame __attribute__((unused));
const enum block_address *use_block_address __attribute__((unused));
const enum site_flag *use_site_flag __attribute__((unused));
const enum edge_kind *use_edge_kind __attribute__((unused));

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct site);
} sites SEC(".maps");

struct registers {
	__u64 words[LIMIT_REGISTERS];
};

// Entries of calls that never return age out.
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 16384);
	__type(key, struct call);
	__type(value, struct registers);
} remembered SEC(".maps");

static __always_inline void *frame(struct work *work, enum frame part)
{
	return work->data + sizeof(struct block) + part;
}

static __noinline int describe_goroutine(struct work *work, __u64 goroutine, __u64 stack_pointer)
{
	// A goroutine's first two words are the bounds of its stack.
	bpf_copy_from_user(work->stack, sizeof(work->stack), (void *)goroutine);
	work->header.depth = work->stack[1] - stack_pointer;
	work->header.goroutine = peek(work, goroutine + runtime_layout.goroutine_id);
	work->header.deferring = 0;
	work->header.unwinding = 0;

	__u64 panic = peek(work, goroutine + runtime_layout.goroutine_panic);
	if (panic) {
		work->header.deferring =
			work->stack[1] - peek(work, panic + runtime_layout.panic_sp);
		work->header.unwinding =
			work->stack[1] - peek(work, panic + runtime_layout.panic_start_sp);
	}
	work->call.goroutine = work->header.goroutine;
	work->call.depth = work->header.depth;
	return 0;
}

static __noinline int copy_frame(struct work *work, __u64 stack_pointer)
{
	struct registers *recalled = frame(work, FRAME_RECALLED);
	struct registers *kept = NULL;

	if (work->site.flags & SITE_RECALL)
		kept = bpf_map_lookup_elem(&remembered, &work->call);
	if (kept) {
		*recalled = *kept;
		bpf_map_delete_elem(&remembered, &work->call);
	} else {
		__builtin_memset(recalled, 0, sizeof(*recalled));
	}
	if (work->site.flags & SITE_REMEMBER)
		bpf_map_update_elem(&remembered, &work->call, frame(work, FRAME_REGISTERS),
				    BPF_ANY);

	__u64 size = sizeof(__u64) + work->site.stack_bytes;
	OPAQUE(size);
	if (size > LIMIT_BLOCK)
		size = LIMIT_BLOCK;
	bpf_copy_from_user(frame(work, FRAME_RETURN_ADDRESS), size, (void *)stack_pointer);

	struct block *block = (struct block *)work->data;
	block->address = BLOCK_FRAME;
	block->size = FRAME_RETURN_ADDRESS + size;
	work->used = sizeof(*block) + ((block->size + 7) & ~7);
	return 0;
}

// One frame of the backtrace, for bpf_loop. A frame pointer points at the
// caller's frame pointer and the return address.
static long climb(__u32 iteration __attribute__((unused)), struct work **context)
{
	struct work *work = *context;
	__u64 frame_pointer = work->link[0];

	if (frame_pointer < work->stack[0] || frame_pointer >= work->stack[1] ||
	    bpf_copy_from_user(work->link, sizeof(work->link), (void *)frame_pointer))
		return 1;
	*(__u64 *)at(work, work->used) = work->link[1];
	work->used += sizeof(__u64);
	return 0;
}

static __noinline int copy_backtrace(struct work *work)
{
	struct block *block = at(work, work->used);

	block->address = BLOCK_BACKTRACE;
	work->used += sizeof(*block);
	work->value = work->used;
	bpf_loop(LIMIT_FRAMES, climb, &work, 0);
	block->size = work->used - work->value;
	return 0;
}

static __noinline int record(struct pt_regs *regs, struct work *work, struct loss *loss)
{
	work->key = COOKIE_SITE(work->header.cookie);

	struct site *site = bpf_map_lookup_elem(&sites, &work->key);
	if (!site)
		return 0;
	work->site = *site;
	work->header.time = bpf_ktime_get_ns();
	work->header.bias = PROGRAM_COUNTER(regs) - work->site.address;

	__u64 *registers = frame(work, FRAME_REGISTERS);
	copy_registers(registers, regs);
	__u64 running = GOROUTINE(regs);
	OPAQUE(running);
	describe_goroutine(work, work->site.flags & SITE_OTHER_GOROUTINE ? registers[0] : running,
			   STACK_POINTER(regs));
	copy_frame(work, STACK_POINTER(regs));
	if (work->site.flags & SITE_BACKTRACE) {
		work->link[0] = FRAME_POINTER(regs);
		copy_backtrace(work);
	}
	copy_values(work);
	return deliver(work, loss);
}

// Sleepable, so that it can read a page which the program has not touched yet.
SEC("uprobe.multi.s")
int on_site(struct pt_regs *regs)
{
	__u64 cookie = bpf_get_attach_cookie(regs);
	__u32 process = COOKIE_PROCESS(cookie);
	struct loss *loss = bpf_map_lookup_elem(&losses, &process);

	if (!loss)
		return 0;

	struct work *work = claim();
	if (!work) {
		__sync_fetch_and_add(&loss->events, 1);
		return 0;
	}
	work->header.cookie = cookie;
	work->call.process = COOKIE_PROCESS(cookie);
	record(regs, work, loss);
	release(work);
	return 0;
}
