#include "payloads/lib/nvml.h"

#include <dlfcn.h>
#include <stdio.h>

#include "payloads/lib/internal.h"

#define NVML_LIBRARY "libnvidia-ml.so.1"
#define NVML_NOT_SUPPORTED 3
#define NVML_TIMEOUT 10
#define NVML_FUNCTION_NOT_FOUND 13
#define NVML_GPU_IS_LOST 15
#define NOT_READ "not read"

/* nvmlGridLicensableFeatures_t, as the _v4 call fills it in. */
struct licences {
	int supported;
	unsigned int count;
	struct licence {
		unsigned int code, granted;
		char info[128], product[128];
		unsigned int enabled;
		unsigned int expiry[4];
	} list[3];
};

static void *library, *handle;

/* Each call that we make takes at most two pointers. */
static int call(const char *name, enum recorder_call_kind kind, const void *first, void *second)
{
	int (*function)(const void *first, void *second) = dlsym(library, name);
	int result;

	if (!function)
		return NVML_FUNCTION_NOT_FOUND;
	recorder_call(name, kind, NULL, NULL);
	result = function(first, second);
	call_end(CUDA_SUCCESS);
	return result;
}

static int query(const char *name, void *answer)
{
	return handle ? call(name, CALL_PLAIN, handle, answer) : NVML_FUNCTION_NOT_FOUND;
}

bool nvml_open(void)
{
	const char *bus_id = payload_bus_id();

	library = bus_id ? dlopen(NVML_LIBRARY, RTLD_NOW | RTLD_LOCAL) : NULL;
	if (!library || call("nvmlInit_v2", CALL_SLOW, NULL, NULL) ||
	    call("nvmlDeviceGetHandleByPciBusId_v2", CALL_SLOW, bus_id, &handle))
		handle = NULL;
	return handle;
}

static void report_firmware(void)
{
	char version[128] = "";
	int result = query("nvmlDeviceGetGspFirmwareVersion", version);

	report_fact("gsp_firmware", "%s",
		    !result			   ? version
		    : result == NVML_NOT_SUPPORTED ? "none"
						   : NOT_READ);
}

static void report_virtualization(void)
{
	static const char *const names[] = { "none", "passthrough", "vgpu", "host-vgpu",
					     "host-vsga" };
	unsigned int mode;

	if (query("nvmlDeviceGetVirtualizationMode", &mode) || mode >= ARRAY_SIZE(names))
		report_fact("virtualization", NOT_READ);
	else
		report_fact("virtualization", "%s", names[mode]);
}

static const char *licence_state(void)
{
	struct licences licences = { 0 };
	int result = query("nvmlDeviceGetGridLicensableFeatures_v4", &licences);

	if (result && result != NVML_NOT_SUPPORTED)
		return NOT_READ;
	if (result || !licences.supported)
		return "not needed";
	for (size_t i = 0; i < min_u64(licences.count, ARRAY_SIZE(licences.list)); i++)
		if (licences.list[i].granted)
			return "licensed";
	return "unlicensed";
}

void nvml_report_facts(void)
{
	report_firmware();
	report_virtualization();
	report_fact("licence", "%s", licence_state());
}

void nvml_poll(void)
{
	static struct {
		const char *name;
		bool has_worked;
	} queries[] = {
		{ "nvmlDeviceGetMemoryInfo" },
		{ "nvmlDeviceGetUtilizationRates" },
		{ "nvmlDeviceGetPowerUsage" },
		{ "nvmlDeviceGetPerformanceState" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(queries) && !payload_failed(); i++) {
		uint64_t answer[3];
		int result = query(queries[i].name, answer);

		if (result && queries[i].has_worked)
			report_failure("cuda-error", queries[i].name,
				       "%s worked, and then failed with NVML error %d",
				       queries[i].name, result);
		else if (result == NVML_TIMEOUT || result == NVML_GPU_IS_LOST)
			report_failure("cuda-error", queries[i].name, "%s says that %s",
				       queries[i].name,
				       result == NVML_TIMEOUT ? "it timed out" : "the GPU is lost");
		queries[i].has_worked |= !result;
	}
}
