/* Copies and fills. */
#include "payloads/lib/internal.h"

/* A forwarding driver may copy as slowly as this without it being a stall. */
#define SLOWEST_BYTES_PER_MS (16 * KIB)

static void prepare_copy(struct stream *stream, const char *call, size_t bytes)
{
	op_prepare(stream, OP_COPY, call)->allowance_ms += bytes / SLOWEST_BYTES_PER_MS;
}

static uint64_t begin_synchronous(const char *call, size_t bytes)
{
	uint64_t number;

	prepare_copy(stream_default(), call, bytes);
	number = op_submit(stream_default());
	op_await(stream_default(), number);
	return number;
}

void copy_to_device(void *to, const void *from, size_t bytes)
{
	uint64_t number = begin_synchronous("cuMemcpyHtoD", bytes);

	STREAM_CALL(context_wait_kind(), stream_default(), NULL, cuMemcpyHtoD, device_address(to),
		    from, bytes);
	op_seen(stream_default(), number);
}

void copy_to_host(void *to, const void *from, size_t bytes)
{
	uint64_t number = begin_synchronous("cuMemcpyDtoH", bytes);

	STREAM_CALL(context_wait_kind(), stream_default(), NULL, cuMemcpyDtoH, to,
		    device_address(from), bytes);
	op_seen(stream_default(), number);
}

void stream_copy(struct stream *stream, const struct buffer *to, const struct buffer *from)
{
	if (!to->mapped || to->bytes < from->bytes)
		payload_abort("%s cannot take a copy of %s", to->name, from->name);
	prepare_copy(stream, "cuMemcpyDtoHAsync", from->bytes);
	STREAM_CALL(CALL_PLAIN, stream, NULL, cuMemcpyDtoHAsync, to->host,
		    device_address(from->device), from->bytes, stream->handle);
	op_submit(stream);
}

void stream_poison(struct stream *stream, const struct buffer *buffer)
{
	prepare_copy(stream, "cuMemsetD32Async", buffer->bytes);
	STREAM_CALL(CALL_PLAIN, stream, NULL, cuMemsetD32Async, device_address(buffer->device),
		    POISON, buffer->bytes / sizeof(uint32_t), stream->handle);
	op_submit(stream);
}
