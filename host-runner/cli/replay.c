/* Choosing a case of a recorded run, and saying in layers how it is to be run again. */
#include <string.h>

#include "host-runner/cli/commands.h"
#include "host-runner/plan/earlier-cases.h"
#include "protocol/record.h"

#define CASES_NAMED 5

static bool is_named(const struct result *result, const char *name)
{
	g_autofree char *whole = g_strconcat(result->guest, "/", result->scenario, NULL);

	return !name || !strcmp(name, result->scenario) || !strcmp(name, whole);
}

/* A new failure comes first, then a known one, then an error. */
static int urgency(const struct result *result)
{
	if (result->verdict == VERDICT_FAIL)
		return result_known(result) ? 2 : 3;
	return result->verdict == VERDICT_ERROR;
}

/* The run that confirms a shrunk script goes on past other failures, so its last is the answer. */
static bool is_shrunk_script(const struct run_record *record)
{
	const cJSON *layers = json_get(record->header, "layers");

	return json_flag(cJSON_GetArrayItem(layers, cJSON_GetArraySize(layers) - 1), "scripts");
}

const struct result *find_case(const struct run_record *record, const char *which, GError **error)
{
	bool takes_last = is_shrunk_script(record);
	const struct result *best = NULL;
	uint64_t id;

	if (which && parse_u64(which, &id) && id && id <= record->cases->len)
		return record->cases->pdata[id - 1];
	FOR_EACH(const struct result, result, record->cases)
		if (is_named(result, which) && (!best || urgency(result) > urgency(best) ||
						(takes_last && urgency(result) == urgency(best))))
			best = result;
	if (best && (which || urgency(best)))
		return best;
	if (which)
		g_set_error(
			error, GPUVET_ERROR, 0,
			"%s has no case \"%s\"; its cases are 1 to %u, or give a scenario's name",
			record->folder, which, record->cases->len);
	else
		g_set_error(error, GPUVET_ERROR, 0,
			    "no case failed in %s; give one by its number or its scenario's name",
			    record->folder);
	return NULL;
}

GPtrArray *cases_before(const struct run_record *record, const struct result *result)
{
	GPtrArray *cases = g_ptr_array_new();

	FOR_EACH(struct result, other, record->cases)
		if (result->boot && other->boot == result->boot && other->id < result->id &&
		    other->verdict != VERDICT_NOT_RUN)
			g_ptr_array_add(cases, other);
	return cases;
}

char *name_cases(const GPtrArray *cases)
{
	GString *text = g_string_new(NULL);

	for (guint i = 0; i < MIN(cases->len, CASES_NAMED); i++) {
		const struct result *result = cases->pdata[i];

		g_string_append_printf(text, "%s%u (%s)", i ? ", " : "", result->id,
				       result->scenario);
	}
	if (cases->len > CASES_NAMED)
		g_string_append_printf(text, " and %u more", cases->len - CASES_NAMED);
	return g_string_free(text, false);
}

static void add_settings(cJSON *layers, const cJSON *values)
{
	cJSON *flags = cJSON_AddObjectToObject(layer_append(layers), "flags");
	cJSON *settings = cJSON_AddArrayToObject(flags, "set");
	const cJSON *value;

	cJSON_ArrayForEach(value, values) {
		g_autofree char *setting =
			g_strconcat(value->string, "=", value->valuestring, NULL);

		cJSON_AddItemToArray(settings, cJSON_CreateString(setting));
	}
}

static cJSON *choose_cases(const struct replay *replay)
{
	cJSON *only = result_plan_to_json(replay->original);
	cJSON *earlier = replay->earlier->len ? cJSON_AddArrayToObject(only, "earlier") : NULL;

	FOR_EACH(const struct result, result, replay->earlier)
		cJSON_AddItemToArray(earlier, earlier_case_to_json(result));
	return only;
}

static cJSON *case_of_script(const struct replay *replay, const char *path)
{
	g_autofree char *name = g_path_get_basename(path);
	struct result result = *replay->original;

	if (g_str_has_suffix(name, ".json"))
		*strrchr(name, '.') = '\0';
	result.scenario = name;
	result.params = NULL;
	return result_plan_to_json(&result);
}

static cJSON *choose_scripts(const struct replay *replay)
{
	const GPtrArray *scripts = replay->scripts;
	cJSON *only = case_of_script(replay, scripts->pdata[scripts->len - 1]);
	cJSON *earlier = scripts->len > 1 ? cJSON_AddArrayToObject(only, "earlier") : NULL;

	for (guint i = 0; i < scripts->len - 1; i++)
		cJSON_AddItemToArray(earlier, case_of_script(replay, scripts->pdata[i]));
	return only;
}

/* A script makes the same calls with any seed, so each try may as well have its own. */
static void add_scripts(cJSON *layers, const struct replay *replay)
{
	cJSON *layer = layer_append(layers), *flags = cJSON_AddObjectToObject(layer, "flags");

	cJSON_AddTrueToObject(layer, "scripts");
	json_add_u64(flags, "seed", replay->original->seed);
	cJSON_AddItemToObject(flags, "SCENARIO",
			      cJSON_CreateStringArray((const char **)replay->scripts->pdata,
						      (int)replay->scripts->len));
}

struct request *replay_request(const struct replay *replay, GError **error)
{
	cJSON *layers = cJSON_CreateArray();
	const cJSON *layer;

	cJSON_AddItemToObject(json_append(layers), "only",
			      replay->scripts->len ? choose_scripts(replay) : choose_cases(replay));
	cJSON_ArrayForEach(layer, replay->layers)
		cJSON_AddItemToArray(layers, cJSON_Duplicate(layer, true));
	if (replay->scripts->len)
		add_scripts(layers, replay);
	if (replay->smaller->child)
		add_settings(layers, replay->smaller);
	return request_of_record(replay->record, layers, replay->trusted, error);
}
