#include "host-runner/schedule/hostlog.h"

#include <glib-unix.h>
#include <string.h>
#include <unistd.h>

#include "host-runner/base/task.h"

#define DRAIN_LINES 1024
#define SHARED_FINDINGS_MAX 16

static struct {
	struct run *run;
	struct klog_reader kernel;
	int kernel_error;
	guint source;
	struct klog_patterns patterns;
	struct child journalctl;
	struct reader manager;
	unsigned int shared_findings;
} host;

/* `local` reads this log as its own, and the demo guest has no part in the host's driver. */
static bool runs_here(const struct guest *guest)
{
	return guest->kind == GUEST_SOCKET ||
	       (guest->kind == GUEST_LIBVIRT && !guest->demo && !guest_is_remote(guest));
}

/* The driver leaves the function's number out of an address. */
static bool names_lane(const struct lane *lane, const char *line, unsigned int pid)
{
	if (pid && pid == lane->target->qemu_pid)
		return true;
	FOR_EACH(const char, device, lane->target->devices) {
		g_autofree char *part = g_strndup(device, strcspn(device, "."));

		if (!pid && strstr(line, part))
			return true;
	}
	return false;
}

static uint32_t case_of(const struct lane *lane, const struct klog_entry *entry)
{
	if (xid_comes_late(entry->xid) && task_now() < lane->hung_until)
		return lane->hung_id;
	return lane->active ? lane->active->planned->id : lane->last_id;
}

static void give_to_case(struct lane *lane, struct klog_entry entry, const char *line)
{
	g_autofree char *signature = NULL, *message = NULL;
	uint32_t id = case_of(lane, &entry);
	const struct planned *planned = lane->active && lane->active->planned->id == id
						? lane->active->planned
						: &lane->recent[id % LANE_RECENT];

	klog_excuse(&entry, lane->active ? &lane->active->job->expected : &lane->last_expected);
	signature =
		g_strdup_printf("kernel-log:%s:host:%s",
				planned->cell ? planned->cell->scenario->name : "", entry.label);
	message = g_strdup_printf("the host's log has %s: %s", entry.label, entry.meaning);
	lane_add_evidence(lane, id,
			  entry.class >= KLOG_FAIL
				  ? finding_new("kernel-log", signature, message, line)
				  : NULL,
			  &(struct log_entry){ entry.xid, (char *)"host",
					       (char *)klog_class_name(entry.class),
					       (char *)entry.meaning, (char *)line });
	lane->host_wants_reset |= entry.class == KLOG_RESET;
}

static void give_to_run(const GPtrArray *lanes, struct klog_entry entry, const char *line)
{
	g_autofree char *signature = g_strconcat("kernel-log:host:", entry.label, NULL);
	g_autoptr(GString) message = g_string_new(NULL);

	g_string_printf(message, "the host's log has %s: %s", entry.label, entry.meaning);
	FOR_EACH(struct lane, lane, lanes) {
		klog_excuse(&entry,
			    lane->active ? &lane->active->job->expected : &lane->last_expected);
		lane->host_wants_reset |= entry.class == KLOG_RESET;
		g_string_append_printf(message, "%s%u",
				       lane == lanes->pdata[0] ? "; it fits cases " : ", ",
				       case_of(lane, &entry));
	}
	if (entry.class >= KLOG_FAIL && host.shared_findings++ < SHARED_FINDINGS_MAX)
		run_add_finding(host.run, host.run->phase->arm,
				finding_new("kernel-log", signature, message->str, line));
}

