/* The kernel of lib/relay.h. A payload that uses it has relay-kernel.h in its kernels.c. */
#pragma once

#include "payloads/device/abi.h"

/* Adds @addend to each word. The first is read and written only after @delay_ns. */
DECLARE_KERNEL(relay)
{
	u32 *out;
	const u32 *in;
	u32 count;
	u32 addend;
	u64 delay_ns;
};
