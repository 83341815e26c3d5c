// Begins each event, and writes the records that Python composes.
#pragma once

#include "../../batch/c/stream.h"
#include "cpython.h"

extern u64 writing_thread;

// Takes the parts of the process's record after its parent's ID, and a function to call when the
// collector turns out to be gone.
void records_start(object *process, void (*collector_gone)(void));
// These two open the stream or end a gap, and return whether records may be written. Only resume
// calls collector_gone.
bool open_records(void);
bool resume(void);
// Sends the record which says that the next records come from a thread.
void switch_thread(u64 id);
// Writes a record whose first parts are some numbers, and whose others are objects of the types
// that its layout calls for. One of another type counts as empty.
void send_record(u8 kind, const u64 *numbers, int count, object *const *parts);
void send_note(const char *kind, const char *text);

// Takes the time and names the thread for the next records. It must succeed before anything is
// written, and again after any code of the program has run.
INLINE bool begin_event(thread *t)
{
	if (UNLIKELY(!*stream.writable) && !resume())
		return false;
	stream.now = stream_clock();
	if (UNLIKELY(AT(u64, t, layout.thread_id) != writing_thread))
		switch_thread(AT(u64, t, layout.thread_id));
	return true;
}
