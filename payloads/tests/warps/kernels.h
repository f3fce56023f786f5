#pragma once

#include "payloads/device/abi.h"

#define WARPS 4

/*
 * Warp w combines the words of 2^w neighbouring lanes, in w shuffles. After a barrier, each thread
 * writes what its lane of the next warp came to. Thread @deserter ends before any of that.
 */
DECLARE_KERNEL(uneven_sums)
{
	u32 *out;
	const u32 *in;
	u32 deserter;
};
