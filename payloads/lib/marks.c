/* Giving kernels somewhere to write their marks. */
#include "payloads/lib/internal.h"

#define SAME_PLACE(member) \
	(offsetof(struct host_marks, member) == offsetof(struct recorder_marks, member))
_Static_assert(SAME_PLACE(started) && SAME_PLACE(finished) && SAME_PLACE(ticks),
	       "kernels and the agent agree on the marks");

static CUdeviceptr page, counters;

static bool map_marks(void)
{
	CUresult result;

	if (!options.marks)
		return false;
	if (list_contains(options.lacks, "mapped-memory")) {
		report_note("marks are off: the guest lacks mapped-memory");
		return false;
	}
	result = context_map_page(recorder->marks, &page);
	if (result)
		report_note("marks are off: %s refused the recorder with error %u",
			    recorder_last_call()->call, result);
	return !result;
}

void marks_open(void)
{
	options.marks = map_marks();
	STORE(recorder->marks_on, options.marks);
	if (options.marks)
		CU(cuMemAlloc, &counters, RECORDER_STREAMS * sizeof(struct device_counters));
	marks_attach(stream_default());
}

void marks_attach(struct stream *stream)
{
	struct device_counters start = { .launches = stream->launches };

	stream->marks = (struct launch_marks){ 0 };
	if (!options.marks)
		return;
	stream->marks.host = device_pointer(page + stream->index * sizeof(struct recorder_marks));
	stream->marks.counters = device_pointer(counters + stream->index * sizeof(start));
	copy_to_device(stream->marks.counters, &start, sizeof(start));
	/* The copy may still be on its way, and a non-blocking stream would not wait for it. */
	if (stream->handle)
		stream_sync(stream_default());
}

const volatile struct host_marks *payload_marks(void)
{
	return options.marks ? (const volatile void *)&recorder->marks[0] : NULL;
}
