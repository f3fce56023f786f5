#include "agent/kmsg.h"

#include <string.h>

#include "agent/channel.h"
#include "agent/finding.h"
#include "agent/loop.h"
#include "protocol/verdict.h"

#define PLAIN_LINES 2000 /* for each job; lines with a meaning have as many again */
#define DRAIN_LINES 4096

struct owner {
	uint64_t job; /* 0 before the first */
	pid_t pid;
	char name[64];
	struct xid_set expected;
};

static struct klog_reader reader;
static int open_error;
static struct klog_patterns patterns;
static struct owner current, hung, recent[256];
static size_t recent_count;
static uint64_t hung_until, lines[2];
static enum klog_class worst;
static bool saw_late_xid, wants_backlog, has_host;

void kmsg_init(bool backlog)
{
	open_error = klog_open(&reader, backlog);
	wants_backlog = backlog;
}

void kmsg_host_connected(void)
{
	uint64_t lost;

	while (!wants_backlog && !open_error && klog_read(&reader, &lost))
		;
	wants_backlog = false;
	has_host = true;
	klog_patterns_clear(&patterns);
	memset(recent, 0, sizeof(recent));
	hung_until = 0;
	kmsg_job_began(0, "");
	report("FACT name=kernel_log value=%s", open_error ? "not read" : "read");
}

int kmsg_add_pattern(const struct record *record)
{
	return klog_patterns_add(&patterns, record_text(record, "regex"),
				 record_u64(record, "ignore"));
}

static const struct owner *owner_of(const struct klog_entry *entry)
{
	for (size_t age = 1; entry->pid && age <= ARRAY_SIZE(recent); age++) {
		const struct owner *owner = &recent[(recent_count - age) % ARRAY_SIZE(recent)];

		if (owner->pid == (pid_t)entry->pid)
			return owner;
	}
	return xid_comes_late(entry->xid) && loop_now() < hung_until ? &hung : &current;
}

static void take_line(const char *line)
{
	struct klog_entry entry = klog_classify(line, &patterns);
	const struct owner *owner = owner_of(&entry);
	bool is_current = owner->job == current.job;
	char signature[160], message[256];

	klog_excuse(&entry, is_current ? &current.expected : &owner->expected);
	if (is_current && entry.class > worst)
		worst = entry.class;
	saw_late_xid |= xid_comes_late(entry.xid);
	if (++lines[entry.class >= KLOG_FAIL] > PLAIN_LINES)
		return;
	report("KLOG job=%lu class=%s xid=%u meaning=%s text=%s", owner->job,
	       klog_class_name(entry.class), entry.xid, entry.meaning, line);
	if (entry.class < KLOG_FAIL || !owner->job)
		return;
	signature_format(signature, sizeof(signature), "kernel-log", owner->name, entry.label, "");
	SET_TEXT(message, "the guest's kernel log has %s: %s", entry.label, entry.meaning);
	report("FINDING job=%lu kind=kernel-log signature=%s message=%s detail=%s", owner->job,
	       signature, message, line);
}

void kmsg_drain(void)
{
	uint64_t lost = 0;
	const char *line;
	char note[96];

	for (int i = 0; i < DRAIN_LINES && !open_error && (line = klog_read(&reader, &lost)); i++)
		take_line(line);
	if (lost) {
		SET_TEXT(note, "%lu lines of the guest's kernel log were overwritten: not read",
			 lost);
		report("NOTE message=%s", note);
	}
}

static void on_lines(void *unused)
{
	kmsg_drain();
}

void kmsg_watch(void)
{
	if (has_host)
		loop_watch(reader.fd, POLLIN, on_lines, NULL);
}

void kmsg_job_began(uint64_t job, const char *name)
{
	current = (struct owner){ .job = job };
	SET_TEXT(current.name, "%s", name);
	worst = KLOG_NONE;
	lines[0] = lines[1] = 0;
	saw_late_xid = false;
}

void kmsg_process_began(pid_t pid, const struct step *step)
{
	if (step->kind < STEP_CANARY)
		SET_TEXT(current.name, "%s", step->name);
	for (size_t i = 0; i < ARRAY_SIZE(step->expected.bits); i++)
		current.expected.bits[i] |= step->expected.bits[i];
	current.pid = pid;
	recent[recent_count++ % ARRAY_SIZE(recent)] = current;
}

void kmsg_killed(void)
{
	xid_set_add(&current.expected, XID_KILLED);
	for (size_t i = 0; i < ARRAY_SIZE(recent); i++)
		if (recent[i].job == current.job)
			xid_set_add(&recent[i].expected, XID_KILLED);
}

void kmsg_job_hung(uint64_t until)
{
	hung = current;
	hung_until = until;
}

enum klog_class kmsg_worst(void)
{
	return worst;
}

bool kmsg_saw_late_xid(void)
{
	return saw_late_xid;
}
