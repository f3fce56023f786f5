#include "payloads/lib/minifloat.h"

#include <math.h>
#include <stdbool.h>

struct minifloat {
	uint32_t sign;
	uint32_t steps; /* between one power of two and the next */
	uint32_t top;	/* the last code that is not a NaN */
	bool top_is_infinity;
	double least_normal;
};

const struct minifloat minifloat_half = { 0x8000, 1024, 0x7c00, true, 0x1p-14 };
const struct minifloat minifloat_e4m3 = { 0x80, 8, 0x7e, false, 0x1p-6 };

static double magnitude(const struct minifloat *format, uint32_t code)
{
	double fraction = (double)(code % format->steps) / format->steps;

	if (code > format->top)
		return NAN;
	if (code == format->top && format->top_is_infinity)
		return INFINITY;
	if (code < format->steps)
		return fraction * format->least_normal;
	return ldexp((1 + fraction) * format->least_normal, (int)(code / format->steps) - 1);
}

double minifloat_value(const struct minifloat *format, uint32_t code)
{
	return copysign(magnitude(format, code % format->sign), code & format->sign ? -1 : 1);
}

uint32_t minifloat_code(const struct minifloat *format, double value)
{
	double size = fmin(fabs(value), 0x1p100) / format->least_normal, code;
	int doublings = size < 1 ? 0 : ilogb(size);

	if (isnan(value))
		return format->sign - 1;
	code = doublings * format->steps + rint(ldexp(size, -doublings) * format->steps);
	return (uint32_t)fmin(code, format->top) + (signbit(value) ? format->sign : 0);
}
