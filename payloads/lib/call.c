/* Plain driver calls, and what to say when any call fails. */
#include <stdio.h>
#include <string.h>

#include "payloads/lib/internal.h"

struct driver driver;

static const struct {
	const char *name;
	unsigned int traits;
} calls[] = {
#define X(name, symbol, traits, parameters, arguments) { #name, traits },
	DRIVER_CALLS(X)
#undef X
};

static bool has_device, is_patient;
static const char *device_bus_id;

void recorder_call(const char *call, enum recorder_call_kind kind, const struct stream *stream,
		   const struct kernel *kernel)
{
	if (!recorder_enter(call, is_patient ? CALL_SLOW : kind,
			    stream ? stream->index : RECORDER_NO_STREAM,
			    kernel ? kernel->name : ""))
		payload_abort("at most %d threads can call the driver", RECORDER_THREADS);
}

void call_begin(enum call_id id)
{
	recorder_call(calls[id].name, calls[id].traits & IS_SLOW ? CALL_SLOW : CALL_PLAIN, NULL,
		      NULL);
}

void call_set_patient(bool patient)
{
	is_patient = patient;
}

void call_set_device(const char *bus_id)
{
	has_device = true;
	device_bus_id = bus_id;
}

/* The recorder cuts a long name short. */
static const char *whole_name(const char *call)
{
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		if (!strncmp(calls[i].name, call, RECORDER_NAME - 1))
			return calls[i].name;
	return call;
}

void call_failed(CUresult result, int line)
{
	const struct recorder_thread *last = recorder_last_call();
	const char *call = whole_name(last->call);
	char code[16], size[SIZE_TEXT], hint[HINT_TEXT], cause[CAUSE_TEXT] = "", message[768];
	bool at_start_up = !has_device || !strcmp(call, "cuCtxCreate");
	const char *name = NULL;

	if (driver.cuGetErrorName(result, &name) || !name)
		name = "unknown error";
	snprintf(code, sizeof(code), "%u", result);
	refused_size_write(size);
	hint_write(call, result, hint);
	if (!has_device || device_bus_id)
		nvml_cause_write(device_bus_id, result, at_start_up, cause);
	snprintf(message, sizeof(message), "%s%s%s failed with %s (%s)%s: %s%s", call,
		 *last->kernel ? " of " : "", last->kernel, name, code, size, hint, cause);
	report_failure_detail("cuda-error", *last->kernel ? last->kernel : call, code, message);
	printf("CUDA_ERROR %s at line %d\n", name, line);
	payload_exit();
}
