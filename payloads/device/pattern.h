/* The pattern that expect_pattern() looks for: each word differs by stamp and by place. */
#pragma once

#include "payloads/device/abi.h"

#define PATTERN_STEP 0x9e3779b1U

DEVICE u32 pattern_word(u32 stamp, u32 index)
{
	return stamp + index * PATTERN_STEP;
}
