/*
 * Guests that share one physical GPU start each case at the same moment. After a hang in one, the
 * others run the canary, and the hung case is told what became of them.
 */
#include "host-runner/base/task.h"
#include "host-runner/schedule/lane.h"

static bool all_have_come(const struct lane *lane)
{
	FOR_EACH(const struct lane, other, lane->run->lanes)
		if (other->in_company && other->meetings < lane->meetings)
			return false;
	return true;
}

/* It needs no deadline of its own: all that a neighbour does on its way here has one. */
void together_meet(struct lane *lane)
{
	if (!lane->in_company)
		return;
	lane->meetings++;
	task_kick();
	task_wait(UINT64_MAX);
	WAIT_UNTIL(all_have_come(lane) || run_stopping(lane->run), UINT64_MAX);
}

static void add_note(struct lane *lane, char *text)
{
	const struct planned *planned = &lane->recent[lane->last_id % LANE_RECENT];
	g_autoptr(Result) later = run_new_result(lane->run, planned);

	g_ptr_array_add(later->notes, text);
	run_amend(lane->run, planned, later);
}

static void tell_of_harm(struct lane *hung, struct lane *lane, const struct finding *canary)
{
	const char *name = lane->batch->guest->name;

	if (!canary_failed(canary) && lane->last_verdict != VERDICT_FAIL) {
		add_note(hung,
			 g_strdup_printf("its neighbour %s %s%s", name,
					 canary ? "could not be checked: " : "was not harmed: ",
					 canary ? canary->message
						: "it passed the canary afterwards"));
		return;
	}
	add_note(hung,
		 g_strdup_printf("its neighbour %s may have been harmed: it failed %s (case %u)",
				 name, canary ? "the canary afterwards" : "at the same time",
				 lane->last_id));
	add_note(lane, g_strdup_printf("its neighbour %s hung at the same time (case %u)",
				       hung->batch->guest->name, hung->last_id));
}

void together_check_neighbours(struct lane *lane)
{
	g_autoptr(GPtrArray) hung = g_ptr_array_new();
	struct finding *canary = NULL;

	if (!lane->in_company)
		return;
	together_meet(lane);
	FOR_EACH(struct lane, other, lane->run->lanes)
		if (other != lane && other->in_company && other->hung_now)
			g_ptr_array_add(hung, other);
	if (hung->len && !run_stopping(lane->run)) {
		if (lane->last_verdict != VERDICT_FAIL)
			canary = case_canary(lane, &lane->recent[lane->last_id % LANE_RECENT]);
		FOR_EACH(struct lane, other, hung)
			tell_of_harm(other, lane, canary);
		if (canary_failed(canary))
			lane_add_evidence(lane, lane->last_id, canary, NULL);
		else if (canary)
			finding_free(canary);
	}
	together_meet(lane);
}
