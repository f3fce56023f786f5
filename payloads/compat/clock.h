/* Monotonic time, in nanoseconds. */
#pragma once

#include <errno.h>
#include <stdint.h>
#include <time.h>

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

static inline uint64_t clock_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

static inline void sleep_ns(uint64_t duration)
{
	struct timespec left = { duration / SECOND, duration % SECOND };

	while (nanosleep(&left, &left) && errno == EINTR)
		;
}
