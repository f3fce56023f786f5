/* Math for kernels, which have no libdevice. It gives the same bits on the GPU and on softgpu. */
#pragma once

#include "payloads/device/abi.h"

DEVICE float float_from_bits(u32 bits)
{
	float value;

	__builtin_memcpy(&value, &bits, sizeof(value));
	return value;
}

/* 2^@power, for -126 to 127. */
DEVICE float power_of_two(int power)
{
	return float_from_bits((u32)(power + 127) << 23);
}

/* e^x = 2^n * e^r, with |r| <= ln(2)/2 and e^r by its series. Within 2 units in the last place. */
DEVICE float device_exp(float x)
{
	const float log2_e = 1.44269504f, ln2_high = 0.693359375f, ln2_low = -2.12194440e-4f;
	float r, tail;
	int n;

	if (__builtin_isnan(x))
		return x;
	if (x < -104.0f)
		return 0.0f;
	if (x > 89.0f)
		return __builtin_inff();
	n = (int)(x * log2_e + (x < 0 ? -0.5f : 0.5f));
	r = x - (float)n * ln2_high - (float)n * ln2_low;
	tail = 1.0f / 120 + r * (1.0f / 720 + r * (1.0f / 5040));
	tail = 0.5f + r * (1.0f / 6 + r * (1.0f / 24 + r * tail));
	return (1.0f + (r + r * r * tail)) * power_of_two(n / 2) * power_of_two(n - n / 2);
}
