/* Taking calls out of a script, so that what is left still means something. */
#include <string.h>

#include "host-runner/shrink/edits.h"
#include "protocol/script/order.h"
#include "protocol/script/verbs.h"

enum family {
	STREAMS,
	EVENTS,
	BUFFERS,
	GRAPHS,
	FAMILIES,
};

/* What the calls that are kept ask of an object, from the calls before them. */
enum need {
	NEED_NOTHING,
	NEED_LIVE,
	NEED_GONE, /* they make one of that name */
};

struct needs {
	uint8_t of[FAMILIES][SCRIPT_EVENTS + 1];
	bool has_context; /* they have a `new-context` of their own */
};

/* The object that a call makes or ends. */
struct change {
	enum family family;
	uint32_t number; /* 0 if it does neither */
	bool makes;
};

static struct change change_of(const struct script_call *call)
{
	switch (call->verb) {
	case VERB_STREAM:
	case VERB_DESTROY_STREAM:
		return (struct change){ STREAMS, call->stream, call->verb == VERB_STREAM };
	case VERB_EVENT:
	case VERB_DESTROY_EVENT:
		return (struct change){ EVENTS, call->event, call->verb == VERB_EVENT };
	case VERB_ALLOC:
	case VERB_ALLOC_ASYNC:
		return (struct change){ BUFFERS, call->to.buffer, true };
	case VERB_FREE:
	case VERB_FREE_ASYNC:
		return (struct change){ BUFFERS, call->to.buffer, false };
	case VERB_CAPTURE:
	case VERB_DESTROY_GRAPH:
		return (struct change){ GRAPHS, call->graph, call->verb == VERB_CAPTURE };
	default:
		return (struct change){ 0 };
	}
}

/* A call that only ends an object can go with it, so it needs nothing of that. */
static void note_kept(struct needs *needs, const struct script_call *call)
{
	struct change change = change_of(call);

	needs->of[STREAMS][call->stream] = NEED_LIVE;
	needs->of[EVENTS][call->event] = needs->of[EVENTS][call->end_event] = NEED_LIVE;
	needs->of[BUFFERS][call->to.buffer] = needs->of[BUFFERS][call->from.buffer] = NEED_LIVE;
	needs->of[GRAPHS][call->graph] = NEED_LIVE;
	if (change.number)
		needs->of[change.family][change.number] = change.makes ? NEED_GONE : NEED_NOTHING;
	if (script_ends_section(call->verb))
		memset(needs->of, NEED_NOTHING, sizeof(needs->of));
	needs->has_context |= call->verb == VERB_NEW_CONTEXT;
}

/* @graph is the one that the call helps to make, or 0. With @is_first, nothing is kept before. */
static bool is_needed(const struct needs *needs, const struct script_call *call, uint32_t graph,
		      bool is_first)
{
	struct change change = change_of(call);

	if (graph)
		return needs->of[GRAPHS][graph] == NEED_LIVE;
	if (change.number)
		return needs->of[change.family][change.number] ==
		       (change.makes ? NEED_LIVE : NEED_GONE);
	if (call->verb == VERB_REGISTER || call->verb == VERB_UNREGISTER)
		return needs->of[BUFFERS][call->to.buffer] == NEED_LIVE;
	if (call->verb == VERB_NEW_CONTEXT && call->waits && !needs->has_context)
		return true;
	return script_ends_section(call->verb) && !is_first &&
	       memchr(needs->of, NEED_GONE, sizeof(needs->of));
}

static uint32_t *graphs_by_call(const struct script *script)
{
	uint32_t *graphs = g_new0(uint32_t, script->count);
	const struct script_call *capture = NULL;

	for (size_t i = 0; i < script->count; i++) {
		const struct script_call *call = &script->calls[i];

		if (call->verb == VERB_CAPTURE)
			capture = call;
		if (capture && (call->stream == capture->stream || call->verb == VERB_END_CAPTURE))
			graphs[i] = capture->graph;
		if (call->verb == VERB_END_CAPTURE)
			capture = NULL;
	}
	return graphs;
}

/* One call alone may be what the others need, and yet they may do without. */
static bool is_expendable(const struct script_call *call)
{
	return !change_of(call).makes && call->verb != VERB_END_CAPTURE;
}

