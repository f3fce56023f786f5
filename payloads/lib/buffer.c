#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "payloads/lib/internal.h"

#define GUARD_BYTES 256
#define GUARD_FILL 0xa5

/* A buffer with its guard zones. */
struct block {
	void *host;
	CUdeviceptr device;
	size_t bytes;
};

static void obtain_pageable(struct block *block)
{
	block->host = payload_alloc(block->bytes);
}

static void return_pageable(const struct block *block)
{
	free(block->host);
}

static void obtain_device(struct block *block)
{
	CU(cuMemAlloc, &block->device, block->bytes);
	obtain_pageable(block);
}

static void return_device(const struct block *block)
{
	CU(cuMemFree, block->device);
	return_pageable(block);
}

static void obtain_pinned(struct block *block)
{
	CU(cuMemHostAlloc, &block->host, block->bytes, CU_MEMHOSTALLOC_DEVICEMAP);
	CU(cuMemHostGetDevicePointer, &block->device, block->host, 0);
}

static void return_pinned(const struct block *block)
{
	CU(cuMemFreeHost, block->host);
}

static void obtain_registered(struct block *block)
{
	block->host = mmap(NULL, block->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);
	if (block->host == MAP_FAILED)
		payload_abort("cannot map %zu bytes of host memory", block->bytes);
	CU(cuMemHostRegister, block->host, block->bytes, CU_MEMHOSTREGISTER_DEVICEMAP);
	CU(cuMemHostGetDevicePointer, &block->device, block->host, 0);
}

static void return_registered(const struct block *block)
{
	CU(cuMemHostUnregister, block->host);
	munmap(block->host, block->bytes);
}

static void obtain_managed(struct block *block)
{
	CU(cuMemAllocManaged, &block->device, block->bytes, CU_MEM_ATTACH_GLOBAL);
	block->host = device_pointer(block->device);
}

static void return_managed(const struct block *block)
{
	CU(cuMemFree, block->device);
}

static const struct {
	const char *name;
	void (*obtain)(struct block *block);
	void (*give_back)(const struct block *block);
} memories[] = {
	[MEMORY_DEVICE] = { "device", obtain_device, return_device },
	[MEMORY_PINNED] = { "pinned", obtain_pinned, return_pinned },
	[MEMORY_REGISTERED] = { "registered", obtain_registered, return_registered },
	[MEMORY_PAGEABLE] = { "pageable", obtain_pageable, return_pageable },
	[MEMORY_MANAGED] = { "managed", obtain_managed, return_managed },
};

const char *memory_name(enum memory memory)
{
	return memories[memory].name;
}

static void fill_poison(void *memory, size_t bytes)
{
	uint32_t *words = memory;

	for (size_t i = 0; i < bytes / sizeof(*words); i++)
		words[i] = POISON;
}

static void check_guard(const struct buffer *buffer, ptrdiff_t offset, const char *side)
{
	unsigned char *guard = (unsigned char *)buffer->host + offset;
	size_t bad = 0;

	if (buffer->memory == MEMORY_DEVICE) {
		memset(guard, 0, GUARD_BYTES);
		copy_to_host(guard, (char *)buffer->device + offset, GUARD_BYTES);
	}
	for (size_t i = 0; i < GUARD_BYTES; i++)
		bad += guard[i] != GUARD_FILL;
	if (bad)
		report_failure("wrong-result", buffer->name,
			       "%zu bytes of the guard zone %s %s were overwritten", bad, side,
			       buffer->name);
}

static void release(void *object)
{
	struct buffer *buffer = object;

	check_guard(buffer, -GUARD_BYTES, "before");
	check_guard(buffer, buffer->bytes, "after");
	memories[buffer->memory].give_back(&(struct block){
		(char *)buffer->host - GUARD_BYTES, device_address(buffer->device) - GUARD_BYTES,
		buffer->bytes + 2 * GUARD_BYTES });
	free(buffer);
}

struct buffer *buffer_create(const char *name, size_t bytes, enum memory memory)
{
	struct block block = { .bytes = bytes + 2 * GUARD_BYTES };
	struct buffer *buffer;
	char *host;

	if (!bytes || bytes % sizeof(uint32_t))
		payload_abort("%s: %zu bytes is not a whole number of words", name, bytes);
	memories[memory].obtain(&block);
	host = block.host;
	memset(host, GUARD_FILL, GUARD_BYTES);
	fill_poison(host + GUARD_BYTES, bytes);
	memset(host + GUARD_BYTES + bytes, GUARD_FILL, GUARD_BYTES);
	if (memory == MEMORY_DEVICE)
		copy_to_device(device_pointer(block.device), host, block.bytes);

	buffer = payload_alloc(sizeof(*buffer));
	*buffer = (struct buffer){ name,
				   block.device ? device_pointer(block.device + GUARD_BYTES) : NULL,
				   host + GUARD_BYTES, bytes, memory };
	context_own(release, buffer);
	return buffer;
}

struct buffer *buffer_on_device(const char *name, size_t bytes)
{
	return buffer_create(name, bytes, MEMORY_DEVICE);
}

struct buffer *buffer_mapped(const char *name, size_t bytes)
{
	return buffer_create(name, bytes, MEMORY_PINNED);
}

void buffer_free(struct buffer *buffer)
{
	context_disown(buffer);
	release(buffer);
}

struct buffer buffer_slice(const struct buffer *buffer, size_t offset, size_t bytes)
{
	if (!bytes || offset > buffer->bytes || bytes > buffer->bytes - offset ||
	    (offset | bytes) % sizeof(uint32_t))
		payload_abort("%s has no slice of %zu bytes at %zu", buffer->name, bytes, offset);
	return (struct buffer){ buffer->name,
				buffer->device ? (char *)buffer->device + offset : NULL,
				(char *)buffer->host + offset, bytes, buffer->memory };
}

struct buffer buffer_view(const char *name, uint64_t address, const struct buffer *host)
{
	return (struct buffer){ name, device_pointer(address), host->host, host->bytes,
				MEMORY_DEVICE };
}

void buffer_upload(const struct buffer *buffer)
{
	if (buffer->memory == MEMORY_DEVICE)
		copy_to_device(buffer->device, buffer->host, buffer->bytes);
}

void buffer_download(const struct buffer *buffer)
{
	if (buffer->memory == MEMORY_DEVICE)
		copy_to_host(buffer->host, buffer->device, buffer->bytes);
}

void buffer_poison(const struct buffer *buffer)
{
	fill_poison(buffer->host, buffer->bytes);
	buffer_upload(buffer);
}
