/* What a process prints is judged the same however it is cut up, and a failure is never undone. */
#include "agent/transcript.h"
#include "protocol/tests/fuzz.h"

static unsigned int findings;

static void on_finding(struct transcript *transcript, const struct finding *finding)
{
	findings++;
}

static void on_metric(struct transcript *transcript, const char *name, double value,
		      const char *better)
{
	g_assert_true(value - value == 0);
}

static void on_record(struct transcript *transcript, const struct record *record)
{
}

static enum verdict judge(enum step_kind kind, const char *before, const char *bytes, size_t size,
			  size_t chunk)
{
	static const struct transcript_handlers handlers = { on_finding, on_metric, on_record };
	const struct step step = { .kind = kind, .name = "test", .pass = "", .fail = "FAULTY" };
	struct transcript transcript;
	enum verdict verdict;

	findings = 0;
	g_assert_cmpint(transcript_init(&transcript, &step, &handlers), ==, 0);
	transcript_feed(&transcript, before, strlen(before));
	for (size_t at = 0; at < size; at += chunk)
		transcript_feed(&transcript, bytes + at, MIN(chunk, size - at));
	verdict = transcript_judge(&transcript, 0);
	transcript_clear(&transcript);
	g_assert_cmpint(verdict == VERDICT_FAIL, ==, findings > 0);
	return verdict;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *bytes = (const char *)data;

	for (enum step_kind kind = STEP_PAYLOAD; kind <= STEP_PROGRAM; kind++) {
		g_assert_cmpint(judge(kind, "", bytes, size, 1), ==,
				judge(kind, "", bytes, size, 5000));
		g_assert_cmpint(judge(kind, "STATUS FAIL\n", bytes, size, 64), ==, VERDICT_FAIL);
	}
	return 0;
}
