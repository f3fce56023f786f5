/*
 * A job moves through phases. Each has a function that is called on every turn of the loop and
 * never waits, and each ends by a deadline or with the host's leaving.
 *
 *   probe -> steps -> [poll -> evidence ->] held -> [nudge ->] sweep -> [canary -> listen ->] done
 *
 * A sweep kills whatever is left, and comes after every phase that ran a process.
 */
#include "agent/job.h"

#include <string.h>

#include "agent/channel.h"
#include "agent/children.h"
#include "agent/crew.h"
#include "agent/evidence.h"
#include "agent/kmsg.h"
#include "agent/loop.h"
#include "agent/output.h"
#include "agent/store.h"

#define POLL_MS 1000
#define EVIDENCE_MS 3000
#define NUDGE_MS 500
#define KILL_MS 5000
#define PROGRESS_MS 250

typedef void phase(void);

static struct steps steps;
static struct {
	phase *phase; /* NULL when idle */
	phase *after_sweep;
	uint64_t deadline, progress_due;
	struct crew_setup setup;
	uint64_t late_xid_ms;
	bool open, keep, hold, check_only;
	int load_error;

	struct hang hang;
	uint64_t progress_before_nudge;
	bool probe_hung, unkillable, canary_failed;
	struct finding probe_finding;
} job;
static bool kept;

static phase run_steps, after_steps, sweep;

static void enter(phase *next, uint64_t limit_ms)
{
	job.phase = next;
	job.deadline = loop_now() + (uint64_t)((double)limit_ms * job.setup.time_scale);
}

static bool time_is_up(void)
{
	return loop_now() >= job.deadline;
}

static void note(const char *text)
{
	report("NOTE message=%s", text);
}

static void sweep_then(phase *next)
{
	crew_kill();
	crew_release();
	evidence_stop();
	job.hang.process = NULL;
	job.after_sweep = next;
	enter(sweep, KILL_MS);
}

static void sweep(void)
{
	struct finding finding = { .kind = "timeout", .subject = "exit" };

	if (children_kill()) {
		if (!time_is_up())
			return;
		job.unkillable = true;
		SET_TEXT(finding.message, "process %d outlived SIGKILL: it is stuck in the kernel",
			 children_give_up());
		crew_report("", &finding, FINDING_FINAL);
	}
	job.phase = job.after_sweep;
}

static void go_idle(void)
{
	if (!job.open)
		store_end_case();
	job.phase = NULL;
}

static void finish(void)
{
	bool failed;

	kmsg_drain();
	output_flush();
	failed = crew_tally.failed || kmsg_worst() >= KLOG_FAIL;
	report("DONE job=%lu verdict=%s unkillable=%d healthy=%d", job.setup.job,
	       verdict_name(failed				  ? VERDICT_FAIL
			    : crew_tally.passed || job.check_only ? VERDICT_PASS
								  : VERDICT_SKIP),
	       job.unkillable, !job.unkillable && !job.canary_failed);
	if (kept)
		job.phase = NULL;
	else
		go_idle();
}

static void listen_for_xid(void)
{
	if (time_is_up() || kmsg_saw_late_xid())
		finish();
}

static void conclude(void)
{
	if (!job.canary_failed && !job.unkillable) {
		finish();
		return;
	}
	report("BUSY phase=listen");
	job.phase = listen_for_xid;
	job.deadline = loop_now() + (job.check_only ? 0 : job.late_xid_ms);
}

/* Returns true once the canary or the probe has ended or hung. */
static bool check_is_over(void)
{
	struct hang hang;

	return crew_collect() || !crew_count() || crew_find_hang(&hang);
}

static void start_check(struct step *step, phase *next)
{
	report("BUSY phase=%s", step->name);
	crew_tally.check_failed = false;
	crew_start(step);
	job.phase = next;
}

