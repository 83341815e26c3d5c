// Sets up a region, tells the collector of it, and hands over its batches.
#include "stream.h"

#include "amd64.h"
#include "mailbox.h"

#define MILLISECOND 1000000ULL
// How long the program waits for a collector that does nothing.
#define WAIT_LIMIT (2000 * MILLISECOND)
#define PAGE 4096
#define LONGEST_PATH 4096

enum {
	OPEN_NEW = 02 | 0100 | 0200 | 02000000,
	LOCK_EXCLUSIVE = 2,
	MAP_SHARED = 1,
	MAP_PRIVATE_ANONYMOUS = 0x22,
	MADVISE_DONTFORK = 10,
	MADVISE_WIPEONFORK = 18,
	CLOCK_MONOTONIC = 1,
};

// The process's own C library has this, and reads the clock without a system call.
__attribute__((visibility("default"))) int clock_gettime(int clock, void *time);

// The first site gives the process's ID and the region's descriptor. The second gives a batch and
// its position.
USDT_SITE(announce);
USDT_SITE(batch);

// Takes what is written during a gap.
static u8 discarded[BATCH_SIZE];
static u8 never;
static u64 next_liveness_check;
struct stream stream = {.writable = &never, .stopped = true};
// The second byte of the page that a fork wipes is set once this process has tried to open a
// region.
#define TRIED 1

u64 stream_clock(void)
{
	long time[2];

	clock_gettime(CLOCK_MONOTONIC, time);
	return time[0] * 1000 * MILLISECOND + time[1];
}

static void sleep_for(long nanoseconds)
{
	long time[2] = {0, nanoseconds};

	system_call(SYS_NANOSLEEP, (long)time, 0, 0, 0, 0);
}

// Returns the state that the collector has set in the region: unopened, on or off.
static u32 region_state(void)
{
	return __atomic_load_n(&AT(u32, stream.region, AT_STATE), __ATOMIC_ACQUIRE);
}

// Returns how many batches the collector has read and given back.
static u64 batches_taken(void)
{
	return __atomic_load_n(&AT(u64, stream.region, AT_TAKEN), __ATOMIC_ACQUIRE);
}

// Returns whether a batch of the region is free to be filled.
static bool has_room(void)
{
	return stream.position / BATCH_SIZE - batches_taken() < BATCHES;
}

// Returns whether the collector has turned the probe off or has died. A collector that dies cannot
// say so, but the kernel releases its liveness lock.
static bool is_collector_gone(void)
{
	enum liveness liveness = collector_liveness();

	return region_state() == STATE_OFF || liveness == LIVENESS_FREE ||
	       (liveness == LIVENESS_GONE && !has_room());
}

// Makes the next records go to the start of a buffer of BATCH_SIZE bytes.
static void start_writing_at(u8 *batch)
{
	stream.at = stream.batch = batch;
	stream.end = batch + BATCH_SIZE;
}

// Makes the next records go to the region's batch for the stream's position.
static void start_next_batch(void)
{
	start_writing_at(stream.region + CONTROL_SIZE +
			 stream.position % ((u64)BATCHES * BATCH_SIZE));
}

// Forgets the region, and unmaps it if this process mapped it. The child of a fork never had its
// parent's region, and may have something else at that address.
static void unmap_region(void)
{
	if (stream.region && stream.pid == system_call(SYS_GETPID, 0, 0, 0, 0, 0))
		system_call(SYS_MUNMAP, (long)stream.region, REGION_SIZE, 0, 0, 0);
	stream.region = NULL;
}

// Locks, allocates and maps a file as the stream's region, and marks the region ready. Returns
// false if that fails. The mapping holds the lock for as long as this program runs, which is how
// the collector learns of its end. Taking the pages now spares the program a SIGBUS when the file
// system is full.
static bool map_region(long file)
{
	u64 limit[2] = {0, 0};

	// Going over this limit would kill the program.
	system_call(SYS_GETRLIMIT, LIMIT_FILE_SIZE, (long)limit, 0, 0, 0);
	if (limit[0] < REGION_SIZE || system_call(SYS_FLOCK, file, LOCK_EXCLUSIVE, 0, 0, 0) < 0 ||
	    system_call(SYS_FALLOCATE, file, 0, 0, REGION_SIZE, 0) < 0)
		return false;
	long address = system_call(SYS_MMAP, 0, REGION_SIZE, READ_WRITE, MAP_SHARED, file);
	if (address < 0)
		return false;
	system_call(SYS_MADVISE, address, REGION_SIZE, MADVISE_DONTFORK, 0, 0);
	stream.region = (u8 *)address;
	AT(u32, stream.region, AT_PID) = system_call(SYS_GETPID, 0, 0, 0, 0, 0);
	__atomic_store_n(&AT(u64, stream.region, 0), REGION_MAGIC, __ATOMIC_RELEASE);
	return true;
}

// Returns whether a collector would see a region that is offered. A collector that has attached has
// neither BPF nor a spool, and polls the attach mailbox.
static bool collector_is_listening(void)
{
	return announce_semaphore || (!stream.spool && collector_liveness() == LIVENESS_HELD);
}

