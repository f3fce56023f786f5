#include "host-runner/shrink/likeness.h"

#include <math.h>
#include <string.h>

#include "host-runner/stats/stats.h"
#include "protocol/kinds.h"
#include "protocol/payload.h"

#define LEAST_STALL_MS 200
#define STALL_MARGIN 5 /* times the longest healthy gap */
#define MISSED_SHARE 0.1
#define TRIES_MAX 30

static enum failure_class class_of(const char *name)
{
	static const char *const programs[] = { "exit-status", "reported", "crash", NULL };
	struct kind kind = kind_find(name);

	if (kind.is_hang)
		return CLASS_HANG;
	if (kind.names_mode)
		return CLASS_DATA;
	return g_strv_contains(programs, name) ? CLASS_PROGRAM : CLASS_OTHER;
}

static bool is_driver_call(const char *name)
{
	return g_str_has_prefix(name, "cu") && g_ascii_isupper(name[2]);
}

static bool is_number(const char *text)
{
	return g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX, NULL, NULL);
}

/* A replay has stand-ins for a program's kernels, so their names cannot agree. */
static const char *place_in(char **parts)
{
	if (g_strv_length(parts) < 3 || is_number(parts[2]))
		return "";
	return g_intern_string(is_driver_call(parts[2]) ? parts[2] : "kernel");
}

static const char *code_in(const char *kind, char **parts)
{
	unsigned int count = g_strv_length(parts);
	const char *last = count > 1 ? parts[count - 1] : "";

	if (!strcmp(kind, "kernel-log") || (!strcmp(kind, "cuda-error") && is_number(last)))
		return g_intern_string(last);
	return "";
}

static uint32_t line_in(const char *message)
{
	const char *words = strstr(message, "line ");

	return words ? g_ascii_strtoull(words + strlen("line "), NULL, 10) : 0;
}

struct failure failure_of(const struct finding *finding, const char *call)
{
	g_autofree char *signature =
		g_strndup(finding->signature, strcspn(finding->signature, SIGNATURE_ACTION));
	g_auto(GStrv) parts = g_strsplit(signature, ":", 0);

	return (struct failure){
		.class = class_of(finding->kind),
		.kind = g_intern_string(finding->kind),
		.place = place_in(parts),
		.call = g_intern_string(call ?: ""),
		.code = code_in(finding->kind, parts),
		.is_of_script = parts[0] && !g_strcmp0(parts[1], PAYLOAD_OF_SCRIPTS),
		.line = line_in(finding->message),
	};
}

/* Work that ran too often may leave wrong bytes, but cannot be missing or late. */
static bool data_kinds_agree(const char *one, const char *other)
{
	return !strcmp(one, "wrong-result") || !strcmp(other, "wrong-result") ||
	       !strcmp(one, "duplicate-launch") == !strcmp(other, "duplicate-launch");
}

/* A hang that only names the call which waited may be of any work before that. */
bool failure_is_same(const struct failure *sought, const struct failure *replayed)
{
	bool places_agree = !strcmp(sought->place, replayed->place);
	bool kinds_agree = !strcmp(sought->kind, replayed->kind);

	if (sought->class == CLASS_PROGRAM)
		return sought->is_of_script ? kinds_agree : replayed->class != CLASS_HANG;
	if (sought->class != replayed->class)
		return false;
	if (sought->class == CLASS_HANG)
		return places_agree || !*sought->place || !strcmp(sought->place, sought->call) ||
		       (*sought->call && !strcmp(sought->call, replayed->call));
	if (*sought->place && !places_agree)
		return false;
	if (sought->class == CLASS_DATA)
		return data_kinds_agree(sought->kind, replayed->kind);
	return kinds_agree && (!*sought->code || !strcmp(sought->code, replayed->code));
}

/* Wrong bytes agree with every other kind, so seeking them would let in any of those. */
struct failure failure_to_seek(const struct failure *sought, const struct failure *replayed)
{
	struct failure next = *replayed;

	if (sought->class == CLASS_DATA && !strcmp(replayed->kind, "wrong-result"))
		next.kind = sought->kind;
	return next;
}

bool result_fails_like(const struct result *result, const struct failure *sought,
		       struct failure *found)
{
	FOR_EACH(const struct finding, finding, result->findings) {
		if (kind_verdict(finding->kind) != VERDICT_FAIL)
			continue;
		*found = failure_of(finding, result->hang ? result->hang->call : NULL);
		if (failure_is_same(sought, found))
			return true;
	}
	return false;
}

uint64_t learn_stall_ms(const struct hang *hang, uint64_t full_ms)
{
	const struct hang_op *earlier = NULL;
	double longest = 0;

	if (!hang || !hang_is_timed(hang))
		return full_ms;
	FOR_EACH(const struct hang_op, op, hang->ops) {
		if (earlier && op->stream == earlier->stream && op->number == earlier->number + 1 &&
		    op->at <= hang->at - hang->waited)
			longest = fmax(longest, op->at - earlier->at);
		earlier = op;
	}
	return fmin((double)full_ms, fmax(LEAST_STALL_MS, STALL_MARGIN * 1000 * longest));
}

unsigned int tries_for(unsigned int failed, unsigned int ran)
{
	if (failed == ran)
		return 1;
	if (!failed)
		return TRIES_MAX;
	return CLAMP(stats_runs_to_rule_out((double)failed / ran, MISSED_SHARE), 2, TRIES_MAX);
}