static void run_canary(void)
{
	const struct finding *finding = &crew_tally.check_finding;
	struct finding later;

	if (!check_is_over())
		return;
	job.canary_failed = crew_tally.check_failed && kind_verdict(finding->kind) == VERDICT_FAIL;
	if (!crew_tally.check_failed) {
		note("the GPU passed the canary afterwards");
	} else if (crew_tally.failed) {
		later = *finding;
		SET_TEXT(later.message, "%s: %s",
			 job.canary_failed ? "the GPU failed the canary afterwards"
					   : "the canary could not run",
			 finding->message);
		if (job.canary_failed)
			crew_report("canary", &later, FINDING_FINAL);
		else
			note(later.message);
	} else {
		if (crew_tally.program_skipped)
			note("the program skipped, and a skip stands only if the canary passes");
		crew_report("canary", finding, FINDING_FINAL);
	}
	sweep_then(conclude);
}

static void check_gpu(void)
{
	struct step *canary = steps_find(&steps, STEP_CANARY);

	kmsg_drain();
	if (canary && (crew_tally.doubt || crew_tally.program_skipped || job.unkillable ||
		       job.check_only || kmsg_worst() == KLOG_RESET))
		start_check(canary, run_canary);
	else
		conclude();
}

static void await_nudge(void)
{
	const struct process *process = job.hang.process;
	bool freed = process->exited ||
		     recorder_progress(process->recorder) != job.progress_before_nudge;

	if (!freed && !time_is_up())
		return;
	note(freed ? "one more operation on the stream freed it"
		   : "one more operation on the stream did not free it");
	sweep_then(check_gpu);
}

static void nudge(void)
{
	struct process *process = job.hang.process;

	if (!process || job.hang.stall.stream == RECORDER_NO_STREAM) {
		sweep_then(check_gpu);
	} else if (recorder_progress(process->recorder) != job.progress_before_nudge) {
		note("it came free by itself after the limit");
		sweep_then(check_gpu);
	} else {
		process_ask(process, REQUEST_NUDGE, job.hang.stall.stream);
		enter(await_nudge, NUDGE_MS);
	}
}

static void held(void)
{
}

static void show_failure(void)
{
	const struct process *process = job.hang.process;

	output_flush();
	report("FAILED pid=%d folder=%s", process ? process->pid : 0, store_path());
	if (job.keep) {
		kept = true;
		crew_report_kept(process);
		crew_release();
		finish();
	} else {
		job.phase = job.hold ? held : nudge;
	}
}

void job_proceed(const struct record *proceed)
{
	if (job.phase == held)
		job.phase = nudge;
}

static void await_evidence(void)
{
	if (!evidence_done() && !time_is_up())
		return;
	if (!evidence_done())
		note("reading the state of its threads blocked too");
	evidence_stop();
	show_failure();
}

static void gather_evidence(void)
{
	evidence_start();
	enter(await_evidence, EVIDENCE_MS);
}

static void await_poll(void)
{
	struct process *process = job.hang.process;
	uint32_t reply = process->recorder->poll_reply;

	if (reply == REPLY_NONE && !time_is_up())
		return;
	if (reply == REPLY_COMPLETE)
		stall_to_lost_wakeup(&job.hang.stall, process->recorder);
	crew_report(process->step->name, &job.hang.stall.finding, FINDING_REFINED);
	gather_evidence();
}

static void take_hang(void)
{
	struct process *process = job.hang.process;
	const struct stall *stall = &job.hang.stall;

	crew_tally.doubt = true;
	kmsg_job_hung(loop_now() + job.late_xid_ms);
	crew_report(process->step->name, &stall->finding,
		    stall->sleeping ? FINDING_PROVISIONAL : FINDING_FINAL);
	if (process->recorder)
		job.progress_before_nudge = recorder_progress(process->recorder);
	if (stall->sleeping) {
		process_ask(process, REQUEST_POLL, stall->stream);
		enter(await_poll, POLL_MS);
	} else {
		gather_evidence();
	}
}

