#include "payloads/cuda/driver.h"

#include <dlfcn.h>
#include <stdlib.h>

#define X(name, symbol, traits, parameters, arguments) \
	static CUresult missing_##name parameters      \
	{                                              \
		return CUDA_ERROR_NOT_FOUND;           \
	}
DRIVER_CALLS(X)
#undef X

static void *look_up(void *library, const char *symbol, void *otherwise)
{
	void *address = dlsym(library, symbol);

	return address ? address : otherwise;
}

const char *driver_load(struct driver *table, const char *variable)
{
	const char *path = getenv(variable);

	table->library = dlopen(path && *path ? path : DRIVER_DEFAULT, RTLD_NOW | RTLD_LOCAL);
	if (!table->library || !dlsym(table->library, "cuInit"))
		return dlerror();
#define X(name, symbol, traits, parameters, arguments) \
	table->name = look_up(table->library, #symbol, missing_##name);
	DRIVER_CALLS(X)
#undef X
	return NULL;
}
