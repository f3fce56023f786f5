/* Driver calls, noted in the recorder while they last. */
#pragma once

#include "payloads/cuda/driver.h"

enum call_id {
#define X(name, symbol, traits, parameters, arguments) ID_##name,
	DRIVER_CALLS(X)
#undef X
};

extern struct driver driver;

void call_begin(enum call_id id);
CUresult call_end(CUresult result);
/* Reports a failure of this thread's last call, and exits. */
_Noreturn void call_failed(CUresult result, int line);

static inline void call_check(CUresult result, int line)
{
	if (result)
		call_failed(result, line);
}

/* For calls that neither submit GPU work nor wait for it. */
#define CU_TRY(name, ...) (call_begin(ID_##name), call_end(driver.name(__VA_ARGS__)))
#define CU(name, ...) call_check(CU_TRY(name, __VA_ARGS__), __LINE__)