static void take_line(const char *source, const char *raw)
{
	g_autoptr(GPtrArray) here = g_ptr_array_new(), named = g_ptr_array_new();
	struct klog_entry entry = klog_classify(raw, &host.patterns);
	g_autofree char *line = text_clean_line(raw, 1024);
	const GPtrArray *fitting;

	FOR_EACH(struct lane, lane, host.run->lanes)
		if (lane->target && runs_here(lane->batch->guest))
			g_ptr_array_add(here, lane);
	for (int by_pid = 1; by_pid >= 0 && !named->len; by_pid--)
		FOR_EACH(struct lane, lane, here)
			if (names_lane(lane, line, by_pid ? entry.pid : 0))
				g_ptr_array_add(named, lane);
	fitting = named->len ? named : here;
	FOR_EACH(struct lane, lane, fitting)
		if (lane->active)
			casebook_event(&lane->active->book, source, line);
	if (entry.class && fitting->len == 1)
		give_to_case(fitting->pdata[0], entry, line);
	else if (entry.class && fitting->len)
		give_to_run(fitting, entry, line);
	else if (entry.class >= KLOG_FAIL && host.shared_findings++ < SHARED_FINDINGS_MAX)
		run_warn(host.run, "while no guest was up, the host logged: %s", line);
}

void hostlog_drain(void)
{
	uint64_t lost = 0;
	const char *line;

	for (int i = 0; host.source && i < DRAIN_LINES && (line = klog_read(&host.kernel, &lost));
	     i++)
		take_line("host", line);
	if (lost && host.shared_findings++ < SHARED_FINDINGS_MAX)
		run_warn(host.run, "%lu lines of the host's kernel log were overwritten: not read",
			 lost);
}

static gboolean on_kernel_lines(int fd, GIOCondition condition, void *unused)
{
	hostlog_drain();
	return G_SOURCE_CONTINUE;
}

static void on_manager_line(void *unused, char *line, size_t length)
{
	take_line("vgpu-mgr", line);
}

/* Without the right to read the system's journal, journalctl would follow an empty one. */
static void follow_manager(void)
{
	static const char *const probe[] = { "journalctl", "--system", "--lines=1", "--quiet",
					     NULL };
	static const char *const follow[] = {
		"journalctl", "--system",     "--follow",
		"--lines=0",  "--output=cat", "--identifier=nvidia-vgpu-mgr",
		NULL
	};
	struct child_setup setup = { follow, .dies_with_us = true };
	g_autoptr(GString) seen = g_string_new(NULL);
	int ends[2];

	if (!child_run((struct child_setup){ probe }, 5000, lines_append, seen, NULL) ||
	    !seen->len || !g_unix_open_pipe(ends, FD_CLOEXEC, NULL))
		return;
	setup.fds[1] = setup.fds[2] = ends[1];
	child_start(&host.journalctl, &setup, NULL);
	close(ends[1]);
	reader_start(&host.manager, ends[0], on_manager_line, NULL);
}

static void start(struct run *run)
{
	host.run = run;
	FOR_EACH(const char, pattern, run->request->log_fail)
		klog_patterns_add(&host.patterns, pattern, false);
	FOR_EACH(const char, pattern, run->request->log_ignore)
		klog_patterns_add(&host.patterns, pattern, true);
	host.kernel_error = klog_open(&host.kernel, false);
	if (host.kernel_error)
		run_warn(run, "the host's kernel log is not read: /dev/kmsg: %s",
			 g_strerror(-host.kernel_error));
	else
		host.source = g_unix_fd_add(host.kernel.fd, G_IO_IN, on_kernel_lines, NULL);
	follow_manager();
}

void hostlog_follow(struct lane *lane)
{
	const struct guest *guest = lane->batch->guest;
	bool here = runs_here(guest);

	if (here && !host.run)
		start(lane->run);
	run_add_fact(lane->run, guest->name, lane->batch->arm, "host_kernel_log",
		     here && host.source ? "read" : "not read");
	run_add_fact(lane->run, guest->name, lane->batch->arm, "vgpu_manager_log",
		     here && host.manager.source ? "read" : "not read");
}

void hostlog_stop(void)
{
	hostlog_drain();
	child_kill(&host.journalctl);
	reader_stop(&host.manager);
	if (host.source) {
		g_source_remove(host.source);
		close(host.kernel.fd);
	}
	klog_patterns_clear(&host.patterns);
	memset(&host, 0, sizeof(host));
}
