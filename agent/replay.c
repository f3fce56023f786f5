#include "agent/replay.h"

#include <string.h>

#include "agent/files.h"
#include "agent/finding.h"
#include "agent/loop.h"
#include "agent/serve.h"
#include "protocol/job.h"
#include "protocol/verdict.h"

#define FINDINGS 16

static const char *frames;
static size_t frames_length;

static struct {
	char scenario[256], notes[4096];
	struct shown_finding {
		char kind[32], signature[256], text[2048];
	} findings[FINDINGS];
	size_t count, provisional;
	uint64_t started_at, failed_at;
	enum verdict verdict;
	bool done;
} run;

bool replay_is_packed(void)
{
	struct pack_trailer trailer;
	size_t length;
	const char *self = map_self(&length);

	if (!self)
		return false;
	length -= sizeof(trailer);
	memcpy(&trailer, self + length, sizeof(trailer));
	if (trailer.nonce != PACK_NONCE || trailer.frames_length > length)
		return false;
	frames_length = trailer.frames_length;
	frames = self + length - frames_length;
	return true;
}

static void take_finding(const struct record *record)
{
	size_t index = record_u64(record, "refines") ? run.provisional : run.count;
	struct shown_finding *finding = &run.findings[index];

	if (index == FINDINGS)
		return;
	run.count += index == run.count;
	if (record_u64(record, "provisional"))
		run.provisional = index;
	run.failed_at = run.failed_at ?: loop_now();
	SET_TEXT(finding->kind, "%s", record_text(record, "kind"));
	SET_TEXT(finding->signature, "%s", record_text(record, "signature"));
	SET_TEXT(finding->text, "%s\n%s", record_text(record, "message"),
		 record_text(record, "detail"));
}

static void take_frame(const struct frame *frame)
{
	size_t used = strlen(run.notes);
	char line[RECORD_MAX];
	struct record record;

	if (frame->type == FRAME_OUTPUT) {
		fwrite(frame->body, 1, frame->length, stdout);
		fflush(stdout);
	} else if (!frame_record(frame, &record, line)) {
		return;
	} else if (record_is(&record, "FINDING")) {
		take_finding(&record);
	} else if (record_is(&record, "NOTE")) {
		snprintf(run.notes + used, sizeof(run.notes) - used, "%s\n",
			 record_text(&record, "message"));
	} else if (record_is(&record, "DONE")) {
		run.verdict = verdict_parse(record_text(&record, "verdict"));
		run.done = true;
	}
}

static bool play_frames(void)
{
	static struct framer framer = { .nonce = PACK_NONCE };
	enum frame_status status;
	char line[RECORD_MAX];
	struct record record;
	struct frame frame;

	for (size_t at = 0, room; at < frames_length; at += room) {
		char *space = framer_space(&framer, &room);

		room = min_u64(room, frames_length - at);
		memcpy(space, frames + at, room);
		framer.end += room;
		while ((status = framer_next(&framer, &frame)) == FRAME_READY) {
			serve_handlers.frame(&frame);
			if (frame.type != FRAME_RECORD || !frame_record(&frame, &record, line))
				continue;
			if (record_is(&record, "JOB"))
				SET_TEXT(run.scenario, "%s", record_text(&record, "name"));
			if (record_is(&record, "START"))
				return true;
		}
		if (status != FRAME_NONE)
			break;
	}
	return false;
}

static bool is_done(void)
{
	return run.done;
}

static int print_verdict(void)
{
	const struct shown_finding *first = NULL;

	for (size_t i = 0; i < run.count; i++)
		if (!first || kind_rank(run.findings[i].kind) > kind_rank(first->kind))
			first = &run.findings[i];
	if (first)
		run.verdict = kind_verdict(first->kind);
	fputs(verdict_label(run.verdict), stdout);
	verdict_print_case(stdout, "local", run.scenario, first ? first->kind : NULL,
			   (double)((run.failed_at ?: loop_now()) - run.started_at) / 1000);
	for (size_t i = 0; i < run.count; i++)
		verdict_print_text(stdout, run.findings[i].text);
	verdict_print_text(stdout, run.notes);
	if (first)
		printf(REPORT_INDENT "signature: %s\n", first->signature);
	return run.verdict == VERDICT_PASS   ? EXIT_OK
	       : run.verdict == VERDICT_FAIL ? EXIT_FAILED
					     : EXIT_UNTESTED;
}

int replay(void)
{
	bool whole;

	channel_divert(take_frame);
	serve_handlers.connected();
	run.started_at = loop_now();
	whole = play_frames();
	run.done = !whole;
	serve(is_done);
	if (!whole) {
		fprintf(stderr, "This reproducer is damaged. Copy it again, as a binary file.\n");
		return EXIT_USAGE;
	}
	return run.done ? print_verdict() : EXIT_INTERRUPTED;
}
