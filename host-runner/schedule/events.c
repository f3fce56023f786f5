/*
 * What a guest says, with a handler for each record. They run from the event loop and never wait.
 * A broken guest may say anything, in any order and without end, so all that is kept is bounded.
 */
#include <string.h>

#include "host-runner/base/task.h"
#include "host-runner/schedule/lane.h"
#include "protocol/job.h"

#define FINDINGS_MAX 64
#define NOTES_MAX 32
#define LOG_ENTRIES_MAX 64
#define METRICS_MAX 256
#define GUEST_FACTS_MAX 64
#define LATE_RECORDS_MAX 64
#define EXTENSIONS_MAX 4
#define REFINE_MS 100
#define AFTERMATH_MS 20000 /* what the agent may take beyond a deadline, before its time scale */

static void add_event(struct lane *lane, const char *source, const char *text)
{
	g_autofree char *clean = text_clean_line(text, 1024);

	if (lane->active)
		casebook_event(&lane->active->book, source, clean);
}

void lane_show_failure(struct lane *lane)
{
	struct active_case *active = lane->active;

	active->show_at = 0;
	casebook_flush(&active->book);
	terminal_case(active->result, &active->shown, NULL);
}

/* Repeats must not crowd out another failure. */
static bool has_room(const struct result *result, const struct finding *finding)
{
	FOR_EACH(const struct finding, earlier, result->findings)
		if (!strcmp(earlier->signature, finding->signature))
			return result->findings->len < FINDINGS_MAX / 2;
	return result->findings->len < FINDINGS_MAX;
}

static void add_to_active(struct lane *lane, struct finding *finding)
{
	struct active_case *active = lane->active;
	struct result *result = active->result;

	add_event(lane, "finding", finding->message);
	if (!has_room(result, finding)) {
		finding_free(finding);
		return;
	}
	if (!result->findings->len ||
	    kind_rank(finding->kind) > kind_rank(result_finding(result)->kind))
		result->seconds =
			active->began_at ? (double)(task_now() - active->began_at) / 1000 : 0;
	result_add_finding(result, finding);
	if (kind_is_hang(finding->kind)) {
		lane->hung_id = result->id;
		lane->hung_boot = lane->boot;
		lane->hung_until = task_now() + active->job->late_xid_ms;
		lane->hung_now = true;
		if (finding != active->provisional && !active->is_check)
			lane_show_failure(lane);
	}
	if (!active->is_check)
		run_journal_partial(lane->run, active->planned, result);
}

void lane_add_evidence(struct lane *lane, uint32_t id, struct finding *finding,
		       const struct log_entry *entry)
{
	const struct planned *planned = &lane->recent[id % LANE_RECENT];
	g_autoptr(Result) later = NULL;

	/* Evidence about a case too old to amend must still fail something. */
	if (lane->active && (id == lane->active->planned->id || !id || planned->id != id)) {
		if (entry && lane->active->result->log_entries->len < LOG_ENTRIES_MAX)
			result_add_log_entry(lane->active->result, entry);
		if (finding)
			add_to_active(lane, finding);
		return;
	}
	planned = planned->id == id && id ? planned : &lane->recent[lane->last_id % LANE_RECENT];
	if (!planned->id ||
	    (*(finding ? &lane->late_findings : &lane->late_notes))++ >= LATE_RECORDS_MAX) {
		g_clear_pointer(&finding, finding_free);
		return;
	}
	later = run_new_result(lane->run, planned);
	if (entry)
		result_add_log_entry(later, entry);
	if (finding)
		result_add_finding(later, finding);
	run_amend(lane->run, planned, later);
}

static void on_finding(struct lane *lane, const struct record *record)
{
	struct finding *finding =
		finding_new(record_text(record, "kind"), record_text(record, "signature"),
			    record_text(record, "message"), record_text(record, "detail"));
	struct active_case *active = lane->active;

	if (active && active->provisional && record_u64(record, "refines")) {
		struct finding replaced = *active->provisional;

		*active->provisional = *finding;
		*finding = replaced;
		if (active->shown.heading && strcmp(finding->kind, active->provisional->kind))
			case_note(active, "it is a %s: %s", active->provisional->kind,
				  active->provisional->message);
		finding_free(finding);
		active->provisional = NULL;
		active->result->verdict = kind_verdict(result_finding(active->result)->kind);
		lane_show_failure(lane);
		return;
	}
	if (active && record_u64(record, "provisional") &&
	    record_u64(record, "job") == active->planned->id && has_room(active->result, finding)) {
		active->provisional = finding;
		active->show_at = task_now() + REFINE_MS;
	}
	lane_add_evidence(lane, record_u64(record, "job"), finding, NULL);
}

