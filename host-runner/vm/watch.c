#include "host-runner/vm/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

#include "host-runner/base/text.h"
#include "host-runner/vm/control.h"
#include "host-runner/vm/relay.h"

#define LOG_POLL_MS 100
#define HEAD_START 5 /* polls */
#define ANY (-1)

static atomic_bool pause_expected, ended, halted;
static int log_fd = -1;
static struct process qemu;

static void say_line(void *source, char *line, size_t length)
{
	static GRegex *escapes; /* consoles colour their lines, and firmware moves the cursor */
	g_autofree char *text = text_clean(line, (gssize)min_u64(length, KIB)), *plain = NULL;

	escapes = escapes ?: g_regex_new("\\\\x1b\\[[0-9;?=]*[A-Za-z]", 0, 0, NULL);
	plain = g_regex_replace_literal(escapes, text, -1, 0, "", 0, NULL);
	say("LOG source=%s text=%s", (const char *)source, plain);
}

static void read_log(int timer, void *unused)
{
	static struct lines lines = { say_line, (void *)"qemu" };
	char bytes[16 * KIB];
	ssize_t length;

	for (int i = 0; i < 16 && (length = read(log_fd, bytes, sizeof(bytes))) > 0; i++)
		lines_feed(&lines, bytes, length);
}

static void follow_log(virDomain *domain, bool from_start)
{
	g_autofree char *path =
		connection_log_file(virDomainGetConnect(domain), virDomainGetName(domain));
	g_autofree char *unread = NULL;

	log_fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	if (log_fd >= 0) {
		lseek(log_fd, 0, from_start ? SEEK_SET : SEEK_END);
		virEventAddTimeout(LOG_POLL_MS, read_log, NULL, NULL);
		return;
	}
	unread = g_strconcat("not read: ", path ? g_strerror(errno) : "it is on another machine",
			     NULL);
	say("FACT name=qemu_log value=%s", unread);
}

static void take_console(const char *bytes, size_t length)
{
	static struct lines lines = { say_line, (void *)"console" };

	if (length)
		lines_feed(&lines, bytes, length);
	else
		lines_finish(&lines);
}

static void follow_console(virDomain *domain)
{
	static const struct sink sink = { take_console };
	virStream *stream = virStreamNew(virDomainGetConnect(domain), VIR_STREAM_NONBLOCK);
	g_autofree char *unread = NULL;

	if (!virDomainOpenConsole(domain, NULL, stream, 0)) {
		stream_follow(stream, &sink);
		return;
	}
	unread = g_strconcat("not read: ", virGetLastErrorMessage(), NULL);
	say("FACT name=console value=%s", unread);
}

static void on_lifecycle(virConnect *connection, virDomain *domain, int event, int detail,
			 void *unused)
{
	static const struct {
		int event, detail;
		const char *what, *message;
	} meanings[] = {
		{ VIR_DOMAIN_EVENT_CRASHED, ANY, "crashed", "the guest's kernel panicked" },
		{ VIR_DOMAIN_EVENT_SHUTDOWN, VIR_DOMAIN_EVENT_SHUTDOWN_HOST, "stopped",
		  "QEMU was told to end" },
		{ VIR_DOMAIN_EVENT_SHUTDOWN, ANY, "stopped", "the guest powered off" },
		{ VIR_DOMAIN_EVENT_STOPPED, VIR_DOMAIN_EVENT_STOPPED_SHUTDOWN, "stopped",
		  "the guest has stopped" },
		{ VIR_DOMAIN_EVENT_STOPPED, VIR_DOMAIN_EVENT_STOPPED_DESTROYED, "stopped",
		  "the domain was destroyed" },
		{ VIR_DOMAIN_EVENT_STOPPED, ANY, "stopped", "QEMU died" },
		{ VIR_DOMAIN_EVENT_SUSPENDED, VIR_DOMAIN_EVENT_SUSPENDED_IOERROR, "paused",
		  "the guest was paused by a disk error, such as a full disk" },
		{ VIR_DOMAIN_EVENT_SUSPENDED, ANY, "paused",
		  "the guest was paused, by a command or by a fatal PCI error" },
		{ VIR_DOMAIN_EVENT_PMSUSPENDED, ANY, "paused", "the guest went to sleep" },
	};

	if (event == VIR_DOMAIN_EVENT_SUSPENDED && pause_expected)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(meanings); i++) {
		if (meanings[i].event != event ||
		    (meanings[i].detail != ANY && meanings[i].detail != detail))
			continue;
		read_log(0, NULL);
		say("EVENT what=%s message=%s", meanings[i].what, meanings[i].message);
		halted = true;
		ended = ended || event == VIR_DOMAIN_EVENT_STOPPED;
		return;
	}
}

/* libvirt can take seconds to say that QEMU was killed. Its word on a clean end gets a head start.
 */
static void check_qemu(int timer, void *unused)
{
	static int times_gone;

	if (process_alive(&qemu) || (!halted && ++times_gone < HEAD_START))
		return;
	virEventRemoveTimeout(timer);
	if (!halted)
		on_lifecycle(NULL, NULL, VIR_DOMAIN_EVENT_STOPPED, VIR_DOMAIN_EVENT_STOPPED_FAILED,
			     NULL);
	ended = true;
}

/* Firmware resets the machine as a part of starting it. */
static void on_reboot(virConnect *connection, virDomain *domain, void *unused)
{
	if (!control_reached())
		return;
	control_unreach();
	say("EVENT what=rebooted message=%s", "the guest rebooted");
}

static void on_closed(virConnect *connection, int reason, void *unused)
{
	say("EVENT what=disconnected message=%s", reason == VIR_CONNECT_CLOSE_REASON_KEEPALIVE
							  ? "the libvirt daemon stopped answering"
							  : "the libvirt daemon went away");
	ended = halted = true;
}

/* libvirt takes every kind of callback as one type. */
#define CALLBACK(function) VIR_DOMAIN_EVENT_CALLBACK((void (*)(void))(function))

void watch_start(virDomain *domain, struct process process, bool own)
{
	virConnect *connection = virDomainGetConnect(domain);

	virConnectRegisterCloseCallback(connection, on_closed, NULL, NULL);
	virConnectDomainEventRegisterAny(connection, domain, VIR_DOMAIN_EVENT_ID_LIFECYCLE,
					 CALLBACK(on_lifecycle), NULL, NULL);
	virConnectDomainEventRegisterAny(connection, domain, VIR_DOMAIN_EVENT_ID_REBOOT,
					 CALLBACK(on_reboot), NULL, NULL);
	qemu = process;
	if (qemu.pid)
		virEventAddTimeout(LOG_POLL_MS, check_qemu, NULL, NULL);
	follow_log(domain, own);
	follow_console(domain);
}

void watch_expect_pause(bool expected)
{
	pause_expected = expected;
}

bool watch_ended(void)
{
	return ended;
}

bool watch_running(void)
{
	return !halted;
}
