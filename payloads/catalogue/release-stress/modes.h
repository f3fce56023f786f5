/* The ways in which release-stress submits a launch and learns of its completion. */
#pragma once

#include "payloads/lib/payload.h"

#define LANES_MAX 8
#define DEPTH_MAX 32

/* A stream, with what its modes need. */
struct lane {
	struct stream *stream;
	struct stream *partner;
	struct word *ping, *pong;
	uint32_t sequence;
};

/* One launch in flight, and the memory that it stamps. */
struct slot {
	struct lane *lane;
	struct buffer out;     /* mapped */
	struct buffer staging; /* on the device */
	struct buffer stamp_in_memory;
	uint32_t stamp;
	uint32_t sequence;
	struct event *event;
	struct callback callback;
	struct graph *graph;
};

struct mode {
	const char *feature;
	void (*prepare)(struct slot *slot);
	void (*submit)(struct slot *slot);
	void (*await)(struct slot *slot);
	void (*release)(struct lane *lane); /* lets go all launches that wait for the host */
	bool awaits_lane;		    /* one wait covers everything on the stream */
	bool uses_staging;
};

/* clang-format off */
#define MODES(X) \
	X(stream, "stream") \
	X(context, "context") \
	X(event, "event") \
	X(query, "query") \
	X(event_query, "event-query") \
	X(blocking, "blocking") \
	X(callback, "callback") \
	X(write_value, "write-value") \
	X(ping_pong, "ping-pong") \
	X(cpu_ping_pong, "cpu-ping-pong") \
	X(copy, "copy") \
	X(graph, "graph")
/* clang-format on */

#define MODE_NAME(id, name) name,

/* In the order of MODES. */
extern const struct mode *const modes[];
