/* The context, its module, and the objects that end with it. */
#include <pthread.h>
#include <stdlib.h>

#include "payloads/lib/internal.h"

struct owned {
	struct owned *next;
	void (*release)(void *object);
	void *object;
};

extern const char payload_ptx[];

static CUcontext context;
static unsigned int context_flags;
static bool lost;
static struct owned *owned;
static pthread_mutex_t owned_lock = PTHREAD_MUTEX_INITIALIZER;

void context_own(void (*release)(void *object), void *object)
{
	struct owned *entry = payload_alloc(sizeof(*entry));

	pthread_mutex_lock(&owned_lock);
	*entry = (struct owned){ owned, release, object };
	owned = entry;
	pthread_mutex_unlock(&owned_lock);
}

void context_disown(const void *object)
{
	pthread_mutex_lock(&owned_lock);
	for (struct owned **link = &owned; *link; link = &(*link)->next) {
		struct owned *entry = *link;

		if (entry->object == object) {
			*link = entry->next;
			free(entry);
			break;
		}
	}
	pthread_mutex_unlock(&owned_lock);
}

static void unmap_page(void *page)
{
	CU(cuMemHostUnregister, page);
}

CUresult context_map_page(void *page, CUdeviceptr *address)
{
	CUresult result =
		CU_TRY(cuMemHostRegister, page, RECORDER_PAGE, CU_MEMHOSTREGISTER_DEVICEMAP);

	if (result)
		return result;
	context_own(unmap_page, page);
	return CU_TRY(cuMemHostGetDevicePointer, address, page, 0);
}

/* Loading a function can wait for running kernels, so all are loaded before any runs. */
static void load_kernels(void)
{
	CUmodule module;
	CUfunction function;

	CU(cuModuleLoadData, &module, payload_ptx);
	FOR_EACH(kernel) {
		if ((*kernel)->own_module)
			continue;
		STREAM_CALL(CALL_SLOW, NULL, *kernel, cuModuleGetFunction, &function, module,
			    (*kernel)->name);
		*(*kernel)->function = function;
	}
}

static void context_open(unsigned int flags)
{
	context_flags = flags;
	CU(cuCtxCreate, &context, flags, payload_device());
	load_kernels();
	streams_open();
	marks_open();
}

void payload_open_context(void)
{
	context_open(CU_CTX_SCHED_AUTO);
}

void context_mark_lost(void)
{
	lost = true;
}

void payload_close_context(void)
{
	if (lost) {
		CU_TRY(cuCtxDestroy, context);
		return;
	}
	context_sync();
	while (owned) {
		struct owned entry = *owned;

		free(owned);
		owned = entry.next;
		entry.release(entry.object);
	}
	CU(cuCtxDestroy, context);
}

CUcontext payload_context(void)
{
	return context;
}

void payload_new_context(unsigned int flags)
{
	payload_close_context();
	context_open(flags);
}

enum recorder_call_kind context_wait_kind(void)
{
	return context_flags & CU_CTX_SCHED_BLOCKING_SYNC ? CALL_SLEEP : CALL_SPIN;
}
