#include "agent/transcript.h"

#include <errno.h>
#include <string.h>
#include <sys/wait.h>

#include "protocol/payload.h"

#define OVERLAP 512 /* of the pieces of a long line, so that a pattern is not cut in two */

static int compile(regex_t *regex, const char *pattern)
{
	return *pattern && regcomp(regex, pattern, REG_EXTENDED | REG_NOSUB) ? -EINVAL : 0;
}

int transcript_init(struct transcript *t, const struct step *step,
		    const struct transcript_handlers *handlers)
{
	*t = (struct transcript){ .step = step, .handlers = handlers };
	return compile(&t->pass, step->pass) ?: compile(&t->fail, step->fail);
}

void transcript_clear(struct transcript *t)
{
	regfree(&t->pass);
	regfree(&t->fail);
}

static bool is_program(const struct transcript *t)
{
	return t->step->kind == STEP_PROGRAM;
}

static void found(struct transcript *t, const struct finding *finding)
{
	t->failed = true;
	t->handlers->finding(t, finding);
}

static void take_program_record(struct transcript *t, const struct record *record)
{
	for (size_t i = 0; i < record->count; i++) {
		char name[128];
		double value;

		SET_TEXT(name, "%s.%s", record->tag, record->fields[i].key);
		if (parse_number(record->fields[i].value, &value))
			t->handlers->metric(t, name, value, "none");
	}
}

static void take_payload_record(struct transcript *t, const struct record *record)
{
	struct finding finding = { 0 };
	double value;

	if (record_is(record, "FAILURE")) {
		SET_TEXT(finding.kind, "%s", record_get(record, "kind") ?: "reported");
		SET_TEXT(finding.subject, "%s", record_text(record, "subject"));
		SET_TEXT(finding.qualifier, "%s", record_text(record, "detail"));
		SET_TEXT(finding.message, "%s", record_text(record, "message"));
		found(t, &finding);
	} else if (record_is(record, "SUSPECT")) {
		SET_TEXT(t->suspect, "%s", record_text(record, "subject"));
	} else if (record_is(record, "METRIC")) {
		if (parse_number(record_text(record, "value"), &value))
			t->handlers->metric(t, record_text(record, "name"), value,
					    record_text(record, "better"));
	} else if (record_is(record, "CHECKS")) {
		t->checks += record_u64(record, "count");
	} else {
		t->handlers->record(t, record);
	}
}

/* The word after STATUS, or "". */
static const char *status_of(const char *line)
{
	line += strspn(line, " \t");
	if (strncmp(line, "STATUS", 6) || !strspn(line + 6, " \t"))
		return "";
	return line + 6 + strspn(line + 6, " \t");
}

static void take_line(struct transcript *t, bool whole)
{
	int flags = (t->mid_line ? REG_NOTBOL : 0) | (whole ? 0 : REG_NOTEOL);
	const char *status;
	struct record record;

	t->line[t->length] = '\0';
	status = t->mid_line ? "" : status_of(t->line);
	SET_TEXT(t->last_line, "%.255s", t->line);
	t->said_ok |= !strncmp(status, "OK", 2);
	t->said_skip |= !strncmp(status, "SKIP", 4);
	t->passed |= *t->step->pass && !regexec(&t->pass, t->line, 0, NULL, flags);
	if (!*t->failure_line && (!strncmp(status, "FAIL", 4) ||
				  (*t->step->fail && !regexec(&t->fail, t->line, 0, NULL, flags))))
		memcpy(t->failure_line, t->last_line, sizeof(t->failure_line));
	if (whole && !t->mid_line && !record_parse(&record, t->line))
		(is_program(t) ? take_program_record : take_payload_record)(t, &record);
}

static void end_line(struct transcript *t)
{
	if (t->length)
		take_line(t, true);
	t->length = 0;
	t->mid_line = false;
	t->escape = IN_TEXT;
}

