// The stream of records from a process to the collector. One thread at a time may use it.
#pragma once

#include "wire.h"

// The most that one record may take.
#define LONGEST_RECORD (BATCH_SIZE - 64)

// The writer's position in the region, and the state of its connection to the collector.
struct stream {
	u8 *at, *end;
	// The start of the batch that is being filled, and its position in the stream.
	u8 *batch;
	u64 position;
	u8 *region;
	// The time of the last record, and of the next.
	u64 time, now;
	// Points into a page that a fork wipes, and that a gap clears. While it is zero, nothing
	// may be written before stream_resume has succeeded.
	volatile u8 *writable;
	// Changes whenever the collector knows nothing of what was written before.
	u32 epoch;
	// The time of the last record before a gap.
	u64 stalled_at;
	long pid;
	bool stopped;
	const char *spool;
};

extern struct stream stream;

// Resets the stream, whatever its state. The spool folder may be NULL.
bool stream_start(const char *spool);

enum resumption {
	STREAM_CLOSED,
	// This is a new process to the collector.
	STREAM_OPENED,
	STREAM_AFTER_GAP,
};

// Makes the stream writable: opens a region if the process has none, or ends a gap if there is room
// again.
enum resumption stream_resume(void);
// Hands over the full batch, and waits for room. If none comes, a gap begins.
void stream_next_batch(void);
// Makes the next stream_resume open a new region, as it must in the child of a fork.
void stream_forked(void);
// Discards all further records, and keeps the region mapped.
void stream_stop(void);
// Stops, and gives the region back.
void stream_close(void);
// Returns the monotonic clock in nanoseconds.
u64 stream_clock(void);

// Writes a record's kind and time, and returns where its parts go. The parts may take up to `most`
// bytes. If the batch lacks that room, it is handed over first, which may block.
INLINE u8 *begin_record(u8 kind, size_t most)
{
	if (UNLIKELY((size_t)(stream.end - stream.at) < most + LONGEST_VARINT + 2))
		stream_next_batch();
	*stream.at = kind;
	u8 *at = put_uint(stream.at + 1, stream.now - stream.time);
	stream.time = stream.now;
	return at;
}

// Ends a record at an address, and makes the record visible to the collector.
INLINE void end_record(u8 *end)
{
	stream.at = end;
	if (LIKELY(*stream.writable))
		__atomic_store_n(&AT(u64, stream.region, AT_WRITTEN),
				 stream.position + (end - stream.batch), __ATOMIC_RELEASE);
}
