#pragma once

#include "payloads/device/abi.h"

/* Writes the pattern from word @first up to @end, with the bits of @flip flipped in word @odd. */
DECLARE_KERNEL(fill)
{
	u32 *out;
	u32 stamp;
	int first, end;
	int odd;
	u32 flip;
};
