#include "payloads/lib/draw.h"

#include <string.h>

#include "payloads/device/math.h"
#include "payloads/lib/payload.h"

void buffer_draw(const struct buffer *buffer, uint32_t (*make)(uint32_t bits))
{
	uint64_t seed = payload_random();

	for (size_t at = 0; at < buffer->bytes; at += sizeof(uint32_t)) {
		uint32_t bits = seed_derive(seed, at), word = make ? make(bits) : bits;

		memcpy((char *)buffer->host + at, &word, sizeof(word));
	}
	buffer_upload(buffer);
}

uint32_t draw_float(uint32_t bits)
{
	return float_bits((float)(int32_t)bits * 0x1p-29f);
}
