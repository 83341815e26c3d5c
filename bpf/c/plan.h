// SPDX-License-Identifier: (MIT OR GPL-2.0-only)

// What the loader and the programs agree on. bpf2go mirrors these types in Go.
#pragma once

#include <linux/types.h>

enum limit {
	// Integer registers that carry arguments and results.
	LIMIT_REGISTERS = 9,
	// Bytes of memory in one event, block headers included.
	LIMIT_EVENT = 16384,
	// Bytes in one block.
	LIMIT_BLOCK = 4096,
	// Return addresses in one backtrace.
	LIMIT_FRAMES = 64,
	// The longest that a thread waits at a gate, or for a reader that has stopped.
	LIMIT_PATIENCE_NS = 500000000,
};

// The first block of every event is the frame. Its parts begin at these offsets.
enum frame {
	FRAME_REGISTERS = 0,
	// The registers as they were at the call's entry, or zeros.
	FRAME_RECALLED = 8 * LIMIT_REGISTERS,
	FRAME_RETURN_ADDRESS = 2 * 8 * LIMIT_REGISTERS,
	// Arguments and results that travel on the stack.
	FRAME_STACK = FRAME_RETURN_ADDRESS + 8,
};

// Addresses of the blocks that mirror no memory.
enum block_address {
	BLOCK_FRAME = 1,
	BLOCK_BACKTRACE = 2,
};

enum site_flag {
	// Keep the registers for this call's return.
	SITE_REMEMBER = 1,
	// Add the registers kept at this call's entry to the frame.
	SITE_RECALL = 2,
	SITE_BACKTRACE = 4,
	// Wait until the reader has seen this event, if the process's gate is shut.
	SITE_WAIT = 8,
	// The event is about the goroutine in the first register, not the running one.
	SITE_OTHER_GOROUTINE = 16,
};

// A site says what to read when one instruction is reached.
struct site {
	// As linked. The difference from the program counter is the load bias.
	__u64 address;
	// The shape of the frame.
	__u32 shape;
	__u16 stack_bytes;
	__u16 max_bytes;
	__u16 max_text;
	__u8 max_items;
	__u8 max_depth;
	__u32 flags;
};

// A shape says how much of a value to copy, and where it refers to more.
struct shape {
	__u32 size;
	__u32 stride;
	__u32 first_edge;
	__u32 edges;
};

enum edge_kind {
	EDGE_POINTER,
	// A pointer to as many bytes as the word at `other` says.
	EDGE_TEXT,
	// A pointer to as many values as the word at `other` says.
	EDGE_SLICE,
	// An interface without methods: a type, then data.
	EDGE_ANY,
	// An interface with methods: a method table, then data.
	EDGE_INTERFACE,
	// A pointer that counts only if the word at `other` is zero.
	EDGE_IF_ZERO,
	// A pointer that counts only if the word at `other` is not zero.
	EDGE_IF_SET,
	// A pointer to a hash table's groups, whose index mask is at `other`.
	EDGE_GROUPS,
	// A value in place, whose type is entry `index` of the dictionary at `other`.
	EDGE_GENERIC,
};

struct edge {
	__u32 shape;
	__u16 offset;
	__u16 other;
	__u16 index;
	__u8 kind;
	// Levels of depth that following the edge uses up.
	__u8 cost;
};

// What an interface holds, by the linked address of its type.
struct dynamic {
	__u32 shape;
	// The data word is the value itself.
	__u32 direct;
};

// Where the Go runtime keeps what each event reports.
struct layout {
	__u16 goroutine_id;
	__u16 goroutine_panic;
	__u16 panic_start_sp;
	__u16 panic_sp;
};

// Depths are distances from the top of the goroutine's stack, which stay the
// same when the stack moves.
struct header {
	__u64 cookie;
	__u64 time;
	__u64 goroutine;
	__u64 bias;
	// Events that this process has lost so far.
	__u64 lost;
	__u32 depth;
	// While deferred calls run for a panic or Goexit, the calls deeper than
	// `deferring` and no deeper than `unwinding` will never return.
	__u32 deferring;
	__u32 unwinding;
	__u32 padding;
};

// Blocks follow the header, each padded to eight bytes. A block with no bytes
// marks an address that could not be read.
struct block {
	__u64 address;
	__u64 size;
};
