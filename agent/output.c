#include "agent/output.h"

#include <inttypes.h>
#include <stdio.h>

#include "agent/channel.h"
#include "protocol/job.h"

static char tail[JOB_OUTPUT_TAIL];
static uint64_t head_sent, tail_seen;

void output_reset(void)
{
	head_sent = tail_seen = 0;
}

void output_add(const char *bytes, size_t length)
{
	size_t live = min_u64(length, JOB_OUTPUT_HEAD - head_sent);

	if (live)
		channel_send(FRAME_OUTPUT, bytes, live);
	head_sent += live;
	for (size_t i = live; i < length; i++)
		tail[tail_seen++ % sizeof(tail)] = bytes[i];
}

void output_flush(void)
{
	size_t split = tail_seen % sizeof(tail);
	char line[80];

	if (tail_seen >= sizeof(tail)) {
		channel_send(FRAME_OUTPUT, line,
			     snprintf(line, sizeof(line), "\n[gpuvet left out %" PRIu64 " bytes]\n",
				      tail_seen - sizeof(tail)));
		channel_send(FRAME_OUTPUT, tail + split, sizeof(tail) - split);
	}
	if (split)
		channel_send(FRAME_OUTPUT, tail, split);
	tail_seen = 0;
}
