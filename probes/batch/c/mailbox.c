#include "mailbox.h"

#include "amd64.h"

#define LONGEST_FOLDER (MAILBOX_SIZE - MAILBOX_AT_FOLDER - 1)

enum {
	OPEN_QUIETLY = 04000 | 02000000,
	LOCK_SHARED_NOW = 1 | 4,
	MAP_PRIVATE = 2,
	NO_SUCH_FILE = -2,
	WOULD_BLOCK = -11,
};

static u64 placeholder[MAILBOX_SIZE / sizeof(u64)];
u8 *mailbox = (u8 *)placeholder;

static const char settings[] = "/settings";
static char folder[LONGEST_FOLDER + 1], lock_path[LONGEST_FOLDER + sizeof(settings)];

// Maps the mailbox's page, and returns its address or a negative number. The page has a name so
// that a collector finds it in /proc, and is private so that a fork copies it.
static long map_page(void)
{
	u64 limit[2] = {0, 0};

	// Going over this limit would kill the program.
	system_call(SYS_GETRLIMIT, LIMIT_FILE_SIZE, (long)limit, 0, 0, 0);
	if (limit[0] < MAILBOX_SIZE)
		return -1;
	long file = system_call(SYS_MEMFD_CREATE, (long)"rootline-mailbox", MEMFD_CLOEXEC, 0, 0, 0);
	if (file < 0)
		return -1;
	long page = system_call(SYS_FALLOCATE, file, 0, 0, MAILBOX_SIZE, 0) < 0
			    ? -1
			    : system_call(SYS_MMAP, 0, MAILBOX_SIZE, READ_WRITE, MAP_PRIVATE, file);
	system_call(SYS_CLOSE, file, 0, 0, 0, 0);
	return page;
}

bool mailbox_open(const char *first)
{
	long page = mailbox == (u8 *)placeholder ? map_page() : (long)mailbox;

	if (page >= 0)
		mailbox = (u8 *)page;
	*copy(mailbox + MAILBOX_AT_FOLDER, first, least(length(first), LONGEST_FOLDER)) = 0;
	AT(volatile u64, mailbox, 0) = MAILBOX_MAGIC;
	return page >= 0;
}

const char *mailbox_take_request(void)
{
	MAILBOX(PENDING) = 0;
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	copy((u8 *)folder, mailbox + MAILBOX_AT_FOLDER, LONGEST_FOLDER);
	copy(copy((u8 *)lock_path, folder, length(folder)), settings, sizeof(settings));
	return collector_liveness() == LIVENESS_HELD ? folder : NULL;
}

enum liveness collector_liveness(void)
{
	long file = folder[0] ? system_call(SYS_OPEN, (long)lock_path, OPEN_QUIETLY, 0, 0, 0) : -1;

	if (file < 0)
		return file == NO_SUCH_FILE ? LIVENESS_GONE : LIVENESS_UNKNOWN;
	long locked = system_call(SYS_FLOCK, file, LOCK_SHARED_NOW, 0, 0, 0);
	system_call(SYS_CLOSE, file, 0, 0, 0, 0);
	return locked == WOULD_BLOCK ? LIVENESS_HELD : locked ? LIVENESS_UNKNOWN : LIVENESS_FREE;
}
