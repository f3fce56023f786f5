/*
 * port SOCKET COMMAND...: what a VMM does for virtio-serial. It keeps one COMMAND running, and
 * joins it to each host that connects, without telling it when one leaves. If the file `cut` holds
 * a number, the next host is cut off after that many bytes.
 */
#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "host-runner/base/base.h"

static void serve(int host, int guest)
{
	g_autofree char *cut = read_line("cut");
	uint64_t left = cut ? g_ascii_strtoull(cut, NULL, 10) : UINT64_MAX;
	struct pollfd fds[] = { { host, POLLIN }, { guest, POLLIN } };
	char bytes[4096];

	unlink("cut");
	while (left && poll(fds, 2, -1) > 0) {
		bool inward = !fds[1].revents;
		ssize_t length = read(inward ? host : guest, bytes,
				      min_u64(sizeof(bytes), inward ? left : UINT64_MAX));

		if (length <= 0 || write(inward ? guest : host, bytes, length) != length)
			break;
		left -= inward ? length : 0;
	}
	close(host);
}

int main(int argc, char **argv)
{
	struct sockaddr_un address = { AF_UNIX };
	int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), ends[2], host;

	g_assert_cmpint(argc, >, 2);
	g_strlcpy(address.sun_path, argv[1], sizeof(address.sun_path));
	g_assert_no_errno(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
	g_assert_true(g_spawn_async_with_fds(NULL, argv + 2, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL,
					     NULL, ends[1], ends[1], -1, NULL));
	signal(SIGPIPE, SIG_IGN);
	g_assert_no_errno(bind(listener, (struct sockaddr *)&address, sizeof(address)));
	g_assert_no_errno(listen(listener, 1));
	while ((host = accept(listener, NULL, NULL)) >= 0)
		serve(host, ends[0]);
	return 1;
}
