/*
 * `check`, and finding the line to blame when it fails.
 *
 * Wrong bytes that come right were released early. Otherwise the buffer that was checked may only
 * have inherited them, so every buffer is read, and the model is run again to learn which line last
 * wrote each byte. The earliest line with a wrong byte is to blame.
 */
#include <stdio.h>
#include <stdlib.h>

#include "runner.h"

/* The model as it stood before some line. */
struct past {
	struct script_order order;
	struct script_contents contents;
};

/* What one line's output holds. */
struct damage {
	size_t index; /* of the line; SIZE_MAX for none */
	uint32_t buffer;
	size_t bytes, wrong, first, last;
	size_t unchanged; /* of the wrong bytes: those that are as they were before the line */
	size_t arrived;	  /* of the right ones: those that are not */
	uint8_t wanted, got;
};

static uint8_t *scratch(size_t bytes)
{
	static uint8_t *memory;
	static size_t room;

	if (bytes > room) {
		free(memory);
		memory = payload_alloc(room = bytes);
	}
	return memory;
}

static const uint8_t *read_again(struct script_place place, size_t bytes)
{
	uint8_t *copy;

	if (script_is_on_host(runner.order.buffers[place.buffer].memory))
		return (uint8_t *)host_address(place);
	copy = scratch(bytes);
	copy_to_host(copy, device_pointer(gpu_address(place)), bytes);
	return copy;
}

static struct past *model_before(size_t index)
{
	struct past *past = payload_alloc(sizeof(*past));
	struct script_effect effect;

	past->contents.salt = runner.contents.salt;
	past->contents.keeps_writers = true;
	for (size_t i = runner.section; i < index; i++)
		if (script_apply(&past->order, &runner.script->calls[i], i, &effect) ||
		    script_contents_apply(&past->contents, &past->order, &runner.script->calls[i],
					  i))
			payload_abort(
				"there is too little memory to find the line that went wrong");
	return past;
}

static struct damage earliest_damage(const struct past *present)
{
	struct damage earliest = { SIZE_MAX };

	for (uint32_t b = 1; b <= SCRIPT_BUFFERS; b++) {
		const struct script_shadow *shadow = &present->contents.buffers[b];
		size_t bytes =
			runner.order.buffers[b].live ? runner.order.buffers[b].written_end : 0;
		const uint8_t *got = bytes ? read_again((struct script_place){ b }, bytes) : NULL;

		for (size_t i = 0; i < bytes; i++)
			if (shadow->known[i] && got[i] != shadow->bytes[i] &&
			    shadow->writers[i] - 1 < earliest.index)
				earliest = (struct damage){ shadow->writers[i] - 1, b };
	}
	return earliest;
}

static void measure(struct damage *damage, const struct past *present, const struct past *past)
{
	const struct script_shadow *wanted = &present->contents.buffers[damage->buffer];
	const struct script_shadow *old = &past->contents.buffers[damage->buffer];
	size_t bytes = runner.order.buffers[damage->buffer].written_end;
	const uint8_t *got = read_again((struct script_place){ damage->buffer }, bytes);

	for (size_t i = 0; i < bytes; i++) {
		bool is_unchanged = old->known[i] && got[i] == old->bytes[i];

		if (wanted->writers[i] != damage->index + 1 || !wanted->known[i])
			continue;
		damage->bytes++;
		if (got[i] == wanted->bytes[i]) {
			damage->arrived += !is_unchanged;
			continue;
		}
		if (!damage->wrong++) {
			damage->first = i;
			damage->wanted = wanted->bytes[i];
			damage->got = got[i];
		}
		damage->last = i;
		damage->unchanged += is_unchanged;
	}
}

/* Work that overruns spoils another line's bytes, and leaves its own right. */
static const char *other_suspect(const struct damage *damage, const struct past *present)
{
	const uint32_t *writers = present->contents.buffers[damage->buffer].writers;
	size_t before = damage->first ? writers[damage->first - 1] : 0;
	static char text[96];

	if (before <= damage->index + 1)
		return "";
	snprintf(text, sizeof(text), "; line %u wrote up to there later, and may have overrun",
		 runner.script->calls[before - 1].line);
	return text;
}

static _Noreturn void blame(struct damage damage, const struct past *present)
{
	const struct script_call *call = &runner.script->calls[damage.index];
	const struct past *past = model_before(damage.index);
	const char *subject = line_subject(&past->order, call);

	measure(&damage, present, past);
	if (damage.unchanged == damage.wrong && !damage.arrived)
		line_fail("false-completion", subject, call,
			  "was reported complete, but its %zu bytes of b%u are as they were before",
			  damage.bytes, damage.buffer);
	line_fail(
		"wrong-result", subject, call,
		"has %zu of its %zu bytes wrong, from b%u+%zu (wanted 0x%02x, got 0x%02x) to b%u+%zu%s",
		damage.wrong, damage.bytes, damage.buffer, damage.first, damage.wanted, damage.got,
		damage.buffer, damage.last,
		damage.unchanged == damage.wrong ? "; they are as they were before"
						 : other_suspect(&damage, present));
}

static _Noreturn void diagnose(const struct step *step, size_t first)
{
	struct script_place place = step->call->to;
	const struct past *present = model_before(step->index);
	size_t writer = present->contents.buffers[place.buffer].writers[place.offset + first] - 1;
	const struct script_call *call = &runner.script->calls[writer];
	const char *subject = line_subject(&model_before(writer)->order, call);
	struct damage damage;

	report_record("SUSPECT subject=%s", subject);
	for (uint64_t since = 0; second_look(&since);)
		if (script_first_wrong(&runner.contents, place, read_again(place, step->bytes),
				       step->bytes) == step->bytes)
			break;
	counts_check(step->index);
	damage = earliest_damage(present);
	if (damage.index == SIZE_MAX)
		line_fail("early-release", subject, call,
			  "was reported complete with b%u+%zu wrong; it came right later",
			  place.buffer, place.offset + first);
	blame(damage, present);
}

static const uint8_t *read_back(const struct step *step)
{
	uint8_t *copy = scratch(step->bytes);

	lane_prepare(step, OP_COPY, step->driver_call, COPY_ALLOWANCE_US(step->bytes));
	lane_submit(step);
	lanes_await(step);
	STREAM_CALL(context_wait_kind(), step->lane, NULL, cuMemcpyDtoH, copy,
		    gpu_address(step->call->to), step->bytes);
	lanes_see(step);
	return copy;
}

void check_only_wait(const struct step *step)
{
	if (step->driver_call)
		STREAM_CALL(context_wait_kind(), NULL, NULL, cuMemcpyDtoH, scratch(1),
			    gpu_address(step->call->to), 1);
}

void check_passed(void)
{
	runner.has_compared = true;
	report_check();
}

void check_perform(const struct step *step)
{
	struct script_place place = step->call->to;
	const uint8_t *got = step->driver_call ? read_back(step) : (uint8_t *)host_address(place);
	size_t first = script_first_wrong(&runner.contents, place, got, step->bytes);

	if (first != step->bytes)
		diagnose(step, first);
	if (script_any_known(&runner.contents, place, step->bytes))
		check_passed();
	else if (!runner.empty_check)
		runner.empty_check = step->call->line;
}