static void after_steps(void)
{
	kmsg_drain();
	if (job.probe_hung && !crew_tally.failed) {
		crew_tally.doubt = true;
		crew_report("probe", &job.probe_finding, FINDING_FINAL);
	}
	if (crew_tally.failed || kmsg_worst() >= KLOG_FAIL)
		show_failure();
	else
		check_gpu();
}

static void start_ready_steps(void)
{
	struct step *step;

	while (!crew_tally.failed && (step = steps_take_ready(&steps, loop_now())))
		crew_start(step);
	job.phase = crew_count() ? run_steps : after_steps;
}

static void run_steps(void)
{
	struct step *step;
	bool ended = false;

	while ((step = crew_collect())) {
		steps_done(&steps, step, loop_now());
		ended = true;
	}
	if (ended && crew_tally.failed)
		show_failure();
	else if (!crew_count())
		sweep_then(start_ready_steps);
	else if (crew_find_hang(&job.hang))
		take_hang();
	else if (ended)
		start_ready_steps();
}

static void begin_steps(void)
{
	steps_start(&steps, loop_now());
	report("BUSY phase=steps");
	start_ready_steps();
}

/* The steps will say more about a broken GPU, so the probe's hang counts only if they pass. */
static void run_probe(void)
{
	if (!check_is_over())
		return;
	job.probe_hung = crew_tally.check_failed && kind_is_hang(crew_tally.check_finding.kind);
	job.probe_finding = crew_tally.check_finding;
	sweep_then(begin_steps);
}

static void begin(void)
{
	struct step *probe = steps_find(&steps, STEP_PROBE);
	struct finding finding = { .kind = "setup" };

	kmsg_drain();
	job.unkillable = false;
	crew_begin(&job.setup);
	kmsg_job_began(job.setup.job, "");
	output_reset();
	if (job.load_error) {
		SET_TEXT(finding.message, "cannot set the case up in the guest: %s",
			 strerror(-job.load_error));
		crew_report("", &finding, FINDING_FINAL);
		finish();
	} else if (probe && !crew_probed()) {
		start_check(probe, run_probe);
	} else {
		begin_steps();
	}
}

void job_open(const struct record *record)
{
	crew_kill();
	crew_release();
	kept = false;
	job = (typeof(job)){
		.open = true,
		.setup.job = record_u64(record, "id"),
		.setup.seed = record_u64(record, "seed"),
		.setup.lasting = record_u64(record, "keep"),
		.keep = record_u64(record, "keep"),
		.hold = record_u64(record, "hold"),
		.check_only = record_u64(record, "check_only"),
		.late_xid_ms = record_u64(record, "late_xid_ms"),
		.load_error = store_new_case(),
	};
	if (!parse_number(record_text(record, "time_scale"), &job.setup.time_scale))
		job.setup.time_scale = 1;
	steps_clear(&steps);
}

void job_add_file(const struct record *file)
{
	if (job.open && !job.load_error)
		job.load_error = store_place(record_text(file, "hash"), record_text(file, "name"));
}

void job_add_step(const struct record *step)
{
	if (job.open && !job.load_error)
		job.load_error = steps_add(&steps, step);
}

void job_start(const struct record *start)
{
	if (!job.open)
		return;
	job.open = false;
	sweep_then(begin);
}

void job_abandon(void)
{
	job.open = false;
	job.setup.time_scale = 1;
	if (!kept)
		sweep_then(go_idle);
}

void job_tick(void)
{
	phase *before;

	do {
		before = job.phase;
		if (before)
			before();
	} while (job.phase != before);

	if (job.phase == run_steps && loop_now() >= job.progress_due) {
		job.progress_due = loop_now() + PROGRESS_MS;
		crew_report_progress();
	}
	if (!channel_congested()) {
		crew_watch();
		evidence_watch();
	}
}

bool job_idle(void)
{
	return !job.phase;
}

bool job_kept(void)
{
	return kept;
}
