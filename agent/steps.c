#include "agent/steps.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

void steps_clear(struct steps *steps)
{
	steps->count = steps->text_used = 0;
}

/* An empty string always follows the last one kept, which ends the last step's words. */
static const char *keep_text(struct steps *steps, const char *mark, const char *text)
{
	char *kept = steps->text + steps->text_used;
	size_t size = strlen(mark) + strlen(text) + 1;

	if (steps->text_used + size >= sizeof(steps->text))
		return NULL;
	stpcpy(stpcpy(kept, mark), text)[1] = '\0';
	steps->text_used += size;
	return kept;
}

static void add_expected(struct step *step, const char *list)
{
	for (char *end; *list; list = end + (*end != '\0'))
		xid_set_add(&step->expected, strtoul(list, &end, 10));
}

static int add_step(struct steps *steps, const struct record *record)
{
	static const char *const kinds[] = { "sequence", "parallel", "payload",
					     "program",	 "canary",   "probe" };
	struct step *step = &steps->list[steps->count];
	uint64_t parent = record_u64(record, "parent");
	size_t kind = 0;

	while (kind < ARRAY_SIZE(kinds) && strcmp(kinds[kind], record_text(record, "kind")))
		kind++;
	if (kind == ARRAY_SIZE(kinds) || (steps->count && parent >= steps->count))
		return -EINVAL;
	if (steps->count == JOB_STEPS || !keep_text(steps, "", ""))
		return -E2BIG;
	*step = (struct step){
		.kind = kind,
		.parent = steps->count && kind < STEP_CANARY ? &steps->list[parent] : NULL,
		.repeat = record_u64(record, "repeat"),
		.timeout_ms = record_u64(record, "timeout_ms"),
		.stall_ms = record_u64(record, "stall_ms"),
		.kill_after_ms = record_u64(record, "kill_after_ms"),
	};
	step->name = keep_text(steps, "", record_text(record, "name"));
	step->prefix = keep_text(steps, "", record_text(record, "prefix"));
	step->pass = keep_text(steps, "", record_text(record, "pass"));
	step->fail = keep_text(steps, "", record_text(record, "fail"));
	step->words = steps->text + steps->text_used;
	if (!step->name || !step->prefix || !step->pass || !step->fail)
		return -E2BIG;
	add_expected(step, record_text(record, "expect_xids"));
	steps->count++;
	return 0;
}

int steps_add(struct steps *steps, const struct record *record)
{
	if (record_is(record, "STEP"))
		return add_step(steps, record);
	if (!steps->count)
		return -EINVAL;
	return keep_text(steps, record_is(record, "ARG") ? "a" : "e", record_text(record, "value"))
		       ? 0
		       : -E2BIG;
}

struct step *steps_find(struct steps *steps, enum step_kind kind)
{
	for (size_t i = 0; i < steps->count; i++)
		if (steps->list[i].kind == kind)
			return &steps->list[i];
	return NULL;
}

/* The first child of @group that comes after @after. */
static struct step *next_child(struct steps *steps, const struct step *group, struct step *after)
{
	while (++after < steps->list + steps->count)
		if (after->parent == group)
			return after;
	return NULL;
}

static void begin_round(struct steps *steps, struct step *step, uint64_t now)
{
	struct step *child = step;

	step->started_at = now;
	step->state = step->kind > STEP_PARALLEL ? STEP_READY : STEP_RUNNING;
	while (step->kind <= STEP_PARALLEL && (child = next_child(steps, step, child))) {
		child->rounds_done = 0;
		begin_round(steps, child, now);
		if (step->kind == STEP_SEQUENCE)
			break;
	}
}

void steps_start(struct steps *steps, uint64_t now)
{
	if (next_child(steps, steps->list, steps->list))
		begin_round(steps, steps->list, now);
}

struct step *steps_take_ready(struct steps *steps, uint64_t now)
{
	for (struct step *step = steps->list; step < steps->list + steps->count; step++) {
		if (step->state == STEP_READY) {
			step->state = STEP_RUNNING;
			step->started_at = now;
			return step;
		}
	}
	return NULL;
}

static bool any_child_busy(struct steps *steps, struct step *group)
{
	for (struct step *child = group; (child = next_child(steps, group, child));)
		if (child->state != STEP_IDLE)
			return true;
	return false;
}

void steps_done(struct steps *steps, struct step *step, uint64_t now)
{
	struct step *group = step->parent, *next;

	if (++step->rounds_done < step->repeat) {
		begin_round(steps, step, now);
		return;
	}
	step->state = STEP_IDLE;
	if (!group || any_child_busy(steps, group))
		return;
	next = group->kind == STEP_SEQUENCE ? next_child(steps, group, step) : NULL;
	if (next) {
		next->rounds_done = 0;
		begin_round(steps, next, now);
	} else {
		steps_done(steps, group, now);
	}
}

const struct step *step_overdue(const struct step *step, uint64_t now)
{
	while (step && (!step->timeout_ms || now - step->started_at < step->timeout_ms))
		step = step->parent;
	return step;
}
