/* The context. There is one at a time, and it owns all memory. */
#include "payloads/softgpu/softgpu.h"

struct CUctx_st {
	bool live;
};

static struct CUctx_st only;
static __thread CUcontext current;

bool context_is_current(void)
{
	return current && current->live;
}

CUresult soft_cuCtxCreate(CUcontext *context, unsigned int flags, CUdevice device)
{
	if (only.live)
		return CUDA_ERROR_NOT_SUPPORTED;
	only.live = true;
	*context = current = &only;
	return CUDA_SUCCESS;
}

CUresult soft_cuCtxDestroy(CUcontext context)
{
	if (context != &only || !only.live)
		return CUDA_ERROR_INVALID_CONTEXT;
	soft_cuCtxSynchronize();
	memory_release_all();
	only.live = false;
	return CUDA_SUCCESS;
}

CUresult soft_cuCtxSetCurrent(CUcontext context)
{
	current = context;
	return CUDA_SUCCESS;
}
