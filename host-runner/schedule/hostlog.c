#include "host-runner/schedule/hostlog.h"

#include <glib-unix.h>
#include <string.h>
#include <unistd.h>

#include "host-runner/base/task.h"

#define DRAIN_LINES 1024
#define WARNINGS_MAX 16
#define REPEATS_MAX 4

static struct {
	struct run *run;
	struct klog_reader kernel;
	int kernel_error;
	guint source;
	struct klog_patterns patterns;
	struct child journalctl;
	struct reader manager;
	const struct hook_call *hook; /* one that is running */
	GHashTable *repeats;	      /* an arm and a signature -> its findings about the run */
	unsigned int warnings;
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

/* A virtual function is on its parent's bus. An mdev's parent is not known here. */
static bool names_another_gpu(const struct lane *lane, const char *line)
{
	const char *address = strstr(line, "(PCI:");

	FOR_EACH(const char, device, lane->target->devices)
		if (!address || !strchr(device, ':') ||
		    !g_ascii_strncasecmp(device, address + strlen("(PCI:"), strlen("0000:00")))
			return false;
	return lane->target->devices->len;
}

static uint32_t case_of(const struct lane *lane, const struct klog_entry *entry)
{
	bool from_newer_guest =
		entry->pid && entry->pid == lane->target->qemu_pid && lane->hung_boot != lane->boot;

	if (xid_comes_late(entry->xid) && task_now() < lane->hung_until && !from_newer_guest)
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

static void fail_run(const struct arm *arm, const struct klog_entry *entry, const char *when,
		     const char *line)
{
	g_autofree char *signature = g_strconcat("kernel-log:host:", entry->label, NULL);
	g_autofree char *message = g_strdup_printf("the host's log has %s: %s; %s", entry->label,
						   entry->meaning, when);
	char *key = g_strdup_printf("%p %s", (const void *)arm, signature);

	if (count_up(host.repeats, key) <= REPEATS_MAX)
		run_add_finding(host.run, arm, finding_new("kernel-log", signature, message, line));
}

static void give_to_run(const GPtrArray *lanes, struct klog_entry entry, const char *line)
{
	g_autoptr(GString) message = g_string_new(NULL);

	FOR_EACH(struct lane, lane, lanes) {
		klog_excuse(&entry,
			    lane->active ? &lane->active->job->expected : &lane->last_expected);
		lane->host_wants_reset |= entry.class == KLOG_RESET;
		g_string_append_printf(message, "%s%u",
				       lane == lanes->pdata[0] ? "it fits cases " : ", ",
				       case_of(lane, &entry));
	}
	if (entry.class >= KLOG_FAIL)
		fail_run(host.run->phase->arm, &entry, message->str, line);
}

/* Hooks load and unload the driver. At any other time, the line may be about someone else's guest.
 */
static void give_to_no_guest(struct klog_entry entry, const char *line)
{
	g_autofree char *when = NULL;

	if (entry.class < KLOG_FAIL || entry.xid == XID_KILLED)
		return;
	if (host.hook) {
		when = g_strdup_printf("it came during the %s hook", host.hook->name);
		fail_run(host.hook->arm, &entry, when, line);
	} else if (host.warnings++ < WARNINGS_MAX) {
		run_warn(host.run, "the host logged this, which fits no guest of this run: %s",
			 line);
	}
}

static void take_line(const char *source, const char *raw)
{
	g_autoptr(GPtrArray) here = g_ptr_array_new(), named = g_ptr_array_new();
	struct klog_entry entry = klog_classify(raw, &host.patterns);
	g_autofree char *line = text_clean_line(raw, 1024);
	const GPtrArray *fitting;

	FOR_EACH(struct lane, lane, host.run->lanes)
		if (lane->target && runs_here(lane->batch->guest) && !names_another_gpu(lane, line))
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
	else
		give_to_no_guest(entry, line);
}

void hostlog_drain(void)
{
	uint64_t lost = 0;
	const char *line;

	for (int i = 0; host.source && i < DRAIN_LINES && (line = klog_read(&host.kernel, &lost));
	     i++)
		take_line("host", line);
	if (lost && host.warnings++ < WARNINGS_MAX)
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

static bool any_runs_here(const struct request *request)
{
	FOR_EACH(const struct arm, arm, request->arms)
		FOR_EACH(const struct guest, guest, arm->guests)
			if (runs_here(guest))
				return true;
	return false;
}

void hostlog_start(struct run *run)
{
	if (!any_runs_here(run->request))
		return;
	host.run = run;
	host.repeats = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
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

void hostlog_during_hook(const struct hook_call *hook)
{
	hostlog_drain();
	host.hook = hook;
}

void hostlog_record_facts(struct lane *lane)
{
	const struct guest *guest = lane->batch->guest;
	bool here = runs_here(guest);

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
	g_clear_pointer(&host.repeats, g_hash_table_unref);
	memset(&host, 0, sizeof(host));
}
