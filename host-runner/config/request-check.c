/* What can be wrong with a request only as a whole. */
#include <string.h>

#include "host-runner/config/request.h"
#include "protocol/fault.h"

static void add_once(GPtrArray *names, const char *name)
{
	if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
		g_ptr_array_add(names, (void *)name);
}

static bool check_setting(const GPtrArray *payloads, const char *setting, const struct place *place,
			  GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autofree char *key = setting_key(setting);
	bool used = false;

	if (!strcmp(key, "lacks"))
		return place_fail(place, error, "that is a fact about the guest: give --lacks %s",
				  setting + strlen("lacks="));
	FOR_EACH(const struct payload, payload, payloads) {
		if (payload_param(payload, key) && !payload_check(payload, setting, place, error))
			return false;
		used |= !!payload_param(payload, key);
		FOR_EACH(const struct param, param, payload->params)
			add_once(names, param->name);
	}
	g_ptr_array_add(names, NULL);
	return used || place_unknown(place, error, "parameter", key, (const char **)names->pdata);
}

static bool check_settings(const GPtrArray *payloads, const GPtrArray *settings, const char *where,
			   GError **error)
{
	const struct place place = { .file = where };

	FOR_EACH(const char, setting, settings)
		if (!check_setting(payloads, setting, &place, error))
			return false;
	return true;
}

/* `set` would win, and arms or sets that are named as different would run the same. */
static bool check_not_set(const struct request *request, const GPtrArray *params, const char *where,
			  GError **error)
{
	FOR_EACH(const char, setting, params) {
		g_autofree char *key = setting_key(setting);

		if (!request->only && settings_get(request->settings, key))
			return fail(error,
				    "%s: %s is also in \"set\" or --set; give it in one place",
				    where, key);
	}
	return true;
}

static bool check_fault(const struct request *request, const struct arm *arm,
			const GPtrArray *payloads, const char *program, const char *text,
			GError **error)
{
	g_autoptr(GPtrArray) kernels = g_ptr_array_new();
	const struct place place = { .file = text };
	struct fault_spec spec;

	fault_parse(&spec, text);
	FOR_EACH(const struct guest, guest, arm->guests)
		if (spec.type->softgpu_only && !request_simulates(request, guest))
			return fail(error, "the fault %s works only with --softgpu",
				    spec.type->name);
	if (program)
		return !spec.type->payloads_only ||
		       fail(error,
			    "the fault %s works only on payloads, and %s is a program of your own",
			    spec.type->name, program);
	FOR_EACH(const struct payload, payload, payloads)
		FOR_EACH(const char, kernel, payload->kernels)
			add_once(kernels, kernel);
	g_ptr_array_add(kernels, NULL);
	return !*spec.kernel || g_strv_contains((const char **)kernels->pdata, spec.kernel) ||
	       place_unknown(&place, error, "kernel", spec.kernel, (const char **)kernels->pdata);
}

static bool check_arm(const struct request *request, const struct arm *arm,
		      const GPtrArray *payloads, const char *program, GError **error)
{
	const GPtrArray *faults = request_faults(request, arm);

	FOR_EACH(const struct arm, other, request->arms)
		if (other != arm && !g_strcmp0(other->name, arm->name))
			return fail(error, "arms: two are named %s", arm->name);
	FOR_EACH(const struct guest, guest, arm->guests)
		if (request->fresh && guest->kind != GUEST_LIBVIRT && !request->only)
			return fail(error,
				    "--fresh needs a guest that gpuvet boots, and %s is not one",
				    guest->name);
	FOR_EACH(const char, fault, faults)
		if (!check_fault(request, arm, payloads, program, fault, error))
			return false;
	return check_settings(payloads, arm->params, arm->name, error) &&
	       check_not_set(request, arm->params, arm->name, error);
}

static bool check_shape(const struct request *request, GError **error)
{
	guint guests = request_guests(request)->len;

	if ((request->signature || request->rate) && !request->bisect)
		return fail(error, "--signature and --rate go with --bisect");
	if (request->until_fail && !request->only && (guests > 1 || request->arms->len > 1))
		return fail(error, "--until-fail and --bisect take one guest");
	if ((request->until_decided || request->more || request->require ||
	     request->metrics->len) &&
	    !request_compares(request))
		return fail(
			error,
			"--until-decided, --more, --require and --metric need a run with two or more arms");
	if (request->until_decided && request->shards > 1)
		return fail(
			error,
			"--until-decided needs all trials on one host; with --shard, give --repeat");
	if (request->together && request->gpus->len && request->gpus->len < guests)
		return fail(error, "together: %u guests need as many entries in \"gpus\", not %u",
			    guests, request->gpus->len);
	if (request->together && request->shards > 1)
		return fail(error, "--shard would part guests that are to run together");
	return true;
}

/* A set gets `during` or `beside` after it has been checked, and `resume` checks a request again.
 */
static bool was_checked(const struct request *request, const GPtrArray *set)
{
	FOR_EACH(const struct host_step, during, request->during)
		if (g_ptr_array_find((GPtrArray *)set, during->setting, NULL))
			return true;
	return request->parts->len;
}

bool request_check(const struct request *request, GError **error)
{
	g_autoptr(GPtrArray) payloads = g_ptr_array_new();
	const char *program = NULL;

	FOR_EACH(const struct scenario, scenario, request->scenarios) {
		FOR_EACH(const struct step, step, scenario->leaves) {
			program = program ?: step->program;
			if (step->payload && !g_ptr_array_find(payloads, step->payload, NULL))
				g_ptr_array_add(payloads, (void *)step->payload);
		}
	}
	if (request->program && request->settings->len)
		return fail(
			error,
			"--set applies only to gpuvet's payloads; give %s arguments, or use --env",
			program);
	FOR_EACH(const struct arm, arm, request->arms)
		if (!check_arm(request, arm, payloads, program, error))
			return false;
	FOR_EACH(const GPtrArray, set, request->param_sets)
		if (!was_checked(request, set) &&
		    (!check_settings(payloads, set, "params", error) ||
		     !check_not_set(request, set, "params", error)))
			return false;
	return check_settings(payloads, request->settings, "--set", error) &&
	       check_shape(request, error);
}
