/* The names of files by their content: XXH3-128, in hexadecimal. */
#pragma once

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

#define HASH_LENGTH 32

struct hash {
	char text[HASH_LENGTH + 1];
};

static inline struct hash hash_text(XXH128_hash_t sum)
{
	struct hash hash;

	snprintf(hash.text, sizeof(hash.text), "%016" PRIx64 "%016" PRIx64, sum.high64, sum.low64);
	return hash;
}

static inline struct hash hash_bytes(const void *bytes, size_t length)
{
	return hash_text(XXH3_128bits(bytes, length));
}
