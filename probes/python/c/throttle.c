#include "throttle.h"

#include "records.h"

u64 requests_skipped;

void send_lines_executed(struct function *f)
{
	if (awake(PyThreadState_Get()) && f->epoch == stream.epoch && !learn_muting(f))
		end_record(put_uint(begin_record(RECORD_LINES, LONGEST_VARINT), f->number));
}
