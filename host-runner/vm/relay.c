#include "host-runner/vm/relay.h"

#include <sys/socket.h>
#include <unistd.h>

#include "protocol/frame.h"

#define CHUNK (128 * KIB)
#define WOULD_BLOCK (-2)

static void on_readable(virStream *stream, int events, void *data)
{
	const struct sink *sink = data;
	static char bytes[CHUNK];
	int length = virStreamRecv(stream, bytes, sizeof(bytes));

	if (length == WOULD_BLOCK)
		return;
	if (length <= 0)
		virStreamEventRemoveCallback(stream);
	sink->take(bytes, MAX(length, 0));
}

void stream_follow(virStream *stream, const struct sink *sink)
{
	virStreamEventAddCallback(stream,
				  VIR_STREAM_EVENT_READABLE | VIR_STREAM_EVENT_ERROR |
					  VIR_STREAM_EVENT_HANGUP,
				  on_readable, (void *)sink, NULL);
}

void relay_close(void)
{
	shutdown(STDOUT_FILENO, SHUT_WR);
}

/* Blocking here is what bounds libvirt's queue, when a guest sends faster than the runner reads. */
static void to_runner(const char *bytes, size_t length)
{
	if (!length || send(STDOUT_FILENO, bytes, length, 0) < 0)
		relay_close();
}

static void *to_guest(void *stream)
{
	static char bytes[CHUNK];
	ssize_t length;

	while ((length = read(STDIN_FILENO, bytes, sizeof(bytes))) > 0)
		if (virStreamSend(stream, bytes, length) != length)
			break;
	relay_close();
	return NULL;
}

bool relay_start(const char *uri, const char *name, GError **error)
{
	static const struct sink sink = { to_runner };
	virConnect *connection = connection_open(uri, error);
	g_autoptr(virDomain) domain = NULL;
	virStream *stream;

	if (!connection)
		return false;
	stream = virStreamNew(connection, VIR_STREAM_NONBLOCK);
	domain = virDomainLookupByName(connection, name);
	if (!domain || virDomainOpenChannel(domain, CHANNEL_NAME, stream, 0))
		return virt_fail(error, "cannot open the channel of domain %s", name);
	stream_follow(stream, &sink);
	g_thread_unref(g_thread_new("send", to_guest, stream));
	return true;
}
