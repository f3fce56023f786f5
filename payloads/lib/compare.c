/* The stock comparisons. */
#include <math.h>
#include <stdio.h>

#include "payloads/device/pattern.h"
#include "payloads/lib/internal.h"

#define PATTERN_CHUNK 1024
#define CACHE_LINE 64

struct pattern {
	uint32_t stamp;
	const char *(*origin)(uint32_t stamp);
};

struct tolerance {
	const double *values;
	double relative, absolute;
};

static void describe_words(uint32_t wanted, uint32_t got, const char *origin, char *text,
			   size_t size)
{
	int length = snprintf(text, size, "wanted 0x%08x, got 0x%08x", wanted, got);

	if (got == POISON || origin)
		snprintf(text + length, size - length, " (%s)", got == POISON ? "poison" : origin);
}

static size_t next_unequal(const struct expectation *e, const void *data, size_t index,
			   size_t count)
{
	const uint32_t *wanted = e->wanted, *got = data;

	while (index < count && got[index] == wanted[index])
		index++;
	return index;
}

static void describe_unequal(const struct expectation *e, const void *data, size_t index,
			     char *text, size_t size)
{
	const uint32_t *wanted = e->wanted, *got = data;

	describe_words(wanted[index], got[index], NULL, text, size);
}

size_t expect_equal(const struct buffer *buffer, const char *kernel, const void *wanted)
{
	return expect(buffer, kernel,
		      &(struct expectation){ next_unequal, describe_unequal, wanted });
}

/* It has no branch, so that it is vectorised. */
__attribute__((always_inline)) static inline uint32_t bits_off_pattern(const uint32_t *got,
								       uint32_t wanted)
{
	uint32_t differences = 0;

	for (size_t i = 0; i < PATTERN_CHUNK; i++, wanted += PATTERN_STEP)
		differences |= got[i] ^ wanted;
	return differences;
}

__attribute__((target("avx2"))) static uint32_t bits_off_pattern_avx2(const uint32_t *got,
								      uint32_t wanted)
{
	return bits_off_pattern(got, wanted);
}

/*
 * This is on release-stress's critical path. What the GPU has just written is not in this core's
 * cache, so every line is asked for at once.
 */
static bool chunk_has_pattern(const uint32_t *got, uint32_t wanted)
{
	for (size_t i = 0; i < PATTERN_CHUNK; i += CACHE_LINE / sizeof(*got))
		__builtin_prefetch(got + i);
	return !(__builtin_cpu_supports("avx2") ? bits_off_pattern_avx2(got, wanted)
						: bits_off_pattern(got, wanted));
}

/* A chunk that was wrong at first sight has failed, even if it is right at the second. */
static size_t next_off_pattern(const struct expectation *e, const void *data, size_t index,
			       size_t count)
{
	const uint32_t *got = data, stamp = ((const struct pattern *)e->wanted)->stamp;

	for (; index < count; index += PATTERN_CHUNK - index % PATTERN_CHUNK) {
		size_t end = min_u64(count, index + PATTERN_CHUNK - index % PATTERN_CHUNK);
		bool whole = end - index == PATTERN_CHUNK;

		if (whole && chunk_has_pattern(got + index, pattern_word(stamp, index)))
			continue;
		for (size_t i = index; i < end; i++)
			if (got[i] != pattern_word(stamp, i))
				return i;
		if (whole)
			return index;
	}
	return count;
}

static void describe_off_pattern(const struct expectation *e, const void *data, size_t index,
				 char *text, size_t size)
{
	const struct pattern *pattern = e->wanted;
	uint32_t got = ((const uint32_t *)data)[index];

	describe_words(pattern_word(pattern->stamp, index), got,
		       pattern->origin ? pattern->origin(got - pattern_word(0, index)) : NULL, text,
		       size);
}

size_t expect_pattern_traced(const struct buffer *buffer, const char *kernel, uint32_t stamp,
			     const char *(*origin)(uint32_t stamp))
{
	struct pattern pattern = { stamp, origin };

	return expect(buffer, kernel,
		      &(struct expectation){ next_off_pattern, describe_off_pattern, &pattern });
}

size_t expect_pattern(const struct buffer *buffer, const char *kernel, uint32_t stamp)
{
	return expect_pattern_traced(buffer, kernel, stamp, NULL);
}

static size_t next_far(const struct expectation *e, const void *data, size_t index, size_t count)
{
	const struct tolerance *t = e->wanted;
	const float *got = data;

	while (index < count && fabs(got[index] - t->values[index]) <=
					t->relative * fabs(t->values[index]) + t->absolute)
		index++;
	return index;
}

static void describe_far(const struct expectation *e, const void *data, size_t index, char *text,
			 size_t size)
{
	const struct tolerance *t = e->wanted;
	const float *got = data;

	snprintf(text, size, "wanted %.9g, got %.9g", t->values[index], got[index]);
}

size_t expect_close(const struct buffer *buffer, const char *kernel, const double *wanted,
		    double relative, double absolute)
{
	struct tolerance tolerance = { wanted, relative, absolute };

	return expect(buffer, kernel, &(struct expectation){ next_far, describe_far, &tolerance });
}
