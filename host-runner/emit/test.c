/*
 * The function test(), which makes a script's calls in order. Each stretch of another thread's
 * lines is a function of its own, which test() hands to that thread.
 */
#include "host-runner/emit/writer.h"

struct test {
	struct writer *writer;
	GString *body, *parts;
	unsigned int part_count;
	bool main_overlaps; /* then thread 0 is not main's, which must be free to go on */
	bool in_part;
	uint32_t thread;				       /* of the part */
	const struct script_call *overlapping[SCRIPT_THREADS]; /* the call that each may be in */
};

static void end_part(struct test *test, const char *how)
{
	if (!test->in_part)
		return;
	test->in_part = false;
	g_string_append(test->parts, "}\n");
	test->writer->out = test->body;
	say(test->writer, "%s(%u, part%u);", how, test->thread, test->part_count);
}

static void move_to_thread(struct test *test, const struct script_call *call)
{
	if (call->thread != test->thread || call->overlap)
		end_part(test, "on_thread");
	test->thread = call->thread;
	if (test->in_part || (!call->thread && !test->main_overlaps))
		return;
	test->in_part = true;
	g_string_append_printf(test->parts, "\nstatic void part%u(void)\n{\n", ++test->part_count);
	test->writer->out = test->parts;
}

static void await_overlaps(struct test *test, const struct script_call *later)
{
	for (uint32_t i = 0; i < SCRIPT_THREADS; i++) {
		if (!test->overlapping[i] || script_may_overlap(test->overlapping[i], later))
			continue;
		end_part(test, "on_thread");
		say(test->writer, "await_thread(%u);", i);
		test->overlapping[i] = NULL;
	}
}

static void take_line(struct test *test, const struct script_call *call, size_t index)
{
	struct writer *writer = test->writer;
	struct script_effect effect;

	await_overlaps(test, call);
	write_preparation(writer, call);
	move_to_thread(test, call);
	write_call(writer, call, index);
	if (call->overlap) {
		end_part(test, "begin_on_thread");
		test->overlapping[call->thread] = call;
	}
	write_expectation(writer, call, index);
	script_apply(&writer->order, call, index, &effect);
	if (call->verb == VERB_HOLD && writer->options->checks_results)
		writer->lines[index].held = effect.queued;
	if (effect.awaited.tick || call->verb == VERB_SYNC_CONTEXT)
		write_hold_checks(writer, index);
}

void write_context_end(struct writer *writer)
{
	if (writer->has_other_context)
		say(writer, "close_other_context();");
	say(writer, "CHECK(cuCtxDestroy(context));");
}

static void replace_context(struct writer *writer, enum script_waits waits)
{
	static const char *const flags[] = { "AUTO", "SPIN", "YIELD", "BLOCKING_SYNC" };

	write_context_end(writer);
	say(writer, "open_context(CU_CTX_SCHED_%s);", flags[waits]);
	memset(writer->shared_limits, 0, sizeof(writer->shared_limits));
}

/* The second wait is for memory that went back to a pool. */
static void write_closing_calls(struct writer *writer, bool context_ends, size_t index)
{
	enum script_verb last = VERB_RESET;
	struct script_effect effect;
	struct script_call call;
	bool is_counted = false;

	for (size_t cursor = 0;
	     script_next_closing_call(&writer->order, context_ends, &cursor, &call);
	     last = call.verb) {
		if (call.verb != VERB_SYNC_CONTEXT || !is_counted || last == VERB_FREE_ASYNC)
			write_call(writer, &call, index);
		script_apply(&writer->order, &call, index, &effect);
		if (call.verb == VERB_SYNC_CONTEXT && !is_counted)
			write_run_checks(writer, index);
		is_counted |= call.verb == VERB_SYNC_CONTEXT;
	}
}

static void close_section(struct test *test, const struct script_call *ending, size_t index)
{
	struct writer *writer = test->writer;
	bool has_lines = index > writer->section, context_ends = ending->verb == VERB_NEW_CONTEXT;
	struct script_effect effect;

	await_overlaps(test, ending);
	end_part(test, "on_thread");
	if (has_lines) {
		g_string_append(test->body, "\n\t/* Wait for it all, and tidy up. */\n");
		move_to_thread(test, ending);
		write_closing_calls(writer, context_ends, index);
	}
	script_apply(&writer->order, ending, index, &effect);
	if (context_ends) {
		move_to_thread(test, ending);
		replace_context(writer, ending->waits);
	}
	if (context_ends && test->in_part) {
		end_part(test, "on_thread");
		say(writer, "CHECK(cuCtxSetCurrent(context));");
	}
	end_part(test, "on_thread");
	if (index + 1 < writer->script->count)
		g_string_append_c(test->body, '\n');
	writer->section = index + 1;
}

char *write_test(struct writer *writer)
{
	g_autoptr(GString) body = g_string_new(NULL);
	const struct script_call reset = script_call_new(VERB_RESET);
	const struct script *script = writer->script;
	struct test test = { writer, writer->out = body, g_string_new(NULL) };

	for (size_t i = 0; i < script->count; i++)
		test.main_overlaps |= script->calls[i].overlap && !script->calls[i].thread;
	for (size_t i = 0; i < script->count; i++) {
		const struct script_call *call = &script->calls[i];
		bool closes = script_ends_section(call->verb);

		(closes ? close_section : take_line)(&test, call, i);
	}
	close_section(&test, &reset, script->count);
	g_string_append_printf(test.parts, "\nstatic void test(void)\n{\n%s}\n", body->str);
	return g_string_free(test.parts, false);
}