void script_cut(struct script *script, size_t start, size_t end)
{
	uint32_t *graphs = graphs_by_call(script);
	struct script_call *calls = script->calls;
	size_t first = script->count;
	struct needs needs = { 0 };

	for (size_t i = script->count; i--;) {
		bool is_cut = i >= start && i < end &&
			      ((end - start == 1 && is_expendable(&calls[i])) ||
			       !is_needed(&needs, &calls[i], graphs[i], !start));

		if (is_cut)
			continue;
		note_kept(&needs, &calls[i]);
		calls[--first] = calls[i];
	}
	g_free(graphs);
	script->count -= first;
	memmove(calls, calls + first, script->count * sizeof(*calls));
}

bool script_keep_sections(struct script *script, uint32_t line, size_t count)
{
	size_t last = line ? 0 : script->count - 1, start;

	while (last + 1 < script->count &&
	       (script->calls[last].line < line || !script_ends_section(script->calls[last].verb)))
		last++;
	for (start = line ? last : 0; start; start--)
		if (script_ends_section(script->calls[start - 1].verb) && !--count)
			break;
	script->count = last + 1;
	script_cut(script, 0, start);
	script_mend(script);
	for (size_t i = 0; i < script->count; i++)
		script->calls[i].line = i + 1;
	return start;
}

static struct script_call seed_for(const struct script_call *allocation)
{
	bool is_on_host = script_is_on_host(allocation->memory);
	struct script_call seed = script_call_new(is_on_host ? VERB_STORE : VERB_LAUNCH);

	seed.to = allocation->to;
	seed.bytes = is_on_host ? 0 : allocation->bytes / 4 * 4;
	return seed;
}

void script_seed_buffers(struct script *script, uint32_t line)
{
	const struct script_call wait = script_call_new(VERB_SYNC_CONTEXT);
	struct script seeded = { 0 };
	size_t before = 0;

	for (; before < script->count && script->calls[before].line < line; before++)
		script_append(&seeded, &script->calls[before]);
	script_append(&seeded, &wait);
	for (size_t i = 0; i < before; i++) {
		struct change change = change_of(&script->calls[i]);
		struct script_call seed = seed_for(&script->calls[i]);

		if (change.makes && change.family == BUFFERS)
			script_append(&seeded, &seed);
	}
	script_append(&seeded, &wait);
	for (size_t i = before; i < script->count; i++)
		script_append(&seeded, &script->calls[i]);
	script_free(script);
	*script = seeded;
}

static bool repeats(const struct script_call *earlier, struct script_call later)
{
	uint32_t times = earlier->times + later.times;

	later.line = earlier->line;
	later.times = earlier->times;
	return verb_rows[later.verb].optional & KEY_BIT(TIMES) &&
	       times <= key_rows[KEY_TIMES].max && !memcmp(earlier, &later, sizeof(later));
}

void script_fold(struct script *script)
{
	size_t kept = 0;

	for (size_t i = 0; i < script->count; i++) {
		if (kept && repeats(&script->calls[kept - 1], script->calls[i]))
			script->calls[kept - 1].times += script->calls[i].times;
		else
			script->calls[kept++] = script->calls[i];
	}
	script->count = kept;
}

struct numbering {
	uint32_t used, of[SCRIPT_EVENTS + 1];
};

static void renumber(struct numbering *numbering, uint32_t *number)
{
	if (*number && !numbering->of[*number])
		numbering->of[*number] = ++numbering->used;
	*number = numbering->of[*number];
}

void script_renumber(struct script *script)
{
	struct numbering families[FAMILIES] = { 0 }, threads = { 0 };

	for (struct script_call *call = script->calls; call < script->calls + script->count;
	     call++) {
		if (script_is_created_stream(call->stream))
			renumber(&families[STREAMS], &call->stream);
		renumber(&families[EVENTS], &call->event);
		renumber(&families[EVENTS], &call->end_event);
		renumber(&families[BUFFERS], &call->to.buffer);
		renumber(&families[BUFFERS], &call->from.buffer);
		renumber(&families[GRAPHS], &call->graph);
		renumber(&threads, &call->thread);
	}
}
