#include "agent/crew.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "agent/channel.h"
#include "agent/kmsg.h"
#include "agent/loop.h"

#define FOR_EACH(process)                                                                         \
	for (struct process *process = processes; process < processes + JOB_PROCESSES; process++) \
		if (process->step)

struct crew_tally crew_tally;

static struct process processes[JOB_PROCESSES];
static struct crew_setup setup;
static uint64_t started, records, findings;
static bool probed, marks_visible;

void crew_host_connected(void)
{
	probed = marks_visible = false;
}

bool crew_probed(void)
{
	return probed;
}

void crew_begin(const struct crew_setup *new_setup)
{
	setup = *new_setup;
	crew_tally = (struct crew_tally){ 0 };
	started = records = findings = 0;
}

static bool is_check(const struct step *step)
{
	return step->kind >= STEP_CANARY;
}

void crew_report(const char *payload, const struct finding *finding, enum finding_state state)
{
	char signature[256];

	signature_format(signature, sizeof(signature), finding->kind, payload, finding->subject,
			 finding->qualifier);
	report("FINDING job=%lu kind=%s signature=%s provisional=%d refines=%d message=%s detail=%s",
	       setup.job, finding->kind, signature, state == FINDING_PROVISIONAL,
	       state == FINDING_REFINED, finding->message, finding->detail);
	crew_tally.failed = true;
}

static void take_finding(const struct step *step, const struct finding *finding)
{
	if (!is_check(step)) {
		if (findings++ < JOB_METRICS)
			crew_report(step->name, finding, FINDING_FINAL);
		crew_tally.doubt |= !strcmp(step->name, "canary");
	} else if (!crew_tally.check_failed) {
		crew_tally.check_failed = true;
		crew_tally.check_finding = *finding;
	}
}

static void on_finding(struct transcript *transcript, const struct finding *finding)
{
	take_finding(transcript->step, finding);
}

static void on_metric(struct transcript *transcript, const char *name, double value,
		      const char *better)
{
	const struct step *step = transcript->step;
	char full_name[160];

	if (is_check(step) || records++ >= JOB_METRICS)
		return;
	SET_TEXT(full_name, "%s%s%s", step->prefix, *step->prefix ? "." : "", name);
	report("METRIC name=%s value=%g better=%s", full_name, value, better);
}

static void on_record(struct transcript *transcript, const struct record *record)
{
	if (record_is(record, "PROBE") && transcript->step->kind == STEP_PROBE)
		marks_visible = record_u64(record, "visible");
	else if (record_is(record, "FACT") && records++ < JOB_METRICS)
		report("FACT name=%s value=%s", record_text(record, "name"),
		       record_text(record, "value"));
	else if (record_is(record, "NOTE") && !is_check(transcript->step) &&
		 records++ < JOB_METRICS)
		report("NOTE message=%s", record_text(record, "message"));
}

static void cannot_run(const struct step *step, int error)
{
	struct finding finding = { .kind = "setup" };

	SET_TEXT(finding.message, "cannot run %s in the guest: %s", step->name, strerror(error));
	take_finding(step, &finding);
}

void crew_start(struct step *step)
{
	static const struct transcript_handlers handlers = { on_finding, on_metric, on_record };
	/* The probe runs in some cases only, and must not shift the seeds of their steps. */
	uint64_t seed = is_check(step) ? setup.seed : seed_derive(setup.seed, started++);
	struct process *process = processes;
	int error;

	while (process->step && process < processes + JOB_PROCESSES - 1)
		process++;
	step->started_at = loop_now();
	probed |= step->kind == STEP_PROBE;
	error = process->step ? -E2BIG
			      : process_start(process, step, seed, setup.lasting, &handlers);
	if (error) {
		cannot_run(step, -error);
		return;
	}
	kmsg_process_began(process->pid, step);
	report("SPAWN name=%s pid=%d", step->name, process->pid);
}

size_t crew_count(void)
{
	size_t count = 0;

	FOR_EACH(process)
		count++;
	return count;
}

void crew_watch(void)
{
	FOR_EACH(process)
		process_watch(process);
}

void crew_reaped(pid_t pid, int status)
{
	FOR_EACH(process) {
		if (process->pid == pid && !process->exited) {
			process->exited = true;
			process->status = status;
		}
	}
}

static enum verdict judge(struct process *process)
{
	int error = process_exec_error(process);

	if (error) {
		cannot_run(process->step, error);
		return VERDICT_ERROR;
	}
	if (process->killed && WIFSIGNALED(process->status) && WTERMSIG(process->status) == SIGKILL)
		return transcript_judge_killed(&process->transcript);
	return transcript_judge(&process->transcript, process->status);
}

