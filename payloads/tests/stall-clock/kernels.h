#pragma once

#include "payloads/device/abi.h"

#define DECLARE_WRITER(name)     \
	DECLARE_KERNEL(name)     \
	{                        \
		u32 *out;        \
		u32 value;       \
		u64 duration_ns; \
	}

DECLARE_WRITER(ticker);
DECLARE_WRITER(victim);
DECLARE_WRITER(busy);
