#include "host-runner/schedule/run-state.h"
#include "host-runner/plan/earlier-cases.h"

#include <string.h>

#include "host-runner/base/task.h"
#include "host-runner/base/text.h"
#include "host-runner/plan/job.h"

#define FACTS_MAX 4096

struct result *run_new_result(const struct run *run, const struct planned *planned)
{
	g_autofree char *faults = job_faults(run->request, planned->arm);
	struct match names = planned_names(planned);
	struct result *result = result_new();

	result->id = planned->id;
	result->shard = run->request->shards ? planned->shard : 0;
	result->added_round = planned->added ? planned->round + 1 : 0;
	result->seed = planned->seed;
	result->guest = names.guest;
	result->axes = names.axes;
	result->scenario = names.scenario;
	result->params = names.params;
	result->arm = names.arm;
	result->fault = g_intern_string(faults);
	result->simulated = request_simulates(run->request, planned_guest(planned));
	return result;
}

void run_journal_plan(struct run *run, guint first)
{
	for (guint i = first; i < run->plan->cases->len; i++) {
		g_autoptr(Result) result =
			run_new_result(run, &g_array_index(run->plan->cases, struct planned, i));

		journal_add(&run->journal, "plan", result_plan_to_json(result));
	}
}

cJSON *run_new_event(const struct run *run)
{
	g_autofree char *now = timestamp();
	cJSON *event = cJSON_CreateObject();

	json_add_text(event, "time", now);
	cJSON_AddNumberToObject(event, "ms", (double)(task_now() - run->started_at));
	return event;
}

cJSON *run_opening_event(const struct run *run)
{
	g_autofree char *boot = host_boot_id();
	cJSON *event = run_new_event(run);

	json_add_text(event, "host_boot", boot);
	return event;
}

static void trial_free(void *trial)
{
	if (trial)
		result_free(trial);
}

void run_init(struct run *run, struct plan *plan, const char *folder,
	      const struct run_observer *observer)
{
	const struct request *request = plan->request;

	*run = (struct run){ request, plan, folder, observer, .started_at = task_now() };
	run->rule = (struct stop_rule){ request->until_fail,	  request->signature,
					request->repeat,	  request->budget_ms,
					request->guest_budget_ms, request->until_decided,
					request->sought };
	run->trials = g_ptr_array_new_with_free_func(trial_free);
	run->facts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	run->repeats = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	FOR_EACH(const char, pattern, request->log_fail)
		klog_patterns_add(&run->patterns, pattern, false);
	FOR_EACH(const char, pattern, request->log_ignore)
		klog_patterns_add(&run->patterns, pattern, true);
}

void run_clear(struct run *run)
{
	journal_close(&run->journal);
	klog_patterns_clear(&run->patterns);
	g_clear_pointer(&run->facts, g_hash_table_unref);
	g_clear_pointer(&run->repeats, g_hash_table_unref);
	g_clear_pointer(&run->trials, g_ptr_array_unref);
	g_clear_pointer(&run->identities, results_free);
	g_clear_pointer(&run->header, cJSON_Delete);
	g_clear_error(&run->fatal);
}

bool run_stopping(struct run *run)
{
	struct stop stop;
	cJSON *event;

	if (run->journal.error && !run->fatal)
		run->fatal = g_error_copy(run->journal.error);
	run->progress.write_error = run->fatal ? run->fatal->message : NULL;
	run->progress.interrupted = task_interrupted();
	run->progress.elapsed_ms = task_now() - run->started_at;
	stop = stop_rule_apply(&run->rule, &run->progress, NULL);
	if (strcmp(stop.reason, run->stop.reason)) {
		run->stop = stop;
		event = run_new_event(run);
		json_add_text(event, "reason", stop.reason);
		journal_commit(&run->journal, "stop", event);
	}
	return stop.scope;
}

bool run_extend_plan(struct run *run)
{
	const GArray *cases = run->plan->cases;

	run_stopping(run);
	if (!stop_rule_wants_round(&run->rule, &run->progress,
				   g_array_index(cases, struct planned, 0).round + 1))
		return false;
	for (guint i = 0; i < cases->len; i++)
		if (!g_array_index(cases, struct planned, i).done)
			return false;
	if (!plan_next_round(run->plan))
		return false;
	run_journal_plan(run, 0);
	return true;
}

