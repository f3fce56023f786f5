/* What the driver and its one device say about themselves. */
#include <stdio.h>

#include "payloads/softgpu/softgpu.h"

CUresult soft_cuDriverGetVersion(int *version)
{
	*version = 12000;
	return CUDA_SUCCESS;
}

CUresult soft_cuGetErrorName(CUresult error, const char **name)
{
	switch (error) {
#define X(constant, value)         \
	case constant:             \
		*name = #constant; \
		return CUDA_SUCCESS;
		DRIVER_ERRORS(X)
#undef X
	}
	return CUDA_ERROR_INVALID_VALUE;
}

CUresult soft_cuDeviceGet(CUdevice *device, int ordinal)
{
	*device = 0;
	return ordinal ? CUDA_ERROR_INVALID_DEVICE : CUDA_SUCCESS;
}

CUresult soft_cuDeviceGetName(char *name, int size, CUdevice device)
{
	snprintf(name, size, "softgpu");
	return CUDA_SUCCESS;
}

CUresult soft_cuDeviceTotalMem(size_t *bytes, CUdevice device)
{
	*bytes = DEVICE_MEMORY;
	return CUDA_SUCCESS;
}

CUresult soft_cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
	switch (attribute) {
	case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
		*value = 5;
		break;
	case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
	case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY:
		*value = 1;
		break;
	default:
		*value = 0;
	}
	return CUDA_SUCCESS;
}
