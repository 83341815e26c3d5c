// Does what the collector asks for to hold a ceiling on the overhead, and tells it what the probe
// costs.
#pragma once

#include "frames.h"

// Counts the requests that have been left out, so that a process with none looks for none.
extern u64 requests_skipped;

// The stream must be flowing. Returns whether the function is muted.
INLINE bool learn_muting(struct function *f)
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

INLINE bool skips_requests(void)
{
	return *stream.flowing && AT(volatile u64, stream.region, AT_SKIPPING);
}

// Whether a frame, which may be NULL, runs for a request that is left out.
INLINE bool in_skipped_request(frame *f)
{
	return UNLIKELY(requests_skipped) && is_skipped(setting_beneath(f).parent);
}

// Adds the time since a hook began.
INLINE void spend(u64 since)
{
	if (*stream.flowing)
		AT(volatile u64, stream.region, AT_SPENT) +=
			least(stream_clock() - since, (u64)LONGEST_SPENT);
}

// Says that a function has run many more lines.
void send_lines_executed(struct function *);
