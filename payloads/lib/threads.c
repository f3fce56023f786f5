/* Host threads. */
#include <pthread.h>
#include <string.h>

#include "payloads/lib/internal.h"

struct worker {
	pthread_t thread;
	void (*work)(size_t index);
	size_t index;
};

pthread_t thread_start(void *(*function)(void *data), void *data)
{
	pthread_t thread;
	int error = pthread_create(&thread, NULL, function, data);

	if (error)
		payload_abort("cannot start a thread: %s", strerror(error));
	return thread;
}

static void *worker_main(void *data)
{
	const struct worker *worker = data;

	CU(cuCtxSetCurrent, payload_context());
	worker->work(worker->index);
	return NULL;
}

void payload_in_threads(size_t count, void (*work)(size_t index))
{
	struct worker workers[RECORDER_THREADS];

	if (count >= RECORDER_THREADS)
		payload_abort("at most %d threads can call the driver", RECORDER_THREADS);
	for (size_t i = 0; i < count; i++) {
		workers[i] = (struct worker){ .work = work, .index = i };
		workers[i].thread = thread_start(worker_main, &workers[i]);
	}
	for (size_t i = 0; i < count; i++)
		pthread_join(workers[i].thread, NULL);
}
