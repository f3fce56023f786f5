/* Taking a run up where its journal stops. */
#include "host-runner/schedule/run.h"

/* A hook may reboot the host on purpose. A guest's boot or teardown must not. */
static void blame_open_steps(struct run *run)
{
	FOR_EACH(const char, step, run->earlier->open_steps) {
		g_autofree char *message =
			g_strdup_printf("the host went down during the %s", step);

		if (!g_str_has_prefix(step, "hook"))
			run_add_finding(
				run, NULL,
				finding_new("interrupted", "interrupted:host", message, NULL));
	}
}

static void take_up_where_left(struct run *run)
{
	const GPtrArray *cases = run->earlier->cases;
	GArray *planned = run->plan->cases;

	while (g_array_index(planned, struct planned, planned->len - 1).id < cases->len &&
	       plan_next_round(run->plan))
		;
	FOR_EACH(const struct result, result, cases) {
		uint32_t index = result->id - g_array_index(planned, struct planned, 0).id;

		run->boots = MAX(run->boots, result->boot);
		run_stop_if_asked(run, result);
		if (index < planned->len)
			g_array_index(planned, struct planned, index).done =
				result->verdict != VERDICT_NOT_RUN;
	}
}

/* A clean reboot leaves no step open, so a hook that always reboots shows only as no headway. */
static void journal_resume(struct run *run)
{
	const struct run_record *earlier = run->earlier;
	cJSON *event = run_opening_event();
	bool rebooted = g_strcmp0(json_text(event, "host_boot"), earlier->host_boot);
	uint64_t ended = 0, idle_boots;

	FOR_EACH(const struct result, result, earlier->cases)
		ended += result->verdict != VERDICT_NOT_RUN;
	idle_boots = rebooted && ended == earlier->ended_at_resume ? earlier->idle_boots + 1 : 0;
	cJSON_AddNumberToObject(event, "ended", (double)ended);
	cJSON_AddNumberToObject(event, "idle_boots", (double)idle_boots);
	journal_commit(&run->journal, "resume", event);
	if (rebooted)
		blame_open_steps(run);
	if (idle_boots > DEATHS_MAX)
		run_stop(
			run,
			"the host has restarted %lu times with no case ended; resume once more to go on",
			idle_boots);
}

bool run_reopen(struct run *run, struct plan *plan, const struct run_record *earlier,
		GError **error)
{
	run_init(run, plan, earlier->folder);
	run->earlier = earlier;
	if (g_strcmp0(plan->fingerprint.text, json_text(earlier->header, "fingerprint")))
		return fail(error, "%s: its plan no longer comes out the same", run->folder);
	if (!journal_reopen(&run->journal, run->folder, error))
		return false;
	journal_resume(run);
	take_up_where_left(run);
	if (plan->request->until_fail)
		run_journal_plan(run);
	return true;
}
