/* Streams, launches, and each stream's log of operations in the recorder. */
#include <pthread.h>

#include "payloads/lib/internal.h"

struct stream streams[RECORDER_STREAMS];

struct stream *stream_default(void)
{
	return &streams[0];
}

/* A slot keeps its counts from one stream to the next, so the agent never sees them fall. */
void streams_open(void)
{
	for (uint32_t i = 0; i < RECORDER_STREAMS; i++) {
		streams[i].index = i;
		streams[i].log = &recorder->streams[i];
	}
	STORE(streams[0].open, true);
}

static void stream_destroy(void *object)
{
	struct stream *stream = object;

	STORE(stream->open, false);
	CU(cuStreamDestroy, stream->handle);
}

static struct stream *create(unsigned int flags, const int *priority)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	struct stream *stream = streams;

	pthread_mutex_lock(&lock);
	while (stream->open)
		if (++stream == streams + RECORDER_STREAMS)
			payload_abort("a payload can have %d streams", RECORDER_STREAMS);
	if (priority)
		CU(cuStreamCreateWithPriority, &stream->handle, flags, *priority);
	else
		CU(cuStreamCreate, &stream->handle, flags);
	STORE(stream->open, true);
	marks_attach(stream);
	pthread_mutex_unlock(&lock);
	context_own(stream_destroy, stream);
	return stream;
}

struct stream *stream_create(unsigned int flags)
{
	return create(flags, NULL);
}

struct stream *stream_create_with_priority(unsigned int flags, int priority)
{
	return create(flags, &priority);
}

void stream_allow_ms(struct stream *stream, uint32_t allowance)
{
	stream->allowance_ms = allowance;
}

void stream_make_room(struct stream *stream, unsigned int count)
{
	if (stream->log->submitted + count - LOAD(stream->log->seen) >= RECORDER_OPS)
		stream_sync(stream);
}

struct recorder_op *op_prepare(struct stream *stream, enum recorder_op_kind kind, const char *name)
{
	uint64_t number = stream->log->submitted + 1;
	struct recorder_op *op = &stream->log->ops[number % RECORDER_OPS];

	if (stream->capture)
		payload_abort("a graph can hold only launches, not %s", name);
	stream_make_room(stream, 1);
	stream->launches += kind == OP_KERNEL;
	*op = (struct recorder_op){
		.number = number,
		.launches = stream->launches,
		.kind = kind,
		.allowance_ms = stream->allowance_ms,
	};
	recorder_set_name(op->name, name);
	stream->allowance_ms = 0;
	return op;
}

uint64_t op_submit(struct stream *stream)
{
	uint64_t number = stream->log->submitted + 1;

	STORE(stream->log->submitted, number);
	return number;
}

/* Returns the value that it had. */
static uint64_t raise_to(uint64_t *counter, uint64_t value)
{
	uint64_t old = LOAD(*counter);

	while (old < value && !__atomic_compare_exchange_n(counter, &old, value, true,
							   __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
		;
	return old;
}

void op_await(struct stream *stream, uint64_t number)
{
	raise_to(&stream->log->awaited, number);
}

void op_seen(struct stream *stream, uint64_t number)
{
	for (uint64_t n = LOAD(stream->log->seen) + 1; n <= number; n++) {
		const struct recorder_op *op = &stream->log->ops[n % RECORDER_OPS];

		if (op->after_op) {
			raise_to(&stream->log->seen, n - 1);
			op_seen(&streams[op->after_stream], op->after_op);
		}
	}
	raise_to(&stream->log->seen, number);
}

void stream_launch(struct stream *stream, const struct kernel *kernel, struct geometry geometry,
		   const void *args)
{
	struct launch_marks marks = stream->marks;
	void *params[] = { (void *)args, &marks };

	marks.replayed = stream->capture != NULL;
	if (!stream->capture)
		marks.number = op_prepare(stream, OP_KERNEL, kernel->name)->launches;
	STREAM_CALL(CALL_PLAIN, stream, kernel, cuLaunchKernel, *kernel->function, geometry.grid.x,
		    geometry.grid.y, 1, geometry.block.x, geometry.block.y, 1, 0, stream->handle,
		    params, NULL);
	if (stream->capture)
		graph_add(stream->capture, kernel);
	else
		op_submit(stream);
}
