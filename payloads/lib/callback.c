/* Host callbacks. A stream runs them in order, so a count says which have run. */
#include "payloads/lib/futex.h"
#include "payloads/lib/internal.h"

static void count_callback(void *data)
{
	struct stream *stream = data;

	__atomic_fetch_add(&stream->callbacks_run, 1, __ATOMIC_RELEASE);
	futex_wake_all(&stream->callbacks_run);
}

struct callback stream_callback(struct stream *stream)
{
	op_prepare(stream, OP_CALLBACK, "cuLaunchHostFunc");
	STREAM_CALL(CALL_PLAIN, stream, NULL, cuLaunchHostFunc, stream->handle, count_callback,
		    stream);
	return (struct callback){ stream, op_submit(stream), ++stream->callbacks_queued };
}

void callback_await(struct callback callback)
{
	struct stream *stream = callback.stream;
	uint32_t run;

	op_await(stream, callback.op);
	recorder_call("cuLaunchHostFunc", CALL_SLEEP, stream, NULL);
	while (!word_reached(run = LOAD(stream->callbacks_run), callback.number))
		futex_sleep_while(&stream->callbacks_run, run);
	call_end(CUDA_SUCCESS);
	op_seen(stream, callback.op);
}