/* On a terminal, programs colour their lines. The colours are no part of what they say. */
static bool skips_escape(struct transcript *t, unsigned char c)
{
	if (c == '\033')
		t->escape = AFTER_ESCAPE;
	else if (t->escape == AFTER_ESCAPE)
		t->escape = c == '[' || c < '0' ? IN_SEQUENCE : IN_TEXT;
	else if (t->escape == IN_SEQUENCE)
		t->escape = c < '@' ? IN_SEQUENCE : IN_TEXT;
	else
		return false;
	return true;
}

void transcript_feed(struct transcript *t, const char *bytes, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		unsigned char c = bytes[i];

		if (c == '\n' || c == '\r')
			end_line(t);
		else if (!skips_escape(t, c))
			t->line[t->length++] = c < ' ' && c != '\t' ? ' ' : (char)c;
		if (t->length == sizeof(t->line) - 1) {
			take_line(t, false);
			memmove(t->line, t->line + t->length - OVERLAP, OVERLAP);
			t->length = OVERLAP;
			t->mid_line = true;
		}
	}
}

PRINTF(4, 5)
static void fail(struct transcript *t, const char *kind, const char *qualifier, const char *format,
		 ...)
{
	struct finding finding = { 0 };
	char what[768];
	va_list args;

	va_start(args, format);
	vsnprintf(what, sizeof(what), format, args);
	va_end(args);
	SET_TEXT(finding.kind, "%s", kind);
	SET_TEXT(finding.qualifier, "%s", qualifier);
	SET_TEXT(finding.message, "%s %s", t->step->name, what);
	if (strcmp(t->last_line, t->failure_line))
		SET_TEXT(finding.detail, "its last line: %s", t->last_line);
	found(t, &finding);
}

void transcript_cut_short(struct transcript *t)
{
	end_line(t);
	if (*t->failure_line && !t->failed)
		fail(t, "reported", "", "printed: %s", t->failure_line);
}

static bool lacks_pass_line(const struct transcript *t)
{
	return *t->step->pass && !t->passed;
}

enum verdict transcript_judge_killed(struct transcript *t)
{
	transcript_cut_short(t);
	if (!t->failed && *t->suspect)
		fail(t, "wrong-result", t->suspect,
		     "had seen wrong data from %s when it was killed as planned", t->suspect);
	if (!t->failed && lacks_pass_line(t))
		fail(t, "reported", "", "was killed as planned, and no line had matched %s",
		     t->step->pass);
	return t->failed ? VERDICT_FAIL : VERDICT_PASS;
}

static void judge_exit(struct transcript *t, int code)
{
	char number[16];

	SET_TEXT(number, "%d", code);
	if (lacks_pass_line(t))
		fail(t, "reported", "", "exited with %d, and no line matched %s", code,
		     t->step->pass);
	else if (code)
		fail(t, "exit-status", number, "exited with %d%s", code,
		     t->said_ok ? " after STATUS OK" : "");
	else if (!is_program(t) && !t->said_ok)
		fail(t, "reported", "", "ended without STATUS OK");
	else if (!is_program(t) && !t->checks)
		fail(t, "reported", "", "checked nothing");
}

enum verdict transcript_judge(struct transcript *t, int status)
{
	int code = WEXITSTATUS(status);
	char name[32];

	end_line(t);
	if (WIFSIGNALED(status)) {
		SET_TEXT(name, "SIG%s", sigabbrev_np(WTERMSIG(status)) ?: "RT");
		fail(t, "crash", name, "was ended by %s", name);
	}
	transcript_cut_short(t);
	if (t->failed)
		return VERDICT_FAIL;
	if (code == PAYLOAD_EXIT_SKIP ? is_program(t) || t->said_skip : !code && t->said_skip)
		return VERDICT_SKIP;
	judge_exit(t, code);
	return t->failed ? VERDICT_FAIL : VERDICT_PASS;
}
