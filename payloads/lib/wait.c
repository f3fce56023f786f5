/* Waiting for a stream or for the whole context. */
#include "payloads/lib/internal.h"

#define POLL_SPIN (200 * MICROSECOND)
#define POLL_SLEEP_MAX MILLISECOND

void poller_relax(struct poller *poller)
{
	uint64_t waited;

	if (!poller->turns++)
		poller->since = clock_ns();
	waited = clock_ns() - poller->since;
	if (waited > POLL_SPIN)
		sleep_ns(min_u64(waited / 8, POLL_SLEEP_MAX));
}

/* Returns the call's result. A fault, too, is the end of all the work. */
static CUresult await_context(void)
{
	uint64_t targets[RECORDER_STREAMS];
	size_t count = 0;
	CUresult result;

	for (size_t i = 0; i < RECORDER_STREAMS; i++) {
		targets[i] = LOAD(streams[i].open) ? LOAD(streams[i].log->submitted) : 0;
		if (!targets[i] || targets[i] <= LOAD(streams[i].log->seen))
			continue;
		op_await(&streams[i], targets[i]);
		count = i + 1;
	}
	recorder_call("cuCtxSynchronize", context_wait_kind(), NULL, NULL);
	result = call_end(driver.cuCtxSynchronize());
	for (size_t i = 0; i < count; i++)
		op_seen(&streams[i], targets[i]);
	return result;
}

void context_sync(void)
{
	call_check(await_context(), __LINE__);
}

bool context_sync_faults(void)
{
	CUresult result = await_context();

	context_mark_lost();
	if (result != CUDA_ERROR_ILLEGAL_ADDRESS)
		call_check(result, __LINE__);
	return result;
}

void stream_sync(struct stream *stream)
{
	uint64_t target = stream->log->submitted;

	op_await(stream, target);
	STREAM_CALL(context_wait_kind(), stream, NULL, cuStreamSynchronize, stream->handle);
	op_seen(stream, target);
}

void stream_poll(struct stream *stream)
{
	uint64_t target = stream->log->submitted;
	struct poller poller = { 0 };
	CUresult result;

	op_await(stream, target);
	recorder_call("cuStreamQuery", CALL_POLL, stream, NULL);
	while ((result = driver.cuStreamQuery(stream->handle)) == CUDA_ERROR_NOT_READY)
		poller_relax(&poller);
	call_check(call_end(result), __LINE__);
	op_seen(stream, target);
}
