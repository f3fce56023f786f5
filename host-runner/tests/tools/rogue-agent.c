/* rogue-agent MODE: an agent on standard input and output that misbehaves once a case has started.
 */
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "protocol/frame.h"
#include "protocol/record.h"

#define PATH "../../../escaped"

static struct framer framer;
static bool drips;

static void put(const void *bytes, size_t length)
{
	for (size_t at = 0, size = drips ? 1 : length; at < length; at += size) {
		if (write(STDOUT_FILENO, (const char *)bytes + at, size) != (ssize_t)size)
			exit(0);
		sleep(drips);
	}
}

static void put_frame(enum frame_type type, const void *body, size_t length)
{
	struct frame_header header = framer_header(&framer, type, body, length);

	put(&header, sizeof(header));
	put(body, length);
}

static PRINTF(1, 2) void say(const char *format, ...)
{
	char line[RECORD_MAX];
	va_list args;

	va_start(args, format);
	put_frame(FRAME_RECORD, line, record_vformat(line, sizeof(line), format, args));
	va_end(args);
}

static void send_garbage(unsigned int round)
{
	uint32_t words[1024];

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] =
			i % 9 ? g_random_int() : framer_header(&framer, FRAME_HELLO, "", 0).magic;
	put(words, sizeof(words));
}

static void send_huge(unsigned int round)
{
	static char body[64 * FRAME_MAX];

	put_frame(FRAME_OUTPUT, body, sizeof(body));
}

static void send_output(unsigned int round)
{
	static char body[FRAME_MAX];

	put_frame(FRAME_OUTPUT, body, sizeof(body));
}

/* Each one new, so that none can be folded into an earlier one. */
static void send_records(unsigned int round)
{
	say("METRIC name=" PATH "%u value=1", round);
	say("FACT name=" PATH "%u value=x", round);
	say("NOTE message=n%u", round);
	say("FINDING job=%u kind=" PATH " signature=" PATH "%u message=m", round % 3, round);
	say("KLOG job=%u class=fail xid=%u text=t", round % 3, round);
	say("EVIDENCE text=e");
	say("FAILED pid=1 folder=" PATH);
	say("BUSY phase=steps");
	say("PROGRESS name=p");
}

static void send_disorder(unsigned int round)
{
	say("DONE job=%u verdict=pass healthy=1", round + 1000);
	say("FINDING job=1 refines=1 kind=crash");
	say("ACK");
	say("WANT");
	say("HAVE");
	say("WELCOME protocol=99");
	g_usleep(1000);
}

static void send_drips(unsigned int round)
{
	drips = true;
	say("DONE job=1 verdict=pass healthy=1");
}

static void misbehave(const char *mode)
{
	static const struct {
		const char *name;
		void (*send)(unsigned int round);
	} modes[] = {
		{ "garbage", send_garbage },   { "huge", send_huge },
		{ "output", send_output },     { "records", send_records },
		{ "disorder", send_disorder }, { "drips", send_drips },
	};

	for (unsigned int round = 0;; round++)
		for (size_t i = 0; i < ARRAY_SIZE(modes); i++)
			if (!strcmp(mode, modes[i].name))
				modes[i].send(round);
}

static void take_frame(const struct frame *frame, const char *mode)
{
	char line[RECORD_MAX];
	struct record record;

	if (frame->type == FRAME_HELLO) {
		framer_connect(&framer, frame->nonce);
		say("DONE job=1 verdict=pass healthy=1");
		say("WELCOME protocol=%d hash=other", PROTOCOL_VERSION);
	} else if (!frame_record(frame, &record, line)) {
		return;
	} else if (record_is(&record, "OFFER")) {
		say("HAVE");
	} else if (record_is(&record, "UPGRADE")) {
		say("REFUSED");
	} else if (record_is(&record, "START")) {
		misbehave(mode);
	}
}

int main(int argc, char **argv)
{
	struct frame frame;
	ssize_t length;
	size_t room;

	do {
		char *space = framer_space(&framer, &room);

		length = read(STDIN_FILENO, space, room);
		framer.end += MAX(length, 0);
		while (framer_next(&framer, &frame) != FRAME_NONE)
			take_frame(&frame, argv[argc - 1]);
	} while (length > 0);
	return 0;
}