/* The copy goes through JSON, so that it is just what a report will read. */
static void keep_trial(struct run *run, const struct result *result, bool is_late)
{
	g_autoptr(cJSON) json = result_to_json(result);
	g_autoptr(Result) copy = result_from_json(json);
	void **slot;

	g_ptr_array_set_size(run->trials, (int)MAX(run->trials->len, result->id));
	slot = &run->trials->pdata[result->id - 1];
	if (is_late && *slot) {
		result_amend(*slot, copy);
		return;
	}
	trial_free(*slot);
	*slot = g_steal_pointer(&copy);
}

void run_count(struct run *run, const struct result *result, bool is_late)
{
	if (!earlier_case_failed_again(run->request->only, result))
		stop_rule_count(&run->rule, &run->progress, result, is_late);
	if (result->id && (run->rule.until_decided || run->request->more))
		keep_trial(run, result, is_late);
}

void run_journal_result(struct run *run, struct planned *planned, struct result *result, bool sync)
{
	(sync ? journal_commit : journal_add)(&run->journal, "result", result_to_json(result));
	planned->done = true;
	run->cases_ended++;
	run_count(run, result, false);
}

void run_give_up(struct run *run, const struct batch *batch, const char *kind, const char *message)
{
	struct planned *last = batch->cases + batch->count - 1;

	if (run_stopping(run))
		return;
	for (struct planned *planned = batch->cases; planned <= last; planned++) {
		g_autoptr(Result) result = run_new_result(run, planned);

		if (planned->done)
			continue;
		if (kind)
			result_add_finding(result, finding_of_error(kind, NULL, message));
		else
			result->reason = g_strdup(message);
		run_journal_result(run, planned, result, planned == last);
	}
}

void run_add_finding(struct run *run, const struct arm *arm, struct finding *finding)
{
	cJSON *event = finding_to_json(finding);
	g_autoptr(Result) result = result_new();

	json_add_text(event, "arm", arm ? arm->name : NULL);
	journal_commit(&run->journal, "finding", event);
	result_add_finding(result, finding);
	if (!earlier_case_failed_again(run->request->only, result))
		stop_rule_count(&run->rule, &run->progress, result, true);
}

void run_add_fact(struct run *run, const char *guest, const struct arm *arm, const char *name,
		  const char *value)
{
	g_autofree char *clean_name = text_clean_line(name, 128);
	g_autofree char *key = g_strjoin("\n", guest ?: "", arm->name ?: "", clean_name, NULL);
	g_autofree char *clean = text_clean_line(value, guest ? 256 : 4096);
	g_autofree char *all = NULL;
	const char *known = g_hash_table_lookup(run->facts, key);
	cJSON *event;

	/* A fact that changes keeps each value that it has had, up to a point. */
	if (known ? strstr(known, clean) || strlen(known) > 1024
		  : g_hash_table_size(run->facts) >= FACTS_MAX)
		return;
	all = known && strcmp(known, "not read") ? g_strconcat(known, " | ", clean, NULL)
						 : g_strdup(clean);
	event = cJSON_CreateObject();
	json_add_text(event, "guest", guest);
	json_add_text(event, "arm", arm->name);
	json_add_text(event, "name", clean_name);
	json_add_text(event, "value", all);
	journal_add(&run->journal, "fact", event);
	g_hash_table_insert(run->facts, g_steal_pointer(&key), g_steal_pointer(&all));
}

void run_warn(struct run *run, const char *format, ...)
{
	cJSON *event = run_new_event(run);
	g_autofree char *message = NULL;
	va_list args;

	va_start(args, format);
	message = g_strdup_vprintf(format, args);
	va_end(args);
	json_add_text(event, "message", message);
	journal_add(&run->journal, "warning", event);
}

bool run_has_room(struct run *run, const char *what, guint limit)
{
	guint count = count_up(run->repeats, g_strdup(what));

	if (count == limit + 1)
		run_warn(run, "there were more than %u %s; the later ones are left out", limit,
			 what);
	return count <= limit;
}

void run_show_progress(const struct run *run, const char *format, ...)
{
	char text[512];
	va_list args;

	va_start(args, format);
	g_vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	run->observer->progress(text);
}
