#include "throttle.h"

#include "records.h"

u64 requests_skipped;

void send_lines_executed(struct function *f)
{
	if (begin_event(PyThreadState_Get()) && f->epoch == stream.epoch && !refresh_muted(f))
		end_record(put_uint(begin_record(RECORD_LINES, LONGEST_VARINT), f->number));
}
