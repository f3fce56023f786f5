/* Every call, passed straight on. The other files' definitions take the place of these. */
#include "payloads/faults/faults.h"

#define X(name, symbol, traits, parameters, arguments)                               \
	__attribute__((weak)) CUresult symbol parameters                             \
	{                                                                            \
		return real.name ? real.name arguments : CUDA_ERROR_NOT_INITIALIZED; \
	}
DRIVER_CALLS(X)
#undef X
