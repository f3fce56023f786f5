/*
 * GPU work for a payload that is about something else: memory, streams or processes.
 *
 * A relay adds a number to each word. The pattern of one stamp so becomes the pattern of another,
 * and expect_pattern() can check a chain of any length. The payload's kernels.c must include
 * payloads/device/relay-kernel.h.
 */
#pragma once

#include "payloads/lib/stream.h"

/* Fills @buffer with the pattern of @stamp, from the host. */
void relay_load(const struct buffer *buffer, uint32_t stamp);
/* Relays all of @in to the start of @out, which may be @in itself. It lasts at least @delay_ns. */
void relay_launch(struct stream *stream, const struct buffer *out, const struct buffer *in,
		  uint32_t addend, uint64_t delay_ns);
/* Poisons @out, relays on the default stream, and waits. Returns how long that launch took. */
uint64_t relay_run(const struct buffer *out, const struct buffer *in, uint32_t addend);
/* Loads new data into @in, relays it and checks @out. Returns as relay_run() does. */
uint64_t relay_check(const struct buffer *out, const struct buffer *in);
/* The same, between two new device buffers that it frees again. */
void relay_check_new(size_t bytes);
