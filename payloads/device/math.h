/* Math for kernels, which have no libdevice. It gives the same bits on the GPU and on softgpu. */
#pragma once

#include "payloads/device/abi.h"

DEVICE float float_from_bits(u32 bits)
{
	float value;

	__builtin_memcpy(&value, &bits, sizeof(value));
	return value;
}

DEVICE u32 float_bits(float value)
{
	u32 bits;

	__builtin_memcpy(&bits, &value, sizeof(bits));
	return bits;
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

/* erf(x)/x by its series in @square, which is x^2 and under 1. */
DEVICE float erf_series(float square)
{
	float sum = 1.48071928e-8f;

	sum = sum * square - 1.63658447e-7f;
	sum = sum * square + 1.64621144e-6f;
	sum = sum * square - 1.49256504e-5f;
	sum = sum * square + 1.20553330e-4f;
	sum = sum * square - 8.54832702e-4f;
	sum = sum * square + 5.22397763e-3f;
	sum = sum * square - 2.68661706e-2f;
	sum = sum * square + 1.12837917e-1f;
	sum = sum * square - 3.76126389e-1f;
	return sum * square + 1.12837917f;
}

/* erfc(x) for x from 1 to 4. The polynomial interpolates erfc(x) * e^(x^2) at Chebyshev nodes. */
DEVICE float erfc_fit(float x)
{
	float t = 1.0f / (1.0f + x);
	float tail = 0.577967921f + t * (-1.1847765f + t * 0.546705715f);

	return (-0.000178377096f + t * (0.568983409f + t * (0.511953308f + t * tail))) *
	       device_exp(-x * x);
}

/* Within 3 units in the last place. */
DEVICE float device_erf(float x)
{
	float size = __builtin_fabsf(x);

	if (size >= 1.0f)
		return __builtin_copysignf(size < 4.0f ? 1.0f - erfc_fit(size) : 1.0f, x);
	return x * erf_series(x * x);
}

/*
 * Halves and e4m3 are held as their codes, and converted by integer code that any GPU runs. Both
 * are a sign, an exponent with @bias, and @fraction_bits, with subnormals. The next two functions
 * know nothing of signs or of the top of the range.
 */
DEVICE float widen_magnitude(u32 code, int fraction_bits, int bias)
{
	int exponent = (int)(code >> fraction_bits);

	if (exponent)
		code -= (u32)(--exponent) << fraction_bits;
	return (float)code * power_of_two(exponent + 1 - bias - fraction_bits);
}

/* Rounds to nearest, ties to even. A carry out of the fraction raises the exponent by itself. */
DEVICE u32 narrow_magnitude(double value, int fraction_bits, int bias)
{
	const u64 leading_one = 1ULL << 52;
	int exponent, dropped = 52 - fraction_bits;
	u64 bits;

	__builtin_memcpy(&bits, &value, sizeof(bits));
	exponent = (int)(bits >> 52 & 0x7ff) - 1023 + bias - 1;
	if (exponent < 0) {
		dropped -= exponent;
		exponent = 0;
	}
	if (dropped > 53)
		return 0;
	bits = bits % leading_one + leading_one;
	bits += (1ULL << (dropped - 1)) - 1 + (bits >> dropped & 1);
	return ((u32)exponent << fraction_bits) + (u32)(bits >> dropped);
}

#define HALF_SIGN 0x8000U
#define HALF_INFINITY 0x7c00U
#define HALF_NAN 0x7fffU

DEVICE float half_to_float(u16 half)
{
	u32 code = half & ~HALF_SIGN;
	float size = widen_magnitude(code, 10, 15);

	if (code >= HALF_INFINITY)
		size = code == HALF_INFINITY ? __builtin_inff() : __builtin_nanf("");
	return half & HALF_SIGN ? -size : size;
}

/* Too large a value becomes infinity. */
DEVICE u16 to_half(double value)
{
	u32 code = narrow_magnitude(value, 10, 15);

	if (__builtin_isnan(value))
		return HALF_NAN;
	return (code < HALF_INFINITY ? code : HALF_INFINITY) |
	       (__builtin_copysign(1, value) < 0 ? HALF_SIGN : 0);
}

#define E4M3_SIGN 0x80U
#define E4M3_LARGEST 0x7eU /* 448 */
#define E4M3_NAN 0x7fU

DEVICE float e4m3_to_float(u8 e4m3)
{
	u32 code = e4m3 & ~E4M3_SIGN;
	float size = code == E4M3_NAN ? __builtin_nanf("") : widen_magnitude(code, 3, 7);

	return e4m3 & E4M3_SIGN ? -size : size;
}

/* The format has no infinity: too large a value becomes the largest. */
DEVICE u8 to_e4m3(double value)
{
	u32 code = narrow_magnitude(value, 3, 7);

	if (__builtin_isnan(value))
		return E4M3_NAN;
	return (code < E4M3_LARGEST ? code : E4M3_LARGEST) |
	       (__builtin_copysign(1, value) < 0 ? E4M3_SIGN : 0);
}
