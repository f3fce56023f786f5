#include "host-runner/schedule/stop-rule.h"

static bool is_sought(const struct stop_rule *rule, const struct result *result)
{
	if (rule->sought)
		return result_fails_like(result, rule->sought, &(struct failure){ 0 });
	return rule->signature ? result_has_signature(result, rule->signature)
			       : !result_known(result);
}

void stop_rule_count(const struct stop_rule *rule, struct run_progress *progress,
		     const struct result *result, bool is_late)
{
	progress->errors += result->verdict == VERDICT_ERROR;
	progress->given_up += result->verdict == VERDICT_NOT_RUN && !is_late;
	if (result->verdict == VERDICT_FAIL)
		progress->sought += is_sought(rule, result);
}

PRINTF(2, 3) static struct stop stop_for(enum stop_scope scope, const char *format, ...)
{
	struct stop stop = { scope };
	va_list args;

	va_start(args, format);
	g_vsnprintf(stop.reason, sizeof(stop.reason), format, args);
	va_end(args);
	return stop;
}

static struct stop apply_to_run(const struct stop_rule *rule, const struct run_progress *run)
{
	if (run->write_error)
		return stop_for(STOP_RUN, "%s", run->write_error);
	if (run->kept)
		return (struct stop){ STOP_RUN, true, "the run stopped at a failure, to keep it" };
	if (rule->until_failure && run->sought)
		return (struct stop){ STOP_RUN, true, "the run stopped at its first failure" };
	if (rule->until_failure && run->errors)
		return (struct stop){ STOP_RUN, true, "the run stopped at its first error" };
	if (rule->until_decided && run->settled && !run->undecided)
		return (struct stop){ STOP_RUN, true, "every comparison is decided" };
	if (rule->until_decided && run->settled)
		return stop_for(STOP_RUN, "more trials would not decide what is left");
	if (rule->until_decided && rule->rounds && run->rounds >= rule->rounds)
		return stop_for(STOP_RUN, "the run has had its %lu rounds", rule->rounds);
	if (run->interrupted)
		return stop_for(STOP_RUN, "the run was interrupted");
	if (run->idle_boots > DEATHS_MAX)
		return stop_for(
			STOP_RUN,
			"the host has restarted %lu times with no case ended; resume once more to go on",
			run->idle_boots);
	if (rule->budget_ms && run->elapsed_ms >= rule->budget_ms)
		return stop_for(STOP_RUN, "the run's time budget ran out");
	return (struct stop){ GO_ON };
}

struct stop stop_rule_apply(const struct stop_rule *rule, const struct run_progress *run,
			    const struct guest_progress *guest)
{
	struct stop stop = apply_to_run(rule, run);

	if (stop.scope || !guest)
		return stop;
	if (guest->unfit)
		return stop_for(
			STOP_GUEST,
			"an earlier case left the guest or its GPU unfit, and gpuvet does not own the guest to replace it");
	if (guest->boot_errors >= BOOT_ERRORS_MAX)
		return stop_for(STOP_GUEST, "the guest could not be started %d times in a row",
				BOOT_ERRORS_MAX);
	if (rule->guest_budget_ms && guest->spent_ms >= rule->guest_budget_ms)
		return stop_for(STOP_GUEST, "the guest's time budget ran out");
	return stop;
}

/* Rounds that were asked for and then cut short get one more planned, so that it shows as not run.
 */
bool stop_rule_wants_round(const struct stop_rule *rule, const struct run_progress *run,
			   uint64_t rounds)
{
	struct stop stop = apply_to_run(rule, run);

	if (!rule->until_failure || stop.answered || run->given_up)
		return false;
	return rule->rounds ? rounds < rule->rounds : stop.scope == GO_ON;
}
