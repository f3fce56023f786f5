/*
 * A guest cannot see the instant at which it was stopped, since its clocks may stop with it. So the
 * host sends ACTED while the guest still stands, and that is the first thing that the agent reads
 * afterwards. The action met work if one process had some on both sides of that moment. Each side
 * is a short window, as a busy program also checks its results between launches.
 */
#include "agent/actions.h"

#include "agent/channel.h"
#include "agent/job.h"
#include "agent/kmsg.h"
#include "agent/loop.h"
#include "agent/metrics.h"
#include "agent/output.h"
#include "agent/step-processes.h"
#include "agent/store.h"
#include "protocol/clock.h"

#define WORK_WINDOW_MS 200 /* before the time scale */

#define FOR_EACH_RECORDED(step)                                                    \
	for (struct step_process *step = NULL; (step = step_process_after(step));) \
		if (step->process.recorder || step->trace.traced.in_use)
/* The canary and the probe are no work to be met. */
#define FOR_EACH_WORKER(step)   \
	FOR_EACH_RECORDED(step) \
	if (!step->quiet)

static struct action_notice notice;
static struct {
	uint64_t watch; /* the id to answer, or 0 */
	bool acting, holds;
	bool met;
	uint64_t met_due;  /* until when work still counts as met; 0 once the host has been told */
	uint64_t cut_at;   /* when the host asked, or 0 */
	uint64_t ended_ns; /* 0 once some work has completed since */
} action;

static uint64_t window_ms(void)
{
	return (uint64_t)(WORK_WINDOW_MS * job_time_scale());
}

static bool is_attentive(void)
{
	return action.watch || action.acting || action.met_due || action.cut_at || action.ended_ns;
}

static bool has_work_in_flight(const struct step_process *step)
{
	const struct recorder *recorder = step->process.recorder;

	if (!recorder)
		return traced_has_work(&step->trace.traced);
	for (uint32_t stream = 0; stream < RECORDER_STREAMS; stream++)
		if (recorder_last_finished(recorder, stream) < recorder->streams[stream].submitted)
			return true;
	return false;
}

/* Returns whether it has work in flight, or has had some since the last look. */
static bool look_at(struct step_process *step)
{
	struct work_counts work = step_process_work(step);
	uint64_t count = work.submitted + work.finished;
	bool sets_up =
		step->process.recorder && work.submitted <= step->process.recorder->setup_ops;
	bool works = !step->process.exited && !step->stalled && !sets_up &&
		     (count != step->work.count || (is_attentive() && has_work_in_flight(step)));

	step->work.count = count;
	if (works)
		step->work.seen_at = loop_now();
	return works;
}

void actions_reset(void)
{
	action = (typeof(action)){ 0 };
	loop_expect_gap(false);
}

void action_watch(const struct record *watch)
{
	FOR_EACH_WORKER(step)
	look_at(step);
	action.watch = record_u64(watch, "id");
}

static void give_notice(const struct record *record, uint32_t *count)
{
	SET_TEXT(notice.name, "%s", record_text(record, "name"));
	store_give_notice(&notice);
	++*count;
	store_give_notice(&notice);
}

void action_begin(const struct record *acting)
{
	action.acting = true;
	action.holds = record_u64(acting, "holds");
	action.met = false;
	action.ended_ns = 0;
	give_notice(acting, &notice.begun);
	if (action.holds)
		channel_expect_gap();
	loop_expect_gap(true);
	FOR_EACH_WORKER(step)
	look_at(step);
	report("READY");
}

void action_end(const struct record *acted)
{
	bool was_command = action.acting && !action.holds;

	channel_mend();
	loop_expect_gap(false);
	action.acting = false;
	action.met_due = loop_now() + (action.holds ? window_ms() : 0);
	if (!record_u64(acted, "done"))
		return;
	give_notice(acted, &notice.ended);
	action.ended_ns = monotonic_ns();
	FOR_EACH_WORKER(step)
	{
		step->work.before_gap =
			step->work.seen_at && loop_now() - step->work.seen_at <= window_ms();
		step->work.progress_at_gap = step_process_work(step).finished;
		/* Work since the last look met a command, but may all have come before a stop. */
		action.met |= look_at(step) && was_command;
	}
}

void action_cut(const struct record *cut)
{
	FOR_EACH_WORKER(step)
	look_at(step);
	action.cut_at = loop_now();
}

/* A process that stands still is left to its stall clock, and the host then hears of that. */
static void prepare_cut(void)
{
	struct step_process *step = NULL;
	bool all_move = true, any_stalled = false;

	while ((step = step_process_after(step))) {
		step_process_cut_if_failed(step);
		all_move &= step_process_may_be_cut(step, action.cut_at);
		any_stalled |= step->stalled;
	}
	if ((!all_move && !any_stalled) || !kmsg_drain())
		return;
	while (!any_stalled && (step = step_process_after(step)))
		step_process_report_cut(step, step->work.seen_at == loop_now());
	output_flush();
	metrics_flush();
	report("CUT_READY");
	action.cut_at = 0;
}

static void time_completion(const struct step_process *step)
{
	if (!action.ended_ns || step_process_work(step).finished == step->work.progress_at_gap)
		return;
	report("COMPLETED us=%lu", (monotonic_ns() - action.ended_ns) / 1000);
	action.ended_ns = 0;
}

/* A command meets any work that there is while it runs. */
static bool is_met_by(const struct step_process *step)
{
	return action.holds ? action.met_due && step->work.before_gap : action.acting;
}

void actions_tick(void)
{
	bool busy = false;

	FOR_EACH_WORKER(step)
	{
		bool works = look_at(step);

		busy |= works;
		action.met |= works && is_met_by(step);
	}
	FOR_EACH_RECORDED(step)
	time_completion(step);
	if (busy && action.watch) {
		report("BUSY id=%lu", action.watch);
		action.watch = 0;
	}
	if (action.met_due && (action.met || loop_now() >= action.met_due)) {
		report("MET work=%d", action.met);
		action.met_due = 0;
	}
	if (action.cut_at)
		prepare_cut();
}

bool actions_need_haste(void)
{
	FOR_EACH_RECORDED(step)
	return is_attentive();
	return false;
}
