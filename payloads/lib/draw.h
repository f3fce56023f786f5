/* Inputs from the seed. */
#pragma once

#include <stdint.h>

#include "payloads/lib/buffer.h"

/* Fills @buffer with new random words, each put through @make if there is one, and uploads it. */
void buffer_draw(const struct buffer *buffer, uint32_t (*make)(uint32_t bits));
/* For @make: a float, uniform from -4 to 4. */
uint32_t draw_float(uint32_t bits);
