// The native methods of Region and AttachMailbox. They take only numbers, so they need nothing of
// JNI.
#include "../../batch/c/stream.h"

#include "../../batch/c/amd64.h"
#include "../../batch/c/mailbox.h"

#define METHOD(name, ...)                                                                          \
	__attribute__((visibility("default")))                                                     \
	i64 Java_rootline_wire_##name(__attribute__((unused)) void *env,                           \
				      __attribute__((unused)) void *class, ##__VA_ARGS__)

// The address of the batch to fill, or 0 while nothing may be written.
static i64 current_batch(void)
{
	return *stream.writable ? (i64)stream.batch : 0;
}

// Returns the region's address, or 0. The spool's path, if there is one, must never be freed.
METHOD(Region_open, const char *spool)
{
	return stream_start(spool) && stream_resume() == STREAM_OPENED ? (i64)stream.region : 0;
}

// Hands over a batch that ends at an address, and whose last record has a time.
METHOD(Region_next, u8 *end, u64 time)
{
	stream.at = end;
	stream.time = time;
	stream_next_batch();
	return current_batch();
}

// Ends a gap, and returns the address after its record. That is 0 if there is no room yet, and -1
// if there never will be.
METHOD(Region_resume)
{
	if (stream_resume() == STREAM_CLOSED)
		return stream.stopped ? -1 : 0;
	return (i64)stream.at;
}

METHOD(Region_batch)
{
	return current_batch();
}

METHOD(Region_position)
{
	return (i64)stream.position;
}

METHOD(Region_time)
{
	return (i64)stream.time;
}

METHOD(Region_parent)
{
	return system_call(SYS_GETPPID, 0, 0, 0, 0, 0);
}

// Sleeps where the JVM's scheduler of virtual threads does not see it.
METHOD(Region_nap, i64 nanoseconds)
{
	long time[2] = {0, nanoseconds};

	return system_call(SYS_NANOSLEEP, (long)time, 0, 0, 0, 0);
}

METHOD(Region_close)
{
	stream_close();
	return 0;
}

METHOD(AttachMailbox_open, const char *folder, i64 is_pending)
{
	mailbox_open(folder);
	MAILBOX(PENDING) = is_pending;
	return 0;
}

METHOD(AttachMailbox_announcePolling)
{
	return MAILBOX(TRAP) = 1;
}

METHOD(AttachMailbox_pending)
{
	return (i64)MAILBOX(PENDING);
}

METHOD(AttachMailbox_collectorDied)
{
	enum liveness liveness = collector_liveness();

	return liveness == LIVENESS_FREE || liveness == LIVENESS_GONE;
}

METHOD(AttachMailbox_folder)
{
	return (i64)mailbox_take_request();
}
