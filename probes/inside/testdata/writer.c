// A probe with no runtime: it records calls of one function, whose argument counts up from zero.
//
// usage: writer SPOOL CALLS [kill | fork | pause | garble]
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../batch/c/stream.h"

static u8 *put_word(u8 *at, const char *word)
{
	return put_string(at, word, length(word));
}

static bool awake(void)
{
	if (*stream.writable) {
		stream.now = stream_clock();
		return true;
	}
	enum resumption how = stream_resume();
	if (how == STREAM_OPENED) {
		u8 *at = put_uint(begin_record(RECORD_PROCESS, 64), getppid());

		end_record(put_word(put_word(put_word(at, "writer"), "c"), "11"));
	}
	if (how != STREAM_CLOSED) {
		u8 *at = put_word(put_uint(begin_record(RECORD_FUNCTION, 64), 1), "count");

		at = put_word(put_word(put_word(at, ""), ""), "writer.c");
		end_record(put_word(put_word(put_uint(put_uint(put_uint(at, 1), 1), 0), "n"), ""));
	}
	return how != STREAM_CLOSED;
}

static void count(long from, long to)
{
	for (long n = from; n < to; n++) {
		u8 value[16], *end = put_integer(value, n);

		if (!awake())
			continue;
		end_record(put_string(put_number(begin_record(RECORD_VALUE, 32), 1), value,
				      end - value));
		u8 *at = put_uint(
			put_uint(put_uint(put_uint(begin_record(RECORD_CALL, 32), 1), 0), 0), 1);
		end_record(put_numbers(at, (u16[]){1}, 1));
		at = put_number(
			put_uint(put_uint(begin_record(RECORD_RETURN, 32), 1), ENDING_RETURNED), 0);
		end_record(put_word(put_numbers(put_uint(at, 0), NULL, 0), ""));
	}
}

int main(int argc, char **argv)
{
	const char *then = argc > 3 ? argv[3] : "";

	if (argc < 3 || !stream_start(argv[1][0] ? argv[1] : NULL))
		return 2;
	long calls = strtol(argv[2], NULL, 10);
	count(0, calls);
	if (same(then, "kill"))
		kill(getpid(), SIGKILL);
	if (same(then, "fork") && fork() == 0)
		count(calls, 2 * calls);
	if (same(then, "pause") && write(1, "\n", 1) == 1 && getchar() == EOF)
		count(calls, calls + 1);
	if (same(then, "garble")) {
		end_record(begin_record(RECORDS, 0));
		count(0, 1000000);
	}
	wait(NULL);
	return 0;
}
