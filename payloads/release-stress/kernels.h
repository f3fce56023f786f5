#pragma once

#include "payloads/device/abi.h"

/* Each thread writes four words. A graph's stamp changes between replays, so it comes from memory.
 */
DECLARE_KERNEL(stamp)
{
	u32 *out;
	u32 quads;
	u32 stamp;
	const u32 *stamp_in_memory;
};
