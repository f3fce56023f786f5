/* The ranges of memory that the device can reach. */
#include <stdlib.h>
#include <sys/mman.h>

#include "payloads/softgpu/softgpu.h"

enum range_kind {
	RANGE_DEVICE,
	RANGE_PINNED,
	RANGE_REGISTERED,
};

struct range {
	struct range *next;
	enum range_kind kind;
	char *start;
	size_t bytes;
};

static struct range *ranges;
static size_t device_bytes;

static struct range *find(CUdeviceptr address, size_t bytes)
{
	for (struct range *range = ranges; range; range = range->next) {
		CUdeviceptr offset = address - device_address(range->start);

		if (offset < range->bytes && bytes <= range->bytes - offset)
			return range;
	}
	return NULL;
}

bool memory_is_device_visible(CUdeviceptr address, size_t bytes)
{
	return find(address, bytes);
}

static CUresult add(enum range_kind kind, void *start, size_t bytes)
{
	struct range *range = malloc(sizeof(*range));

	if (!range)
		return CUDA_ERROR_OUT_OF_MEMORY;
	*range = (struct range){ ranges, kind, start, bytes };
	ranges = range;
	device_bytes += kind == RANGE_DEVICE ? bytes : 0;
	return CUDA_SUCCESS;
}

static CUresult allocate(enum range_kind kind, void **start, size_t bytes)
{
	if (!bytes)
		return CUDA_ERROR_INVALID_VALUE;
	*start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (*start == MAP_FAILED)
		return CUDA_ERROR_OUT_OF_MEMORY;
	if (!add(kind, *start, bytes))
		return CUDA_SUCCESS;
	munmap(*start, bytes);
	return CUDA_ERROR_OUT_OF_MEMORY;
}

static void drop(struct range **link)
{
	struct range *range = *link;

	*link = range->next;
	device_bytes -= range->kind == RANGE_DEVICE ? range->bytes : 0;
	if (range->kind != RANGE_REGISTERED)
		munmap(range->start, range->bytes);
	free(range);
}

/* As on a real device, giving memory back waits for all work. */
static CUresult release(enum range_kind kind, const void *start)
{
	soft_cuCtxSynchronize();
	for (struct range **link = &ranges; *link; link = &(*link)->next) {
		if ((*link)->start == start && (*link)->kind == kind) {
			drop(link);
			return CUDA_SUCCESS;
		}
	}
	return CUDA_ERROR_INVALID_VALUE;
}

void memory_release_all(void)
{
	while (ranges)
		drop(&ranges);
}

CUresult soft_cuMemAlloc(CUdeviceptr *address, size_t bytes)
{
	void *start = NULL;
	CUresult result = bytes > DEVICE_MEMORY - device_bytes
				  ? CUDA_ERROR_OUT_OF_MEMORY
				  : allocate(RANGE_DEVICE, &start, bytes);

	*address = device_address(start);
	return result;
}

CUresult soft_cuMemFree(CUdeviceptr address)
{
	return release(RANGE_DEVICE, device_pointer(address));
}

CUresult soft_cuMemHostAlloc(void **host, size_t bytes, unsigned int flags)
{
	return allocate(RANGE_PINNED, host, bytes);
}

CUresult soft_cuMemFreeHost(void *host)
{
	return release(RANGE_PINNED, host);
}

CUresult soft_cuMemHostRegister(void *host, size_t bytes, unsigned int flags)
{
	if (!bytes || find(device_address(host), 1))
		return CUDA_ERROR_INVALID_VALUE;
	return add(RANGE_REGISTERED, host, bytes);
}

CUresult soft_cuMemHostUnregister(void *host)
{
	return release(RANGE_REGISTERED, host);
}

CUresult soft_cuMemHostGetDevicePointer(CUdeviceptr *address, void *host, unsigned int flags)
{
	const struct range *range = find(device_address(host), 1);

	*address = device_address(host);
	return range && range->kind != RANGE_DEVICE ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