struct step *crew_collect(void)
{
	FOR_EACH(process) {
		struct step *step = process->step;
		enum verdict verdict;

		if (!process->exited)
			continue;
		process_drain(process);
		verdict = judge(process);
		report("EXIT name=%s pid=%d verdict=%s", step->name, process->pid,
		       verdict_name(verdict));
		if (!is_check(step)) {
			crew_tally.passed += verdict == VERDICT_PASS;
			crew_tally.skipped += verdict == VERDICT_SKIP;
			crew_tally.program_skipped |=
				verdict == VERDICT_SKIP && step->kind == STEP_PROGRAM;
		}
		process_kill(process); /* what it left in its group */
		process_release(process);
		return step;
	}
	return NULL;
}

static bool is_overdue(const struct process *process, struct stall *stall)
{
	const struct step *step = process->step, *overdue = step_overdue(step, loop_now());
	struct finding *finding = &stall->finding;

	*stall = (struct stall){ .finding.kind = "timeout", .stream = RECORDER_NO_STREAM };
	if (overdue)
		SET_TEXT(finding->message, "%s was still running at the deadline of %g s",
			 step->name, (double)overdue->timeout_ms / 1000);
	else if (!process->recorder && step->stall_ms &&
		 loop_now() - process->output_at >= step->stall_ms)
		SET_TEXT(finding->message, "%s printed nothing for %g s", step->name,
			 (double)step->stall_ms / 1000);
	else
		return false;
	if (process->recorder) {
		finding_add_activity(finding, process->recorder);
		recorder_describe(process->recorder, finding->detail, sizeof(finding->detail));
	} else if (*process->transcript.last_line) {
		SET_TEXT(finding->detail, "its last line: %s", process->transcript.last_line);
	}
	return true;
}

static bool is_stalled(struct process *process, struct stall *stall)
{
	const struct stall_rules rules = {
		.stall_ms = process->step->stall_ms,
		.slow_ms = job_slow_ms(process->step->stall_ms),
		.time_scale = setup.time_scale,
		.marks_visible = marks_visible,
	};

	return process->recorder &&
	       stall_check(&process->watch, process->recorder, &rules, loop_now(), stall);
}

/* `kill_after` counts from a payload's first completion, so that it is busy when it is killed. */
static void kill_if_due(struct process *process)
{
	const struct step *step = process->step;

	if (!process->busy_at && (!process->recorder || recorder_progress(process->recorder)))
		process->busy_at = loop_now();
	if (!step->kill_after_ms || process->killed || !process->busy_at ||
	    loop_now() - process->busy_at < step->kill_after_ms)
		return;
	report("KILLED");
	kmsg_killed();
	process_kill(process);
}

/* Its finding waits, as a crash would outrank it; but the host may not stay to hear that. */
static void warn_of_failure_line(struct process *process)
{
	if (process->warned || !*process->transcript.failure_line || is_check(process->step))
		return;
	process->warned = true;
	report("FAILING name=%s line=%s", process->step->name, process->transcript.failure_line);
}

bool crew_find_hang(struct hang *hang)
{
	FOR_EACH(process) {
		if (process->exited)
			continue;
		kill_if_due(process);
		warn_of_failure_line(process);
		if (channel_congested())
			process->output_at = loop_now();
		if (!is_stalled(process, &hang->stall) && !is_overdue(process, &hang->stall))
			continue;
		hang->process = process;
		process_drain(process);
		transcript_cut_short(&process->transcript);
		if (is_check(process->step))
			take_finding(process->step, &hang->stall.finding);
		return true;
	}
	return false;
}

void crew_report_progress(void)
{
	FOR_EACH(process) {
		char text[128] = "";

		if (process->recorder)
			recorder_describe(process->recorder, text, sizeof(text));
		report("PROGRESS name=%s text=%s", process->step->name, text);
		return;
	}
}

void crew_report_kept(const struct process *besides)
{
	FOR_EACH(process) {
		char text[256];

		if (process == besides || process->exited)
			continue;
		SET_TEXT(text, "kept: %s is still running; kill -9 %d ends it", process->step->name,
			 process->pid);
		report("NOTE message=%s", text);
	}
}

void crew_kill(void)
{
	if (!crew_count())
		return;
	report("KILLED");
	kmsg_killed();
	FOR_EACH(process)
		process_kill(process);
}

void crew_release(void)
{
	FOR_EACH(process) {
		process_drain(process);
		transcript_cut_short(&process->transcript);
		process_release(process);
	}
}
