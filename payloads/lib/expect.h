/*
 * Checks of a kernel's output, made once its completion has been seen. Each reads the buffer back
 * and returns the number of wrong words. The first that fails in a run is reported against
 * @kernel, which may also be a call that copies, as an early release, a false completion or a wrong
 * result.
 */
#pragma once

#include <stdint.h>

#include "payloads/lib/buffer.h"

struct expectation {
	/* The first wrong word of @data from @index on, or @count. */
	size_t (*next_wrong)(const struct expectation *e, const void *data, size_t index,
			     size_t count);
	/* Writes "wanted X, got Y". */
	void (*describe)(const struct expectation *e, const void *data, size_t index, char *text,
			 size_t size);
	const void *wanted;
};

size_t expect(const struct buffer *buffer, const char *kernel, const struct expectation *e);

size_t expect_equal(const struct buffer *buffer, const char *kernel, const void *wanted);
/* Word i is pattern_word(@stamp, i). */
size_t expect_pattern(const struct buffer *buffer, const char *kernel, uint32_t stamp);
/* The same. @origin says whose data the pattern of another stamp is, or returns NULL. */
size_t expect_pattern_traced(const struct buffer *buffer, const char *kernel, uint32_t stamp,
			     const char *(*origin)(uint32_t stamp));
/* Floats, each within @relative * |wanted| + @absolute. NaN never passes. */
size_t expect_close(const struct buffer *buffer, const char *kernel, const double *wanted,
		    double relative, double absolute);

/* A failed check may wait for all work. @release, unless NULL, frees what waits for the host. */
void expect_set_release(void (*release)(void *data), void *data);

/*
 * Waits for all work, and fails if a kernel has run more or less often than it was launched. No
 * other thread may be submitting. The library calls this as each mode and each context ends, so
 * only a payload that runs for long, is killed or faults the GPU needs to. It does not count as a
 * check.
 */
void expect_launches_ran_once(void);
