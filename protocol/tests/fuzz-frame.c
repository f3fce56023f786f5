/*
 * Each line of the input becomes a frame, which its first byte may have damaged, dropped or sent as
 * plain garbage. The reader must give only frames that were sent, in order, and then take a hello.
 */
#include <stdbool.h>

#include "protocol/frame.h"
#include "protocol/tests/fuzz.h"

#define NONCE 7

struct wire {
	struct framer writer, reader;
	GPtrArray *sent;
	guint received;
	bool broken, greeted;
};

static void take_frames(struct wire *wire)
{
	enum frame_status status;
	struct frame frame;

	while ((status = framer_next(&wire->reader, &frame)) != FRAME_NONE) {
		wire->broken |= status == FRAME_GAP;
		wire->greeted = status == FRAME_FOREIGN && frame.type == FRAME_HELLO;
		if (status != FRAME_READY || wire->broken)
			continue;
		g_assert_cmpuint(wire->received, <, wire->sent->len);
		g_assert_cmpmem(frame.body, frame.length,
				g_bytes_get_data(wire->sent->pdata[wire->received], NULL),
				g_bytes_get_size(wire->sent->pdata[wire->received]));
		wire->received++;
	}
}

static void deliver(struct wire *wire, const char *bytes, size_t length, size_t chunk)
{
	while (length) {
		size_t room;
		char *space = framer_space(&wire->reader, &room);

		g_assert_cmpuint(room, >, 0);
		room = MIN(MIN(room, chunk), length);
		memcpy(space, bytes, room);
		wire->reader.end += room;
		bytes += room;
		length -= room;
		take_frames(wire);
	}
}

/* Returns whether it went through whole. */
static bool send_line(struct wire *wire, const char *line, size_t length)
{
	g_autoptr(GString) bytes = g_string_new_len(line, (gssize)length);
	size_t place = g_str_hash(bytes->str);
	struct frame_header header;

	if (*line != 'G') {
		header = framer_header(&wire->writer, FRAME_DATA, line, length);
		g_string_prepend_len(bytes, (const char *)&header, sizeof(header));
		g_ptr_array_add(wire->sent, g_bytes_new(line, length));
	}
	if (*line == 'F')
		bytes->str[place % bytes->len] ^= 1;
	else if (*line == 'T')
		g_string_truncate(bytes, place % bytes->len);
	deliver(wire, bytes->str, bytes->len, 1 + place % 97);
	return !strchr("FTG", *line);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree struct wire *wire = g_new0(struct wire, 1);
	const char *at = (const char *)data, *end = at + MIN(size, FRAME_MAX);
	struct frame_header hello;
	bool whole = true;

	wire->sent = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
	framer_connect(&wire->writer, NONCE);
	framer_connect(&wire->reader, NONCE);
	while (at < end) {
		const char *stop = (const char *)memchr(at, '\n', end - at) ?: end - 1;

		whole &= send_line(wire, at, stop + 1 - at);
		at = stop + 1;
	}
	if (whole)
		g_assert_cmpuint(wire->received, ==, wire->sent->len);
	/* A hello can be taken for the rest of a cut frame, so hosts repeat it. */
	framer_connect(&wire->writer, NONCE + 1);
	hello = framer_header(&wire->writer, FRAME_HELLO, "", 0);
	for (int i = 0; i < 2; i++)
		deliver(wire, (const char *)&hello, sizeof(hello), sizeof(hello));
	g_assert_true(wire->greeted);
	g_ptr_array_unref(wire->sent);
	return 0;
}
