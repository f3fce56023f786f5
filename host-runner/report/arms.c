#include "host-runner/report/arms.h"

#include <string.h>

#include "host-runner/base/text.h"

struct arms {
	struct report *report;
	bool are_runs;
	GArray *list; /* of struct arm_cases */
};

static struct arm_cases *arm_at(const struct arms *arms, guint index)
{
	return &g_array_index(arms->list, struct arm_cases, index);
}

static void add_arm(struct arms *arms, const char *name)
{
	struct arm_cases arm = { name, g_ptr_array_new() };

	FOR_EACH(struct result, result, arms->report->results->cases)
		if (arms->are_runs ? result->folder == name : !g_strcmp0(result->arm, name))
			g_ptr_array_add(arm.cases, result);
	g_array_append_val(arms->list, arm);
}

/* A guest's other facts, such as its free memory, may differ by chance. */
static char *identity_of(const struct arms *arms, const char *name)
{
	static const char *const of_guest[] = { "driver", "kernel", "qemu", "libvirt", NULL };
	GString *text = g_string_new(NULL);
	const cJSON *group, *fact;

	cJSON_ArrayForEach(group, arms->report->results->facts) {
		if (g_strcmp0(json_text(group, arms->are_runs ? "folder" : "arm"), name))
			continue;
		cJSON_ArrayForEach(fact, json_get(group, "facts"))
			if (!json_text(group, "guest") || g_strv_contains(of_guest, fact->string))
				g_string_append_printf(text, "%s=%s\n", fact->string,
						       fact->valuestring);
	}
	return g_string_free(text, false);
}

static void check_identities(const struct arms *arms)
{
	for (guint i = 0; i < arms->list->len; i++) {
		g_autofree char *own = identity_of(arms, arm_at(arms, i)->name);

		for (guint j = 0; j < i && *own; j++) {
			g_autofree char *other = identity_of(arms, arm_at(arms, j)->name);

			if (!strcmp(own, other))
				g_ptr_array_add(
					arms->report->warnings,
					g_strdup_printf(
						"nothing that was recorded tells %s and %s apart, so the same driver may have run in both%s",
						arm_at(arms, j)->name, arm_at(arms, i)->name,
						arms->are_runs
							? ""
							: "; give each arm an \"identify\" command"));
		}
	}
}

/* Only a guest that gpuvet booted has the fact "accel". */
static const char *guest_sharing_a_boot(const struct arms *arms)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	FOR_EACH(const struct result, result, arms->report->results->cases) {
		g_autofree char *title = result_title(result);
		bool booted = results_fact(arms->report->results, result->guest, "accel");

		if (result->boot &&
		    !g_hash_table_add(seen, g_strdup_printf("%s\n%s\n%s\n%u", result->folder,
							    result->guest, title,
							    booted ? result->boot : 0)))
			return result->guest;
	}
	return NULL;
}

/* What went wrong outside any case is held against every arm but the first. */
static bool run_counts_against(const struct arms *arms)
{
	FOR_EACH(const struct run_finding, entry, arms->report->results->findings)
		if (arms->are_runs ? entry->folder != arm_at(arms, 0)->name
				   : g_strcmp0(entry->arm, arm_at(arms, 0)->name))
			return true;
	return false;
}

static void conclude(struct arms *arms, struct margins margins)
{
	struct report *report = arms->report;
	const char *sharing = guest_sharing_a_boot(arms);

	g_ptr_array_unref(report->comparisons);
	report->comparisons = compare_arms(arm_at(arms, 0), arms->list->len, margins);
	report->code = compare_exit_code(report->comparisons, arm_at(arms, 0), arms->list->len);
	if (report->code == EXIT_OK &&
	    (run_counts_against(arms) || results_untested_guest(report->results)))
		report->code = EXIT_UNTESTED;
	check_identities(arms);
	if (sharing)
		g_ptr_array_add(
			report->warnings,
			g_strdup_printf(
				"trials on %s shared a boot, so they may not be independent and the intervals may be too narrow",
				sharing));
	for (guint i = 0; i < arms->list->len; i++)
		g_ptr_array_unref(arm_at(arms, i)->cases);
	g_array_unref(arms->list);
}

static struct arms new_arms(struct report *report, bool are_runs)
{
	return (struct arms){ report, are_runs,
			      g_array_new(false, false, sizeof(struct arm_cases)) };
}

void compare_recorded_arms(struct report *report)
{
	const cJSON *header = ((struct run_record *)report->results->runs->pdata[0])->header, *name;
	struct arms arms;

	/* Among other runs, an A/B run's failures are failures like any other. */
	FOR_EACH(const struct run_record, run, report->results->runs)
		if (!cJSON_GetArraySize(json_get(run->header, "arms")) ||
		    !cJSON_Compare(json_get(run->header, "arms"), json_get(header, "arms"), true))
			return;
	arms = new_arms(report, false);
	cJSON_ArrayForEach(name, json_get(header, "arms")) {
		g_autofree char *clean = text_clean(cJSON_GetStringValue(name) ?: "", -1);

		add_arm(&arms, g_intern_string(clean));
	}
	conclude(&arms, (struct margins){ json_number(header, "failure_margin"),
					  json_number(header, "metric_margin") });
}

void compare_runs(struct report *report, struct margins margins)
{
	struct arms arms = new_arms(report, true);

	FOR_EACH(const struct run_record, run, report->results->runs)
		add_arm(&arms, run->folder);
	conclude(&arms, margins);
}
