/*
 * Telling the three data kinds apart. Wrong data is read again for a while with nothing done to
 * help it along, and then once more after a synchronise. If it comes right, its completion came too
 * early. If it is all still poison, the kernel never ran. Otherwise the result is wrong,
 * unless a kernel has run more often than it was launched, which is then taken to be the cause.
 */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "payloads/lib/internal.h"

#define REREAD_PERIOD (2 * SECOND)
#define PLACES_SHOWN 3

struct findings {
	size_t bad;
	char places[512];
};

static void (*release_work)(void *data);
static void *release_data;

void expect_set_release(void (*release)(void *data), void *data)
{
	release_work = release;
	release_data = data;
}

static size_t words_in(const struct buffer *buffer)
{
	return buffer->bytes / sizeof(uint32_t);
}

static size_t read_first_wrong(const struct buffer *buffer, const struct expectation *e)
{
	buffer_download(buffer);
	return e->next_wrong(e, buffer->host, 0, words_in(buffer));
}

static struct findings survey(const struct buffer *buffer, const struct expectation *e,
			      size_t first)
{
	size_t count = words_in(buffer), length = 0;
	struct findings found = { 0 };
	char text[128];

	for (size_t i = first; i < count; i = e->next_wrong(e, buffer->host, i + 1, count)) {
		if (found.bad++ >= PLACES_SHOWN)
			continue;
		e->describe(e, buffer->host, i, text, sizeof(text));
		length += snprintf(found.places + length, sizeof(found.places) - length,
				   "%s[%zu] %s", length ? "; " : "", i, text);
	}
	return found;
}

static bool is_all_poison(const struct buffer *buffer)
{
	const uint32_t *words = buffer->host;

	for (size_t i = 0; i < words_in(buffer); i++)
		if (words[i] != POISON)
			return false;
	return true;
}

static bool comes_right(const struct buffer *buffer, const struct expectation *e, uint64_t start)
{
	for (uint64_t waited = 0; waited < REREAD_PERIOD; waited = clock_ns() - start) {
		sleep_ns(waited / 8);
		if (read_first_wrong(buffer, e) == words_in(buffer))
			return true;
	}
	return false;
}

static bool is_call(const char *subject)
{
	return !strncmp(subject, "cu", 2) && isupper(subject[2]);
}

static void diagnose(const struct buffer *buffer, const char *kernel, const struct expectation *e,
		     size_t bad)
{
	const char *noun = is_call(kernel) ? "the call" : "kernel";
	size_t count = words_in(buffer), first;
	uint64_t start = clock_ns();
	struct findings found;
	bool by_itself;

	report_record("SUSPECT subject=%s", kernel);
	by_itself = comes_right(buffer, e, start);
	if (!by_itself) {
		if (release_work)
			release_work(release_data);
		context_sync();
	}
	first = by_itself ? count : read_first_wrong(buffer, e);
	if (first == count) {
		report_failure(
			"early-release", kernel,
			"%s %s was reported complete with %zu of %zu words of %s wrong; they came right %.3f ms later%s",
			noun, kernel, bad, count, buffer->name,
			(double)(clock_ns() - start) / MILLISECOND,
			by_itself ? "" : ", after a synchronise");
	} else if (is_all_poison(buffer)) {
		report_failure(
			"false-completion", kernel,
			"%s %s was reported complete, but all %zu words of %s are still poison",
			noun, kernel, count, buffer->name);
	} else if (!tally_report_repeat()) {
		found = survey(buffer, e, first);
		report_failure("wrong-result", kernel,
			       "%s %s left %zu of %zu words of %s wrong: %s", noun, kernel,
			       found.bad, count, buffer->name, found.places);
	}
}

size_t expect(const struct buffer *buffer, const char *kernel, const struct expectation *e)
{
	static pthread_mutex_t diagnosing = PTHREAD_MUTEX_INITIALIZER;
	size_t first = read_first_wrong(buffer, e), bad;

	report_check();
	if (first == words_in(buffer))
		return 0;
	bad = survey(buffer, e, first).bad;
	pthread_mutex_lock(&diagnosing);
	/* Host memory is read again before any driver call, which could cover for an early release.
	 */
	if (!payload_failed() && (buffer->memory != MEMORY_DEVICE || !tally_report_repeat()))
		diagnose(buffer, kernel, e, bad);
	pthread_mutex_unlock(&diagnosing);
	return bad;
}
