/* The host's model of narrow floats, for references. It shares nothing with device/math.h. */
#pragma once

#include <stdint.h>

struct minifloat;

/* IEEE binary16, which overflows to infinity; and e4m3, which saturates at 448. */
extern const struct minifloat minifloat_half, minifloat_e4m3;

double minifloat_value(const struct minifloat *format, uint32_t code);
/* Rounds to nearest, ties to even. Every NaN becomes the code with all bits set but the sign. */
uint32_t minifloat_code(const struct minifloat *format, double value);
