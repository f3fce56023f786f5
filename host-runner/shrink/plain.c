/* Making single calls plainer, and their numbers smaller and rounder. */
#include <string.h>

#include "host-runner/shrink/edits.h"
#include "protocol/script/verbs.h"

#define PLAIN_BYTES 256
#define AT(member) offsetof(struct script_call, member)

/* Each is a set of settings that go back to their defaults. Those that seldom matter are first. */
static const uint64_t resets[] = {
	KEY_BIT(BLOCK),
	KEY_BIT(SHARED),
	KEY_BIT(KERNEL),
	KEY_BIT(API) | KEY_BIT(CLUSTER),
	KEY_BIT(GRID) | KEY_BIT(CLUSTER),
	KEY_BIT(UNTIMED) | KEY_BIT(UNIFIED) | KEY_BIT(OLDER),
	KEY_BIT(OVERLAP),
	KEY_BIT(WAIT) | KEY_BIT(WAITS) | KEY_BIT(BLOCKING),
	KEY_BIT(PRIORITY),
	KEY_BIT(NON_BLOCKING),
	KEY_BIT(WIDTH),
	KEY_BIT(ZERO),
	KEY_BIT(ROWS) | KEY_BIT(TO_PITCH) | KEY_BIT(FROM_PITCH),
	KEY_BIT(TIMES),
	KEY_BIT(THREAD),
	KEY_BIT(US),
	KEY_BIT(FROM),
	KEY_BIT(TO) | KEY_BIT(FROM) | KEY_BIT(BYTES),
};

enum {
	PLAIN_OFFSETS = ARRAY_SIZE(resets),
	PLAIN_SIZE,
	PLAIN_MEMORY,
};

_Static_assert(PLAIN_MEMORY + 1 == SIMPLIFICATIONS, "each simplification has a number");

static const struct {
	size_t offset;
	uint32_t least, step;
} numbers[] = {
	{ AT(times), 2, 2 },   { AT(bytes), 4, 4 },   { AT(rows), 2, 4 },      { AT(us), 1000, 10 },
	{ AT(grid[0]), 1, 8 }, { AT(grid[1]), 2, 8 }, { AT(block[0]), 32, 4 },
};

static void reset_settings(struct script_call *call, uint64_t keys)
{
	const struct script_call plain = script_call_new(call->verb);

	keys &= verb_rows[call->verb].optional | KEY_BIT(THREAD);
	for (; keys; keys &= keys - 1) {
		const struct key_row *row = &key_rows[__builtin_ctzll(keys)];
		size_t words = row->form == FORM_SHAPE ? 3 : row->form == FORM_PLACE ? 2 : 1;

		memcpy((char *)call + row->offset, (const char *)&plain + row->offset,
		       words * sizeof(uint32_t));
	}
}

static bool allocates(const struct script_call *call)
{
	return call->verb == VERB_ALLOC || call->verb == VERB_ALLOC_ASYNC;
}

bool call_simplify(struct script_call *call, size_t simplification)
{
	const struct script_call before = *call;

	if (simplification < ARRAY_SIZE(resets))
		reset_settings(call, resets[simplification]);
	else if (simplification == PLAIN_OFFSETS)
		call->to.offset = call->from.offset = 0;
	else if (simplification == PLAIN_SIZE && !allocates(call))
		call->bytes = MIN(call->bytes, PLAIN_BYTES);
	else if (simplification == PLAIN_MEMORY && call->memory < KIND_PINNED)
		call->memory = KIND_DEVICE;
	return memcmp(&before, call, sizeof(before));
}

uint32_t *call_number(struct script_call *call, size_t which)
{
	return which < ARRAY_SIZE(numbers) ? (uint32_t *)((char *)call + numbers[which].offset)
					   : NULL;
}

uint32_t next_round_value(size_t which, uint32_t value)
{
	return value ? min_u64((uint64_t)value * numbers[which].step, UINT32_MAX)
		     : numbers[which].least;
}

uint64_t script_delay_us(const struct script *script)
{
	uint64_t us = 0;

	for (size_t i = 0; i < script->count; i++)
		us += (uint64_t)script->calls[i].us * script->calls[i].times;
	return us;
}

static bool is_host_wait(enum script_verb verb)
{
	return verb == VERB_SYNC || verb == VERB_POLL || verb == VERB_SYNC_EVENT ||
	       verb == VERB_POLL_EVENT || verb == VERB_POLL_WORD || verb == VERB_SYNC_CONTEXT ||
	       script_ends_section(verb);
}

static bool is_queued(enum script_verb verb)
{
	return verb_rows[verb].operands[0] == KEY_STREAM && verb != VERB_DESTROY_STREAM &&
	       verb != VERB_QUERY && !is_host_wait(verb);
}

static void append_delay_for(struct script *script, const struct script_call *call)
{
	struct script_call delay = script_call_new(VERB_LAUNCH);

	delay.line = call->line;
	delay.stream = call->stream;
	delay.thread = call->thread;
	delay.us = LONG_DELAY_US;
	script_append(script, &delay);
}

void script_delay_all(const struct script *script, struct script *slower)
{
	bool is_delayed[SCRIPT_PER_THREAD_STREAM + 1] = { 0 };

	for (size_t i = 0; i < script->count; i++) {
		struct script_call call = script->calls[i];

		if (call.verb == VERB_HOLD ||
		    (call.verb == VERB_LAUNCH && call.us && call.times == 1))
			call.us = MAX(call.us, LONG_DELAY_US);
		if (is_queued(call.verb) && !is_delayed[call.stream] && call.us < LONG_DELAY_US)
			append_delay_for(slower, &call);
		is_delayed[call.stream] |= is_queued(call.verb);
		if (is_host_wait(call.verb))
			memset(is_delayed, 0, sizeof(is_delayed));
		script_append(slower, &call);
	}
	script_mend(slower);
}

void script_delay_one(const struct script *script, size_t index, struct script *slower)
{
	for (size_t i = 0; i < script->count; i++) {
		if (i == index && is_queued(script->calls[i].verb))
			append_delay_for(slower, &script->calls[i]);
		script_append(slower, &script->calls[i]);
	}
	script_mend(slower);
}

void script_fit_buffers(struct script *script)
{
	struct script_error error;

	for (struct script_call *call = script->calls; call < script->calls + script->count;
	     call++) {
		uint32_t bytes = call->bytes;

		if (!allocates(call))
			continue;
		for (call->bytes = PLAIN_BYTES; call->bytes < bytes; call->bytes *= 2)
			if (script_is_legal(script, &error))
				break;
		call->bytes = MIN(call->bytes, bytes);
	}
}
