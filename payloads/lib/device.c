/* The driver, the device, and which features they have. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "payloads/lib/internal.h"
#include "protocol/payload.h"

/* A feature that is not here can be ruled out only by `lacks`. */
static const struct feature {
	const char *name;
	CUdevice_attribute attribute;
	const char *symbol; /* missing from drivers that are older than the feature */
} features[] = {
	{ "mapped-memory", .attribute = CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY },
	{ "stream-memops", .symbol = "cuStreamWriteValue32_v2" },
	{ "graphs", .symbol = "cuGraphInstantiateWithFlags" },
};

CUdevice device;

static int attribute(CUdevice_attribute which)
{
	int value;

	CU(cuDeviceGetAttribute, &value, which, device);
	return value;
}

static void load_driver(void)
{
	const char *error;
	char message[512];

	recorder_call("dlopen", CALL_SLOW, NULL, NULL);
	error = driver_load(&driver, PAYLOAD_DRIVER_ENV);
	call_end(CUDA_SUCCESS);
	if (!error)
		return;
	snprintf(message, sizeof(message), "cannot load the CUDA driver: %s", error);
	report_failure_detail("no-driver", "dlopen", "", message);
	payload_exit();
}

void device_open(void)
{
	char name[256];
	size_t memory;
	int version;

	load_driver();
	CU(cuInit, 0);
	CU(cuDeviceGet, &device, 0);
	CU(cuDeviceGetName, name, sizeof(name), device);
	CU(cuDeviceTotalMem, &memory, device);
	CU(cuDriverGetVersion, &version);
	printf("DEVICE %s cc=%d.%d sm=%d mem=%zu\n", name,
	       attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
	       attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
	       attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT), memory);
	report_fact("cuda", "%d.%d", version / 1000, version % 1000 / 10);
	printf("SEED %lu\n", options.seed);
}

static const char *who_lacks(const char *name)
{
	if (list_contains(options.lacks, name))
		return "guest";
	for (const struct feature *f = features; f < features + ARRAY_SIZE(features); f++) {
		if (strcmp(f->name, name))
			continue;
		if (f->attribute && !attribute(f->attribute))
			return "device";
		if (f->symbol && !dlsym(driver.library, f->symbol))
			return "driver";
	}
	return NULL;
}

bool payload_has(const char *feature)
{
	const char *who = who_lacks(feature);

	if (!who)
		return true;
	report_note("skipped%s%s: the %s lacks %s", *recorder->mode ? " mode " : "", recorder->mode,
		    who, feature);
	report_skipped_part();
	return false;
}
