// Does what the collector asks for to hold a ceiling on the overhead, and tells it what the probe
// costs.
#pragma once

#include "activations.h"

// Counts the requests that have been left out. While it is zero, in_skipped_request need not
// search.
extern u64 requests_skipped;

// Reads the function's muted bit from the region, and returns it. The stream must be writable.
INLINE bool refresh_muted(struct function *f)
{
	if (LIKELY(f->number >= MUTABLE ||
		   !(AT(volatile u8, stream.region, AT_MUTED + f->number / 8) >> f->number % 8 &
		     1)))
		return false;
	f->muted_in = stream.epoch;
	return true;
}

INLINE bool is_muted(const struct function *f)
{
	return f && f->muted_in == stream.epoch && f->number;
}

// Returns whether the collector wants the requests that arrive now to be left out.
INLINE bool skips_requests(void)
{
	return *stream.writable && AT(volatile u64, stream.region, AT_SKIPPING);
}

// Whether a frame, which may be NULL, runs for a request that is left out.
INLINE bool in_skipped_request(frame *f)
{
	return UNLIKELY(requests_skipped) && is_skipped(span_context_beneath(f).parent);
}

// Adds the time since a hook began to the total in the region.
INLINE void add_hook_time(u64 since)
{
	if (*stream.writable)
		AT(volatile u64, stream.region, AT_SPENT) +=
			least(stream_clock() - since, (u64)LONGEST_SPENT);
}

// Reports that a function has executed LINES_PER_REPORT more lines.
void send_lines_executed(struct function *);
