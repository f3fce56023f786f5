/*
 * Every driver call that gpuvet makes, and every constant that it passes.
 *
 * A row is X(name, symbol, traits, parameters, arguments). The symbol is the exact version that
 * has these parameters. A new row reaches the payload library and libfaults at once; softgpu then
 * needs a soft_NAME(). The tests hold both tables against cuda.h.
 */
#pragma once

enum driver_trait {
	IS_SLOW = 1,   /* start-up, JIT, allocation or teardown */
	IS_BASIC = 2,  /* a young driver has it */
	IS_GLOBAL = 4, /* needs no current context */
	IS_SETUP = IS_SLOW | IS_BASIC | IS_GLOBAL,
};

/* clang-format off */
#define DRIVER_CALLS(X) \
	X(cuInit, cuInit, IS_SETUP, (unsigned int flags), (flags)) \
	X(cuDriverGetVersion, cuDriverGetVersion, IS_SETUP, (int *version), (version)) \
	X(cuGetErrorName, cuGetErrorName, IS_SETUP, (CUresult error, const char **name), \
	  (error, name)) \
	X(cuDeviceGet, cuDeviceGet, IS_SETUP, (CUdevice *device, int ordinal), (device, ordinal)) \
	X(cuDeviceGetName, cuDeviceGetName, IS_SETUP, (char *name, int size, CUdevice device), \
	  (name, size, device)) \
	X(cuDeviceGetAttribute, cuDeviceGetAttribute, IS_SETUP, \
	  (int *value, CUdevice_attribute attribute, CUdevice device), (value, attribute, device)) \
	X(cuDeviceTotalMem, cuDeviceTotalMem_v2, IS_SETUP, (size_t *bytes, CUdevice device), \
	  (bytes, device)) \
	X(cuCtxCreate, cuCtxCreate_v2, IS_SETUP, \
	  (CUcontext *context, unsigned int flags, CUdevice device), (context, flags, device)) \
	X(cuCtxDestroy, cuCtxDestroy_v2, IS_SETUP, (CUcontext context), (context)) \
	X(cuCtxSetCurrent, cuCtxSetCurrent, IS_BASIC | IS_GLOBAL, (CUcontext context), (context)) \
	X(cuCtxSynchronize, cuCtxSynchronize, IS_BASIC, (void), ()) \
	X(cuModuleLoadData, cuModuleLoadData, IS_SLOW | IS_BASIC, \
	  (CUmodule *module, const void *image), (module, image)) \
	X(cuModuleGetFunction, cuModuleGetFunction, IS_SLOW | IS_BASIC, \
	  (CUfunction *function, CUmodule module, const char *name), (function, module, name)) \
	X(cuMemAlloc, cuMemAlloc_v2, IS_SLOW | IS_BASIC, (CUdeviceptr *address, size_t bytes), \
	  (address, bytes)) \
	X(cuMemFree, cuMemFree_v2, IS_SLOW | IS_BASIC, (CUdeviceptr address), (address)) \
	X(cuMemHostAlloc, cuMemHostAlloc, IS_SLOW, \
	  (void **host, size_t bytes, unsigned int flags), (host, bytes, flags)) \
	X(cuMemFreeHost, cuMemFreeHost, IS_SLOW, (void *host), (host)) \
	X(cuMemHostRegister, cuMemHostRegister_v2, IS_SLOW, \
	  (void *host, size_t bytes, unsigned int flags), (host, bytes, flags)) \
	X(cuMemHostUnregister, cuMemHostUnregister, IS_SLOW, (void *host), (host)) \
	X(cuMemHostGetDevicePointer, cuMemHostGetDevicePointer_v2, 0, \
	  (CUdeviceptr *address, void *host, unsigned int flags), (address, host, flags)) \
	X(cuMemcpyHtoD, cuMemcpyHtoD_v2, IS_BASIC, \
	  (CUdeviceptr to, const void *from, size_t bytes), (to, from, bytes)) \
	X(cuMemcpyDtoH, cuMemcpyDtoH_v2, IS_BASIC, (void *to, CUdeviceptr from, size_t bytes), \
	  (to, from, bytes)) \
	X(cuMemcpyDtoHAsync, cuMemcpyDtoHAsync_v2, 0, \
	  (void *to, CUdeviceptr from, size_t bytes, CUstream stream), (to, from, bytes, stream)) \
	X(cuMemsetD32Async, cuMemsetD32Async, 0, \
	  (CUdeviceptr to, unsigned int value, size_t count, CUstream stream), \
	  (to, value, count, stream)) \
	X(cuLaunchKernel, cuLaunchKernel, IS_BASIC, \
	  (CUfunction function, unsigned int grid_x, unsigned int grid_y, unsigned int grid_z, \
	   unsigned int block_x, unsigned int block_y, unsigned int block_z, unsigned int shared, \
	   CUstream stream, void **params, void **extra), \
	  (function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream, params, \
	   extra)) \
	X(cuLaunchHostFunc, cuLaunchHostFunc, 0, (CUstream stream, CUhostFn function, void *data), \
	  (stream, function, data)) \
	X(cuStreamCreate, cuStreamCreate, IS_SLOW, (CUstream *stream, unsigned int flags), \
	  (stream, flags)) \
	X(cuStreamDestroy, cuStreamDestroy_v2, IS_SLOW, (CUstream stream), (stream)) \
	X(cuStreamSynchronize, cuStreamSynchronize, 0, (CUstream stream), (stream)) \
	X(cuStreamQuery, cuStreamQuery, 0, (CUstream stream), (stream)) \
	X(cuStreamWaitEvent, cuStreamWaitEvent, 0, \
	  (CUstream stream, CUevent event, unsigned int flags), (stream, event, flags)) \
	X(cuStreamWriteValue32, cuStreamWriteValue32_v2, 0, \
	  (CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned int flags), \
	  (stream, address, value, flags)) \
	X(cuStreamWaitValue32, cuStreamWaitValue32_v2, 0, \
	  (CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned int flags), \
	  (stream, address, value, flags)) \
	X(cuEventCreate, cuEventCreate, IS_SLOW, (CUevent *event, unsigned int flags), \
	  (event, flags)) \
	X(cuEventDestroy, cuEventDestroy_v2, IS_SLOW, (CUevent event), (event)) \
	X(cuEventRecord, cuEventRecord, 0, (CUevent event, CUstream stream), (event, stream)) \
	X(cuEventSynchronize, cuEventSynchronize, 0, (CUevent event), (event)) \
	X(cuEventQuery, cuEventQuery, 0, (CUevent event), (event)) \
	X(cuStreamBeginCapture, cuStreamBeginCapture_v2, 0, \
	  (CUstream stream, CUstreamCaptureMode mode), (stream, mode)) \
	X(cuStreamEndCapture, cuStreamEndCapture, 0, (CUstream stream, CUgraph *graph), \
	  (stream, graph)) \
	X(cuGraphInstantiateWithFlags, cuGraphInstantiateWithFlags, IS_SLOW, \
	  (CUgraphExec *exec, CUgraph graph, unsigned long long flags), (exec, graph, flags)) \
	X(cuGraphLaunch, cuGraphLaunch, 0, (CUgraphExec exec, CUstream stream), (exec, stream)) \
	X(cuGraphDestroy, cuGraphDestroy, IS_SLOW, (CUgraph graph), (graph)) \
	X(cuGraphExecDestroy, cuGraphExecDestroy, IS_SLOW, (CUgraphExec exec), (exec))

