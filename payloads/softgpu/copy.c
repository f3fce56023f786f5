/* Copies and fills. */
#include <string.h>

#include "payloads/softgpu/softgpu.h"

static void run_copy(const struct op *op)
{
	memcpy(op->memory.to, op->memory.from, op->memory.count);
}

static void run_fill(const struct op *op)
{
	uint32_t *words = op->memory.to;

	for (size_t i = 0; i < op->memory.count; i++)
		words[i] = op->memory.value;
}

static CUresult submit_copy(CUstream stream, void *to, const void *from, size_t bytes,
			    CUdeviceptr device_side)
{
	if (!memory_is_device_visible(device_side, bytes))
		return CUDA_ERROR_INVALID_VALUE;
	return stream_submit(stream,
			     &(struct op){ .run = run_copy, .memory = { to, from, bytes } });
}

static CUresult finish(CUresult submitted)
{
	return submitted ? submitted : soft_cuStreamSynchronize(NULL);
}

CUresult soft_cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes)
{
	return finish(submit_copy(NULL, device_pointer(to), from, bytes, to));
}

CUresult soft_cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes)
{
	return finish(soft_cuMemcpyDtoHAsync(to, from, bytes, NULL));
}

CUresult soft_cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream)
{
	return submit_copy(stream, to, device_pointer(from), bytes, from);
}

CUresult soft_cuMemsetD32Async(CUdeviceptr to, unsigned int value, size_t count, CUstream stream)
{
	struct op op = { .run = run_fill, .memory = { device_pointer(to), NULL, count, value } };

	if (to % sizeof(value) || !memory_is_device_visible(to, count * sizeof(value)))
		return CUDA_ERROR_INVALID_VALUE;
	return stream_submit(stream, &op);
}
