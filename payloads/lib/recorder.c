/* Finding the recorder, and noting in it the call that each thread is in. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "payloads/lib/internal.h"
#include "protocol/record.h"

struct recorder *recorder;

static __thread struct recorder_thread *own_entry;

bool recorder_open(void)
{
	const char *text = getenv(RECORDER_FD_ENV);
	uint64_t number;
	int fd = -1;
	void *memory;

	if (text) {
		if (!parse_u64(text, &number) || number > INT_MAX ||
		    lseek(number, 0, SEEK_END) < (off_t)sizeof(*recorder))
			payload_abort("%s=%s is not a recorder", RECORDER_FD_ENV, text);
		fd = number;
	}
	memory = mmap(NULL, sizeof(*recorder), PROT_READ | PROT_WRITE,
		      text ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS, fd, 0);
	if (memory == MAP_FAILED)
		payload_abort("cannot map the recorder: %s", strerror(errno));
	recorder = memory;
	if (text) {
		/* A child process must not write to its parent's recorder. */
		close(fd);
		unsetenv(RECORDER_FD_ENV);
	}
	return fd >= 0;
}

void recorder_set_name(char field[RECORDER_NAME], const char *name)
{
	size_t length = strnlen(name, RECORDER_NAME - 1);

	memcpy(field, name, length);
	field[length] = '\0';
}

static struct recorder_thread *this_thread(void)
{
	static struct recorder_thread overflow;
	static uint32_t taken;

	if (!own_entry) {
		uint32_t index = __atomic_fetch_add(&taken, 1, __ATOMIC_RELAXED);

		own_entry = index < RECORDER_THREADS ? &recorder->threads[index] : &overflow;
		if (own_entry == &overflow)
			payload_abort("at most %d threads can call the driver", RECORDER_THREADS);
	}
	return own_entry;
}

void recorder_call(const char *call, enum recorder_call_kind kind, const struct stream *stream,
		   const struct kernel *kernel)
{
	struct recorder_thread *thread = this_thread();

	thread->kind = kind;
	thread->stream = stream ? stream->index : RECORDER_NO_STREAM;
	recorder_set_name(thread->call, call);
	recorder_set_name(thread->kernel, kernel ? kernel->name : "");
	STORE(thread->calls, (thread->calls + 1) | 1);
}

CUresult call_end(CUresult result)
{
	STORE(own_entry->calls, own_entry->calls + 1);
	return result;
}

const struct recorder_thread *recorder_last_call(void)
{
	return this_thread();
}