// Creates a region in memory, offers it at the USDT site and in the mailbox, and waits up to
// WAIT_LIMIT for the collector to open it. Returns whether the collector did.
static bool offer_region(void)
{
	long file = system_call(SYS_MEMFD_CREATE, (long)"rootline", MEMFD_CLOEXEC, 0, 0, 0);
	bool opened = false;

	if (file < 0)
		return false;
	if (map_region(file)) {
		announce_site(AT(u32, stream.region, AT_PID), file);
		MAILBOX(OFFERED) = file + 1;
		for (u64 start = stream_clock(); region_state() == STATE_UNOPENED &&
						 collector_is_listening() &&
						 stream_clock() - start < WAIT_LIMIT;)
			sleep_for(MILLISECOND / 5);
		MAILBOX(OFFERED) = 0;
		opened = region_state() != STATE_UNOPENED;
		if (!opened)
			unmap_region();
	}
	system_call(SYS_CLOSE, file, 0, 0, 0, 0);
	return opened;
}

// Creates the region as a file in the spool folder, named for the time and the process's ID.
// Returns false if that fails.
static bool create_spool_region(void)
{
	static u8 path[LONGEST_PATH + 64];
	u8 *at = copy(path, stream.spool, least(length(stream.spool), LONGEST_PATH));

	*at++ = '/';
	at = decimal(at, stream_clock(), 20);
	*at++ = '-';
	*decimal(at, system_call(SYS_GETPID, 0, 0, 0, 0, 0), 0) = 0;
	long file = system_call(SYS_OPEN, (long)path, OPEN_NEW, 0600, 0, 0);
	if (file < 0)
		return false;
	bool mapped = map_region(file);
	system_call(SYS_CLOSE, file, 0, 0, 0, 0);
	return mapped;
}

bool stream_start(const char *spool_folder)
{
	if (stream.writable == &never) {
		long page = system_call(SYS_MMAP, 0, PAGE, READ_WRITE, MAP_PRIVATE_ANONYMOUS, -1);

		if (page < 0)
			return false;
		// Where a sandbox lacks this, the runtime's own notice of a fork has to do.
		system_call(SYS_MADVISE, page, PAGE, MADVISE_WIPEONFORK, 0, 0);
		stream.writable = (u8 *)page;
	}
	stream_close();
	stream.spool = spool_folder;
	stream.writable[TRIED] = 0;
	stream.stopped = false;
	return true;
}

void stream_forked(void)
{
	if (stream.stopped || (stream.region && stream.writable[TRIED] &&
			       stream.pid == system_call(SYS_GETPID, 0, 0, 0, 0, 0)))
		return;
	stream.writable[0] = stream.writable[TRIED] = 0;
}

void stream_stop(void)
{
	stream.stopped = true;
	*stream.writable = 0;
	start_writing_at(discarded);
}

// Returns true at most ten times a second. During a gap every event tries to resume, which is too
// often for a system call.
static bool is_liveness_check_due(void)
{
	u64 now = stream_clock();

	if (now < next_liveness_check)
		return false;
	next_liveness_check = now + 100 * MILLISECOND;
	return true;
}

void stream_close(void)
{
	stream_stop();
	unmap_region();
}

enum resumption stream_resume(void)
{
	if (stream.stopped)
		return STREAM_CLOSED;
	bool fresh = !stream.writable[TRIED];
	if (fresh) {
		stream.writable[TRIED] = 1;
		stream.pid = system_call(SYS_GETPID, 0, 0, 0, 0, 0);
		stream.position = 0;
		stream.region = NULL;
		stream.stopped = !(collector_is_listening() && offer_region()) &&
				 !(stream.spool && create_spool_region());
	}
	if (stream.stopped || region_state() == STATE_OFF ||
	    (!fresh && is_liveness_check_due() && is_collector_gone())) {
		stream_stop();
		return STREAM_CLOSED;
	}
	if (!has_room())
		return STREAM_CLOSED;
	start_next_batch();
	*stream.writable = 1;
	AT(volatile u64, stream.region, AT_STALLED) = 0;
	stream.epoch++;
	stream.now = stream_clock();
	stream.time = fresh ? 0 : stream.stalled_at;
	if (fresh)
		return STREAM_OPENED;
	end_record(begin_record(RECORD_GAP, 0));
	return STREAM_AFTER_GAP;
}

// Sleeps until a batch is free. Returns false if the collector is gone or WAIT_LIMIT has passed.
static bool wait_for_room(void)
{
	for (u64 start = stream_clock(); !is_collector_gone(); sleep_for(2 * MILLISECOND)) {
		if (has_room() || stream_clock() - start > WAIT_LIMIT)
			return has_room();
	}
	return false;
}

void stream_next_batch(void)
{
	if (*stream.writable) {
		*stream.at = RECORD_END;
		if (batch_semaphore)
			batch_site((u64)stream.batch, stream.position);
		stream.position += BATCH_SIZE;
		__atomic_store_n(&AT(u64, stream.region, AT_WRITTEN), stream.position,
				 __ATOMIC_RELEASE);
		if (wait_for_room()) {
			start_next_batch();
			return;
		}
		*stream.writable = 0;
		stream.stalled_at = stream.time;
		next_liveness_check = 0;
		AT(volatile u64, stream.region, AT_STALLED) = region_state() != STATE_OFF;
	}
	start_writing_at(discarded);
}