#define DRIVER_ERRORS(X) \
	X(CUDA_SUCCESS, 0) \
	X(CUDA_ERROR_INVALID_VALUE, 1) \
	X(CUDA_ERROR_OUT_OF_MEMORY, 2) \
	X(CUDA_ERROR_NOT_INITIALIZED, 3) \
	X(CUDA_ERROR_STUB_LIBRARY, 34) \
	X(CUDA_ERROR_DEVICE_UNAVAILABLE, 46) \
	X(CUDA_ERROR_NO_DEVICE, 100) \
	X(CUDA_ERROR_INVALID_DEVICE, 101) \
	X(CUDA_ERROR_DEVICE_NOT_LICENSED, 102) \
	X(CUDA_ERROR_INVALID_CONTEXT, 201) \
	X(CUDA_ERROR_JIT_COMPILER_NOT_FOUND, 221) \
	X(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222) \
	X(CUDA_ERROR_OPERATING_SYSTEM, 304) \
	X(CUDA_ERROR_ILLEGAL_STATE, 401) \
	X(CUDA_ERROR_NOT_FOUND, 500) \
	X(CUDA_ERROR_NOT_READY, 600) \
	X(CUDA_ERROR_ILLEGAL_ADDRESS, 700) \
	X(CUDA_ERROR_LAUNCH_FAILED, 719) \
	X(CUDA_ERROR_NOT_SUPPORTED, 801) \
	X(CUDA_ERROR_SYSTEM_NOT_READY, 802) \
	X(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, 803) \
	X(CUDA_ERROR_UNKNOWN, 999)

#define DRIVER_CONSTANTS(X) \
	X(CU_CTX_SCHED_AUTO, 0) \
	X(CU_CTX_SCHED_SPIN, 1) \
	X(CU_CTX_SCHED_YIELD, 2) \
	X(CU_CTX_SCHED_BLOCKING_SYNC, 4) \
	X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16) \
	X(CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY, 19) \
	X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75) \
	X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76) \
	X(CU_EVENT_BLOCKING_SYNC, 1) \
	X(CU_EVENT_DISABLE_TIMING, 2) \
	X(CU_MEMHOSTALLOC_DEVICEMAP, 2) \
	X(CU_MEMHOSTREGISTER_DEVICEMAP, 2) \
	X(CU_STREAM_CAPTURE_MODE_RELAXED, 2) \
	X(CU_STREAM_NON_BLOCKING, 1) \
	X(CU_STREAM_WAIT_VALUE_GEQ, 0)
/* clang-format on */