static void on_failing(struct lane *lane, const struct record *record)
{
	const char *name = record_text(record, "name");
	g_autofree char *signature = g_strconcat("reported:", name, NULL);
	g_autofree char *message =
		g_strconcat(name, " printed: ", record_text(record, "line"), NULL);

	if (!lane->active->failing)
		lane->active->failing = finding_new("reported", signature, message, NULL);
}

static void on_kernel_line(struct lane *lane, const struct record *record)
{
	struct log_entry entry = { record_u64(record, "xid"), (char *)"guest",
				   (char *)record_text(record, "class"),
				   (char *)record_text(record, "meaning"),
				   (char *)record_text(record, "text") };

	add_event(lane, "kernel", entry.line);
	if (!strcmp(entry.class, "none"))
		return;
	if (record_u64(record, "job"))
		lane_add_evidence(lane, record_u64(record, "job"), NULL, &entry);
	else if (lane->active)
		case_note(lane->active, "before the case, the guest's kernel logged: %s",
			  entry.line);
}

static void on_fact(struct lane *lane, const struct record *record)
{
	const char *name = record_text(record, "name"), *value = record_text(record, "value");

	if (g_hash_table_size(lane->guest_facts) >= GUEST_FACTS_MAX)
		return;
	g_hash_table_insert(lane->guest_facts, g_strdup(name), text_clean_line(value, 256));
	run_add_fact(lane->run, lane->batch->guest->name, lane->batch->arm, name, value);
}

static void on_note(struct lane *lane, const struct record *record)
{
	case_note(lane->active, "%s", record_text(record, "message"));
	if (lane->active->shown.heading)
		lane_show_failure(lane);
}

static const char *direction_of(const struct scenario *scenario, const char *name)
{
	FOR_EACH(const struct step, step, scenario->leaves) {
		bool prefixed = step->name && g_str_has_prefix(name, step->name) &&
				name[strlen(step->name)] == '.';
		const char *direction =
			settings_get(step->better, prefixed ? name + strlen(step->name) + 1 : name);

		if (direction)
			return direction;
	}
	return NULL;
}

static void on_metric(struct lane *lane, const struct record *record)
{
	g_autofree char *name = text_clean_line(record_text(record, "name"), 160);
	struct active_case *active = lane->active;
	GArray *samples = g_hash_table_lookup(active->samples, name);
	double value;

	if (!parse_number(record_text(record, "value"), &value) ||
	    (!samples && active->result->metrics->len >= METRICS_MAX))
		return;
	if (!samples) {
		result_add_metric(active->result, record_text(record, "name"), value,
				  direction_of(active->planned->cell->scenario, name)
					  ?: record_text(record, "better"));
		samples = g_array_new(false, false, sizeof(double));
		g_hash_table_insert(active->samples, g_steal_pointer(&name), samples);
	}
	if (samples->len < JOB_METRICS)
		g_array_append_val(samples, value);
}

static void on_process(struct lane *lane, const struct record *record)
{
	g_autofree char *text = g_strdup_printf(
		"%.64s (pid %u) %s%.16s", record_text(record, "name"),
		(unsigned int)record_u64(record, "pid"),
		record_is(record, "SPAWN") ? "started" : "ended: ", record_text(record, "verdict"));

	add_event(lane, "agent", text);
}

static void on_killed(struct lane *lane, const struct record *record)
{
	xid_set_add(&lane->active->job->expected, XID_KILLED);
	add_event(lane, "agent", "sent SIGKILL");
}

static void on_evidence(struct lane *lane, const struct record *record)
{
	g_autofree char *text = text_clean(record_text(record, "text"), -1);

	logfile_write(&lane->active->book.logs[LOG_EVIDENCE], text);
}

