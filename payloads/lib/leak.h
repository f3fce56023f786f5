/* Free device memory, compared before and after. */
#pragma once

#include <stddef.h>

/* For the PARAMS of a payload that calls expect_no_leak(). */
#define LEAK_PARAM                                                                   \
	{                                                                            \
		"leak_mib", "The loss of free device memory that is not yet a leak", \
			.full = 16, .small = 16, .max = UINT32_MAX                   \
	}

size_t device_free_bytes(void);
/* Fails if too much less than @before is free. Returns the bytes lost. */
size_t expect_no_leak(size_t before);
