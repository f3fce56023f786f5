/* The agent's channel, carried to and from descriptors 0 and 1. */
#pragma once

#include "host-runner/vm/connection.h"

/* A send blocks its whole connection once the guest stops reading, so this opens another. */
bool relay_start(const char *uri, const char *domain, GError **error);
/* Has the runner see the channel close. */
void relay_close(void);

struct sink {
	/* Called from the event thread; with a @length of 0 at the end. */
	void (*take)(const char *bytes, size_t length);
};

/* @stream is non-blocking. */
void stream_follow(virStream *stream, const struct sink *sink);