static void on_progress(struct lane *lane, const struct record *record)
{
	g_autofree char *name = text_clean_line(record_text(record, "name"), 64);
	g_autofree char *text = text_clean_line(record_text(record, "text"), 128);
	const struct result *result = lane->active->result;

	casebook_flush(&lane->active->book);
	terminal_progress("[%lu/%lu] %s  %s  %.0f s  %s%s%s", lane->run->cases_ended + 1,
			  max_u64(lane->run->cases_owned, lane->run->cases_ended + 1),
			  result->guest, result->scenario,
			  (double)(task_now() - lane->active->began_at) / 1000, name,
			  *text ? ": " : "", text);
}

/* The agent names each long phase as it begins, and gets the time that the host allows for it. */
static void on_busy(struct lane *lane, const struct record *record)
{
	const char *phase = record_text(record, "phase");
	struct active_case *active = lane->active;
	uint64_t limit_ms = job_check_ms(active->job->stall_ms);

	if (active->extensions++ >= EXTENSIONS_MAX)
		return;
	if (!strcmp(phase, "steps")) {
		active->began_at = task_now();
		limit_ms = active->job->timeout_ms;
	} else if (!strcmp(phase, "listen")) {
		limit_ms = active->job->late_xid_ms;
		terminal_progress("listening up to %g s for a late Xid", (double)limit_ms / 1000);
	}
	active->deadline =
		task_now() + limit_ms + (uint64_t)(AFTERMATH_MS * lane->batch->guest->time_scale);
}

static void on_failed(struct lane *lane, const struct record *record)
{
	struct active_case *active = lane->active;

	if (active->guest_folder)
		return;
	active->failure_waits = true;
	active->failed_pid = record_u64(record, "pid");
	active->guest_folder = text_clean_line(record_text(record, "folder"), 256);
}

static void on_done(struct lane *lane, const struct record *record)
{
	struct active_case *active = lane->active;

	if (!active->began_at || record_u64(record, "job") != active->planned->id)
		return;
	active->done = true;
	active->healthy = record_u64(record, "healthy");
	active->result->unkillable = record_u64(record, "unkillable");
	active->agent_verdict = verdict_parse(record_text(record, "verdict"));
}

static void on_record(void *context, const struct record *record)
{
	static const struct {
		const char *tag;
		void (*handle)(struct lane *lane, const struct record *record);
		bool any_time;
	} handlers[] = {
		{ "FINDING", on_finding, true },
		{ "KLOG", on_kernel_line, true },
		{ "FACT", on_fact, true },
		{ "FAILING", on_failing },
		{ "NOTE", on_note },
		{ "METRIC", on_metric },
		{ "SPAWN", on_process },
		{ "EXIT", on_process },
		{ "KILLED", on_killed },
		{ "EVIDENCE", on_evidence },
		{ "PROGRESS", on_progress },
		{ "BUSY", on_busy },
		{ "FAILED", on_failed },
		{ "DONE", on_done },
	};
	struct lane *lane = context;

	for (size_t i = 0; i < ARRAY_SIZE(handlers); i++)
		if (record_is(record, handlers[i].tag) &&
		    (handlers[i].any_time || (lane->active && lane->active->began_at)))
			handlers[i].handle(lane, record);
}

static void on_bytes(void *context, const struct frame *frame)
{
	struct lane *lane = context;

	if (lane->active && frame->type == FRAME_OUTPUT)
		casebook_output(&lane->active->book, frame->body, frame->length);
}

static void on_log(void *lane, const char *source, const char *text)
{
	add_event(lane, source, text);
}

const struct target_handlers lane_handlers = { { on_record, on_bytes }, on_log };

void case_note(struct active_case *active, const char *format, ...)
{
	g_autofree char *text = NULL, *clean = NULL;
	GPtrArray *notes = active->result->notes;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	clean = text_clean_line(text, 1024);
	casebook_event(&active->book, "note", clean);
	if (notes->len < NOTES_MAX &&
	    !g_ptr_array_find_with_equal_func(notes, clean, g_str_equal, NULL))
		g_ptr_array_add(notes, g_steal_pointer(&clean));
}
