#include <stdlib.h>
#include <string.h>

#include "payloads/lib/internal.h"

#define GUARD_BYTES 256
#define GUARD_FILL 0xa5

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

	if (!buffer->mapped) {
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
	char *host = (char *)buffer->host - GUARD_BYTES;

	check_guard(buffer, -GUARD_BYTES, "before");
	check_guard(buffer, buffer->bytes, "after");
	if (buffer->mapped) {
		CU(cuMemFreeHost, host);
	} else {
		CU(cuMemFree, device_address(buffer->device) - GUARD_BYTES);
		free(host);
	}
	free(buffer);
}

static struct buffer *create(const char *name, size_t bytes, bool mapped)
{
	size_t whole = bytes + 2 * GUARD_BYTES;
	struct buffer *buffer;
	CUdeviceptr address;
	void *memory;
	char *host;

	if (!bytes || bytes % sizeof(uint32_t))
		payload_abort("%s: %zu bytes is not a whole number of words", name, bytes);
	if (mapped) {
		CU(cuMemHostAlloc, &memory, whole, CU_MEMHOSTALLOC_DEVICEMAP);
		CU(cuMemHostGetDevicePointer, &address, memory, 0);
	} else {
		CU(cuMemAlloc, &address, whole);
		memory = payload_alloc(whole);
	}
	host = memory;
	memset(host, GUARD_FILL, GUARD_BYTES);
	fill_poison(host + GUARD_BYTES, bytes);
	memset(host + GUARD_BYTES + bytes, GUARD_FILL, GUARD_BYTES);
	if (!mapped)
		copy_to_device(device_pointer(address), host, whole);

	buffer = payload_alloc(sizeof(*buffer));
	*buffer = (struct buffer){ name, device_pointer(address + GUARD_BYTES), host + GUARD_BYTES,
				   bytes, mapped };
	context_own(release, buffer);
	return buffer;
}

struct buffer *buffer_on_device(const char *name, size_t bytes)
{
	return create(name, bytes, false);
}

struct buffer *buffer_mapped(const char *name, size_t bytes)
{
	return create(name, bytes, true);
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
	return (struct buffer){ buffer->name, (char *)buffer->device + offset,
				(char *)buffer->host + offset, bytes, buffer->mapped };
}

void buffer_upload(const struct buffer *buffer)
{
	if (!buffer->mapped)
		copy_to_device(buffer->device, buffer->host, buffer->bytes);
}

void buffer_download(const struct buffer *buffer)
{
	if (!buffer->mapped)
		copy_to_host(buffer->host, buffer->device, buffer->bytes);
}

void buffer_poison(const struct buffer *buffer)
{
	fill_poison(buffer->host, buffer->bytes);
	buffer_upload(buffer);
}
